"""Picture files, read and written the same way by every command."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from controller.common.errors import InputError

Pixels = NDArray[np.uint8]
IMAGE_SUFFIXES = frozenset(
    {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)


def read_image(path: Path, flags: int = cv2.IMREAD_COLOR) -> Pixels:
    """By default 8-bit BGR, turned upright by its EXIF orientation."""
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError(f"{path}: not a picture that can be read")
    return np.asarray(pixels)


def write_image(path: Path, pixels: Pixels) -> None:
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(f"{path}: name a picture type, such as .png or .jpg")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())


def list_images(folder: Path) -> list[Path]:
    """The pictures directly in a folder, by name; hidden files are not pictures."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    )
