"""A data set's `camera.yaml`, which is in OpenCV's FileStorage format."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from controller.errors import InputError

Floats = NDArray[np.float64]
MAX_SIDE = 16_384


@dataclass(frozen=True)
class Camera:
    width: int
    height: int
    matrix: Floats
    distortion: Floats
    roll_deg: float
    pitch_deg: float
    yaw_deg: float
    position_mm: Floats  # right, down, forward, from the track's centre

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def focal_px(self) -> float:
        return float(self.matrix[1, 1])


def read_camera(path: Path) -> Camera:
    try:
        text = path.read_text("utf-8-sig")
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    except (cv2.error, SystemError, UnicodeError) as error:
        raise InputError(f"{path}: not an OpenCV YAML file, which starts with %YAML:1.0") from error

    def numbers(key: str, *counts: int) -> Floats:
        try:
            values = _values(storage.getNode(key))
        except cv2.error:
            values = np.empty(0)
        if len(values) not in counts or not np.isfinite(values).all():
            raise InputError(f"{path}: `{key}` must hold {counts[0]} number(s)")
        return values

    width, height = (int(numbers(key, 1)[0]) for key in ("width", "height"))
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise InputError(f"{path}: `width` and `height` must be from 1 to {MAX_SIDE}")
    matrix = numbers("camera_matrix", 9).reshape(3, 3)
    if min(matrix[0, 0], matrix[1, 1]) <= 0:
        raise InputError(f"{path}: the focal lengths in `camera_matrix` must be positive")
    roll, pitch, yaw = (float(numbers(key, 1)[0]) for key in ("roll", "pitch", "yaw"))
    distortion = numbers("distortion_coefficients", 5, 4, 8, 12, 14)
    return Camera(width, height, matrix, distortion, roll, pitch, yaw, numbers("tvec", 3))


def _values(node: cv2.FileNode) -> Floats:
    if node.isMap():
        return np.asarray(node.mat(), np.float64).ravel()
    items = [node.at(index) for index in range(node.size())] if node.isSeq() else [node]
    return np.array([item.real() if item.isReal() or item.isInt() else np.nan for item in items])
