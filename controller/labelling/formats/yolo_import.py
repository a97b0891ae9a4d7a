"""YOLO boxes of signs and switches, added to a data set's frames."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import get_args

import numpy as np

from controller.common.errors import InputError
from controller.datasets.labels4rails import storage
from controller.datasets.labels4rails.annotation import (
    MAX_OBJECTS,
    SIGN_LABELS,
    Direction,
    Point,
    Sign,
    Size,
    Switch,
    SwitchKind,
    box_iou,
    view,
)
from controller.datasets.labels4rails.dataset import DataSet, Frame
from controller.datasets.labels4rails.documents import add, as_marks
from controller.datasets.yolo.boxes import read_boxes
from controller.datasets.yolo.data_yaml import find_class_names, read_class_names

SAME_BOX_IOU = 0.9


def label_files(folder: Path) -> list[Path]:
    """In the folder or below it, as in labels/train."""
    folder = folder / "labels" if (folder / "labels").is_dir() else folder
    paths = sorted(p for p in folder.rglob("[!.]*.[tT][xX][tT]") if p.name != "classes.txt")
    if not paths:
        raise InputError(f"{folder}: no YOLO label files (*.txt)")
    return paths


def class_names(named: Path | None, label_file: Path) -> dict[int, str] | None:
    """From the file named, or else from a data.yaml or a classes.txt near the labels."""
    if named is None and (names := find_class_names(label_file)):
        return names
    nearby = (folder / "classes.txt" for folder in label_file.resolve().parents[:2])
    path = named or next(filter(Path.is_file, nearby), None)
    if path and path.suffix.lower() == ".txt":
        lines = path.read_text("utf-8-sig", "replace").split("\n")
        return dict(enumerate(filter(None, map(str.strip, lines))))
    return read_class_names(path) if path else None


def import_boxes(
    path: Path, dataset: DataSet, names: Mapping[int, str] | None, *, by_model: bool
) -> Counter[str]:
    """Counts the boxes by what became of them. A second import adds nothing."""
    frame = Frame(dataset, path.stem)
    if dataset.images and not frame.image:
        raise InputError(f"{path}: {dataset.root / 'images'} has no picture of this name")
    size, (document, revision) = frame.size(), storage.load(frame)
    before, outcomes = view(document), Counter[str]()
    known: list[Sign | Switch] = [*before.switches.values(), *before.extras.signs.values()]
    for name, item, scored in _items(path, names, size):
        if item is None:
            outcomes[f"of class {name!r} left out"] += 1
        elif any(_same(item, other, size) for other in known):
            outcomes["there already"] += 1
        else:
            add(document, item, by_model=by_model or scored)
            outcomes["added"] += 1
    if outcomes["added"]:
        storage.save(frame, document, revision)
    return outcomes


def _items(
    path: Path, names: Mapping[int, str] | None, size: Size
) -> Iterator[tuple[str, Sign | Switch | None, bool]]:
    """Each box's class, what it is to us, and whether it has a detector's confidence."""
    boxes = read_boxes(path, names)
    if len(boxes) > MAX_OBJECTS:
        raise InputError(f"{path}: more than {MAX_OBJECTS} boxes")
    lines = path.read_text("utf-8-sig").splitlines()
    for number, (name, (x, y, w, h)) in boxes:
        centre, half = np.multiply([x, y], size), np.multiply([w, h], size) / 2
        line = lines[number - 1].partition("#")[0]
        scored = len(re.findall(r"[^\s;]+", line)) == 6 or line.count(",") == 5
        yield name, _item(name, as_marks((*centre - half, *centre + half))), scored


def _item(name: str, marks: tuple[Point, ...]) -> Sign | Switch | None:
    plain = re.sub(r"[-_ ]", "", name.casefold())
    for label in SIGN_LABELS:
        if plain == label.casefold():
            return Sign(label, marks=marks)
    plain = {"switch": "unknownunknown", "fork": "forkunknown", "merge": "mergeunknown"}.get(
        plain, plain
    )
    for kind, direction in product(get_args(SwitchKind), get_args(Direction)):
        if plain.removeprefix("switch") == kind + direction:
            return Switch(kind, direction, marks=marks)
    return None


def _same(a: Sign | Switch, b: Sign | Switch, size: Size) -> bool:
    first, second = a.box(size), b.box(size)
    close = box_iou(first, second) >= SAME_BOX_IOU if first and second else a.marks == b.marks
    return close and a.label == b.label
