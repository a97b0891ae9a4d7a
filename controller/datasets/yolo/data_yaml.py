"""The data.yaml of a YOLO data set: its classes' names, and where its splits lie."""

from pathlib import Path
from typing import Any

import yaml

from controller.common.errors import InputError
from controller.common.files import write_whole
from controller.datasets.yolo.boxes import read_text

DATA_YAML = "data.yaml"
MAX_BYTES = 16 << 20  # a generated one lists every background


def read_data_yaml(path: Path) -> dict[str, Any]:
    """All its keys, with `names` by class number."""
    try:
        content = yaml.safe_load(read_text(path, MAX_BYTES))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not YAML: {error}") from error
    names = content.get("names") if isinstance(content, dict) else None
    if isinstance(names, list):
        names = dict(enumerate(names))
    if not isinstance(names, dict) or not all(str(key).isdecimal() for key in names):
        raise InputError(f"{path}: needs `names`, as a list or by class number")
    return {**content, "names": {int(number): str(name) for number, name in names.items()}}


def read_class_names(path: Path) -> dict[int, str]:
    names: dict[int, str] = read_data_yaml(path)["names"]
    return names


def find_class_names(labels: Path) -> dict[int, str] | None:
    """From the data.yaml beside the label file, or at the root of its data set."""
    for folder in labels.resolve().parents[:3]:
        if (folder / DATA_YAML).is_file():
            return read_class_names(folder / DATA_YAML)
    return None


def write_data_yaml(folder: Path, **content: object) -> Path:
    write_whole(folder / DATA_YAML, yaml.safe_dump(content, sort_keys=False).encode())
    return folder / DATA_YAML
