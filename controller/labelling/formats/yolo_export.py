"""YOLO boxes for signs and switches."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from controller.datasets.labels4rails.annotation import SIGN_LABELS, SWITCH_LABELS, Box, Size
from controller.datasets.yolo.boxes import write_boxes
from controller.datasets.yolo.data_yaml import write_data_yaml
from controller.labelling.formats.item import Item

# The signs keep the numbers that the sign detector gives them.
CLASSES = {"all": SIGN_LABELS + SWITCH_LABELS, "signs": SIGN_LABELS, "switches": SWITCH_LABELS}


def write_yolo(items: Iterable[Item], out: Path, classes: Sequence[str]) -> None:
    (out / "labels").mkdir()
    (out / "classes.txt").write_text("".join(f"{name}\n" for name in classes))
    write_data_yaml(out, names=list(classes))
    for item in items:
        boxes = [
            (classes.index(boxed.label), _as_fractions(box, item.size))
            for _, boxed, box in item.boxes(item.frame.read())
            if boxed.label in classes
        ]
        write_boxes(out / "labels" / f"{item.name}.txt", boxes)


def _as_fractions(box: Box, size: Size) -> list[float]:
    (left, top, right, bottom), (width, height) = box, size
    centre = [(left + right) / 2 / width, (top + bottom) / 2 / height]
    return [*centre, (right - left) / width, (bottom - top) / height]
