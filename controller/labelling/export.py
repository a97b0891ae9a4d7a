"""Gathers the chosen frames of several data sets into one new folder."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from controller.common.errors import InputError
from controller.datasets.labels4rails.annotation import Size
from controller.datasets.labels4rails.dataset import DataSet, Frame
from controller.labelling.formats.item import Item


def name_items(chosen: Sequence[tuple[Frame, Size]]) -> list[Item]:
    """Where two frames share a name, all names start with their data set's, or else its number."""
    datasets = list(dict.fromkeys(frame.dataset for frame, _ in chosen))
    for prefixes in (
        dict.fromkeys(datasets, ""),
        {dataset: f"{dataset.root.resolve().name}_" for dataset in datasets},
        {dataset: f"{number}_" for number, dataset in enumerate(datasets, 1)},
    ):
        items = [Item(frame, prefixes[frame.dataset] + frame.name, size) for frame, size in chosen]
        if len({item.name for item in items}) == len(items):
            break
    return items


def require_empty(out: Path) -> None:
    """Files left from another filter would pass for part of this export."""
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out}: not empty; name a new folder")


def require_one_camera(items: Sequence[Item]) -> None:
    datasets = {item.frame.dataset for item in items}
    if len({d.camera_path.read_bytes() if d.camera else None for d in datasets}) > 1:
        raise InputError("a Labels4Rails data set has one camera.yaml, but these differ in theirs")


def write_dataset(items: Iterable[Item], out: Path) -> None:
    target = DataSet(out)
    for item in items:
        copy = Frame(target, item.name)
        files = {item.frame.path: copy.path, item.frame.spare_path: copy.spare_path}
        for source, path in (files | {item.frame.dataset.camera_path: target.camera_path}).items():
            if source.exists() and not path.exists():
                path.parent.mkdir(exist_ok=True)
                shutil.copyfile(source, path)


def write_images(items: Iterable[Item], out: Path, *, link: bool) -> None:
    (out / "images").mkdir()
    for item in items:
        if item.frame.image and link:
            (out / "images" / item.image_name).symlink_to(item.frame.image.resolve())
        elif item.frame.image:
            shutil.copyfile(item.frame.image, out / "images" / item.image_name)
