"""Labelled frames, from `images/` with `masks/` or from a Labels4Rails data set."""

import csv
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from controller.errors import InputError
from controller.images import Pixels, list_images, read_image
from controller.labels.annotation import read_annotation
from controller.labels.dataset import DataSet, find_datasets
from controller.labels.raster import ego_mask

INDEX = "index.csv"


@dataclass(frozen=True)
class Frame:
    name: str
    image_path: Path
    label_path: Path  # a mask, or a Labels4Rails annotation
    labelled_size: tuple[int, int] | None = None  # of an annotation, if not the image's

    @property
    def annotated(self) -> bool:
        return self.label_path.suffix.lower() == ".json"

    def tags(self) -> list[str]:
        groups = read_annotation(self.label_path).tags if self.annotated else {}
        return [f"{group}: {tag}" for group, tags in groups.items() for tag in tags]

    def read(self) -> tuple[Pixels, Pixels]:
        """The BGR picture, and a mask of its size in which 255 is track."""
        image = read_image(self.image_path)
        size = image.shape[1], image.shape[0]
        if self.annotated:
            return image, ego_mask(
                read_annotation(self.label_path), self.labelled_size or size, size
            )
        mask = _read_mask(self.label_path)
        if abs(mask.shape[1] * size[1] / (mask.shape[0] * size[0]) - 1) > 0.02:
            raise InputError(
                f"{self.label_path}: {mask.shape[1]}x{mask.shape[0]} does not have the "
                f"proportions of its picture, {size[0]}x{size[1]}"
            )
        return image, np.asarray(cv2.resize(mask, size, interpolation=cv2.INTER_AREA))


def find_frames(folder: Path, split: str | None) -> list[Frame]:
    """The frames that have a label. Where an index.csv gives splits, those of `split` only."""
    frames = []
    for dataset in find_datasets([folder]):
        labels = _labels(dataset)
        splits = _read_splits(dataset.root / INDEX)
        size = dataset.camera.size if dataset.camera else None
        frames += [
            Frame(name, path, labels[name], size)
            for name, path in dataset.images.items()
            if name in labels and (split is None or splits is None or splits.get(name) == split)
        ]
    if not frames:
        raise InputError(
            f"{folder}: no labelled frames{f' in the split {split!r}' if split else ''}: expected "
            "images/NAME.jpg with masks/NAME.png or annotations/NAME.json"
        )
    return frames


def has_splits(folder: Path) -> bool:
    return all((dataset.root / INDEX).exists() for dataset in find_datasets([folder]))


def _labels(dataset: DataSet) -> dict[str, Path]:
    masks = dataset.root / "masks"
    if dataset.annotation_paths or not masks.is_dir():
        return dataset.annotation_paths
    return {path.stem: path for path in list_images(masks)}


def _read_mask(path: Path) -> Pixels:
    """Track is whatever is brightest: masks come as 0/1, 0/255, 16 bits or in one colour."""
    mask = read_image(path, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)
    return np.asarray(cv2.convertScaleAbs(mask, alpha=255 / max(float(mask.max()), 1)))


def _read_splits(path: Path) -> dict[str, str] | None:
    if not path.exists():
        return None
    with path.open(newline="", encoding="utf-8-sig") as file:
        return {row["name"]: row["split"] for row in csv.DictReader(file)}
