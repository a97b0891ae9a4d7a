"""A Labels4Rails data set: a folder with `images/`, `annotations/` and `camera/`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from controller.errors import InputError
from controller.images import list_images
from controller.labels.annotation import Annotation, read_annotation
from controller.labels.camera import Camera, read_camera


@dataclass(frozen=True)
class DataSet:
    root: Path

    @cached_property
    def camera(self) -> Camera | None:
        path = self.root / "camera" / "camera.yaml"
        return read_camera(path) if path.exists() else None

    @cached_property
    def images(self) -> dict[str, Path]:
        folder = self.root / "images"
        return {path.stem: path for path in list_images(folder)} if folder.is_dir() else {}

    @cached_property
    def annotation_paths(self) -> dict[str, Path]:
        paths = (self.root / "annotations").glob("[!.]*.[jJ][sS][oO][nN]")
        return {path.stem: path for path in sorted(paths, key=str)}

    def annotations(self) -> Iterator[tuple[str, Annotation]]:
        """Every frame's name and labels. A damaged file raises InputError."""
        for name, path in self.annotation_paths.items():
            yield name, read_annotation(path)


def find_datasets(folders: Iterable[Path]) -> list[DataSet]:
    """Each folder is a data set, or holds data sets as L4R_NLB holds its seasons."""
    roots: dict[Path, Path] = {}
    for folder in folders:
        found = [folder] if _is_dataset(folder) else sorted(filter(_is_dataset, folder.iterdir()))
        if not found:
            raise InputError(f"{folder}: no data set here: expected annotations/ or images/")
        roots |= {root.resolve(): root for root in found}
    return [DataSet(root) for root in roots.values()]


def _is_dataset(folder: Path) -> bool:
    return (folder / "annotations").is_dir() or (folder / "images").is_dir()
