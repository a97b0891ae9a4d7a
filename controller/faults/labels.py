"""Which photographs are defective: from an index.csv, or else from the folders' names."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from controller.common.errors import InputError
from controller.datasets.index_file import INDEX, read_index
from controller.faults.photographs import find_files, shown_name

DEFECTIVE = re.compile("defective|defects?|faulty|faults?|damaged|broken|cracked|cracks?|bad")
SOUND = re.compile(f"sound|good|ok|okay|normal|intact|healthy|(no|non|not|un)({DEFECTIVE.pattern})")
PARTS = {"rail": "rail", "rails": "rail", "fastener": "fastener", "fasteners": "fastener"}
EXPECTED = "such as `Defective` and `Non defective`, or `faulty` and `sound`"


class Label(NamedTuple):
    path: Path
    defective: bool
    part: str  # rail, fastener, or empty
    group: str  # empty where none is given


def find_labels(folder: Path) -> tuple[list[Label], list[Path]]:
    """The labels by file name, and the files that the index leaves out."""
    files = find_files(folder)
    index = next((path for path in folder.iterdir() if path.name.lower() == INDEX), None)
    labels = _from_index(index, files) if index else [_from_folders(f, folder) for f in files]
    labelled = {label.path for label in labels}
    return sorted(labels), [path for path in files if path not in labelled]


def _from_folders(path: Path, folder: Path) -> Label:
    names = path.relative_to(folder).parts[:-1]
    classes = {_is_defective(name) for name in names} - {None}
    if len(classes) != 1:
        raise InputError(
            f"{shown_name(path, folder)}: must lie in one class folder, {EXPECTED}. "
            f"Or list the pictures in an {INDEX} with the columns `file` and `label`"
        )
    parts = (_part(name) for name in reversed(names))
    return Label(path, True in classes, next(filter(None, parts), ""), "")


def _from_index(index: Path, files: list[Path]) -> list[Label]:
    paths: dict[str, list[Path]] = {}
    for path in files:
        for name in {_plain(path.relative_to(index.parent).as_posix()), _plain(path.name)}:
            paths.setdefault(name, []).append(path)
    labels: dict[Path, Label] = {}
    for number, row in read_index(index, "file", "label"):
        place = f"{index}, row {number}"
        exact = index.parent / row["file"]
        found = [exact] if exact.is_file() else paths.get(_plain(row["file"]), [])
        if len(found) != 1:
            raise InputError(f"{place}: {len(found) or 'no'} files are named {row['file']!r}")
        defective = _is_defective(row["label"])
        if defective is None:
            raise InputError(f"{place}: the label {row['label']!r} is not a class, {EXPECTED}")
        label = Label(found[0], defective, _part(row.get("part", "")), _plain(row.get("group", "")))
        if labels.setdefault(label.path, label) != label:
            raise InputError(f"{place}: an earlier row says otherwise of {row['file']!r}")
    return list(labels.values())


def _is_defective(name: str) -> bool | None:
    word = "".join(word for word in _words(name) if word not in PARTS)
    return True if DEFECTIVE.fullmatch(word) else False if SOUND.fullmatch(word) else None


def _part(name: str) -> str:
    return next((PARTS[word] for word in _words(name) if word in PARTS), "")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./")
