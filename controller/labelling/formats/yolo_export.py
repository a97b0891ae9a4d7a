"""YOLO boxes for signs and switches."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from controller.datasets.labels4rails.annotation import SIGN_LABELS, SWITCH_LABELS
from controller.labelling.formats.item import Item

# The signs keep the numbers that the sign detector gives them.
CLASSES = {"all": SIGN_LABELS + SWITCH_LABELS, "signs": SIGN_LABELS, "switches": SWITCH_LABELS}


def write_yolo(items: Iterable[Item], out: Path, classes: Sequence[str]) -> None:
    (out / "labels").mkdir()
    (out / "classes.txt").write_text("".join(f"{name}\n" for name in classes))
    (out / "data.yaml").write_text(f"names: {json.dumps(classes)}\n")
    for item in items:
        width, height = item.size
        lines = [
            f"{classes.index(boxed.label)} {(left + right) / 2 / width:.6f} "
            f"{(top + bottom) / 2 / height:.6f} {(right - left) / width:.6f} "
            f"{(bottom - top) / height:.6f}\n"
            for _, boxed, (left, top, right, bottom) in item.boxes(item.frame.read())
            if boxed.label in classes
        ]
        (out / "labels" / f"{item.name}.txt").write_text("".join(lines))
