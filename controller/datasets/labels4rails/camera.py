"""A data set's `camera.yaml`, which is in OpenCV's FileStorage format.

The angles are in degrees. A negative pitch looks down, a negative yaw to the right of the track.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from controller.common.errors import InputError
from controller.datasets.labels4rails.annotation import Size

Floats = NDArray[np.float64]
MAX_SIDE = 16_384
RAIL_SPACING_MM = 1502  # centre to centre: standard gauge and one rail head
RAIL_HEAD_MM = 67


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
    def size(self) -> Size:
        return self.width, self.height

    @property
    def focal_px(self) -> float:
        return float(self.matrix[1, 1])

    def resized(self, size: Size) -> "Camera":
        """For pictures of another size that cover the same field of view."""
        scale = np.diag([size[0] / self.width, size[1] / self.height, 1])
        return replace(self, width=size[0], height=size[1], matrix=scale @ self.matrix)

    @property
    def above_ground(self) -> bool:
        """Without a height there is no geometry, only a picture size."""
        return bool(self.position_mm[1] < 0)

    @cached_property
    def rotation(self) -> Floats:
        """From the track's axes to the camera's."""
        turns = np.diag(np.radians([-self.pitch_deg, self.yaw_deg, self.roll_deg]))
        pitch, yaw, roll = (cv2.Rodrigues(turn)[0] for turn in turns)
        return np.asarray(roll @ pitch @ yaw, np.float64)

    def across(self, pixels: Floats, right_mm: float) -> Floats:
        """Where points on level ground appear once moved across the track."""
        flat = cv2.undistortPoints(pixels.reshape(-1, 1, 2), self.matrix, self.distortion)
        rays = np.column_stack([flat.reshape(-1, 2), np.ones(len(pixels))])
        falls = rays @ self.rotation[:, 1]
        rays = rays + np.outer(falls * right_mm / -self.position_mm[1], self.rotation[:, 0])
        still = np.zeros(3)
        moved = cv2.projectPoints(rays, still, still, self.matrix, self.distortion)[0]
        return np.asarray(moved, np.float64).reshape(-1, 2)


def write_camera(path: Path, camera: Camera) -> None:
    """Refuses to replace a file."""

    def matrix(values: Floats) -> str:
        shape = f"rows: {len(values)}\n  cols: {values.size // len(values)}"
        return f"!!opencv-matrix\n  {shape}\n  dt: d\n  data: {values.ravel().tolist()}"

    entries = {
        "width": float(camera.width),
        "height": float(camera.height),
        "f": camera.focal_px,
        "roll": camera.roll_deg,
        "pitch": camera.pitch_deg,
        "yaw": camera.yaw_deg,
        "camera_matrix": matrix(camera.matrix),
        "distortion_coefficients": camera.distortion.tolist(),
        "tvec": matrix(camera.position_mm),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x") as file:
        file.write("%YAML:1.0\n---\n" + "".join(f"{k}: {v}\n" for k, v in entries.items()))


def read_camera(path: Path) -> Camera:
    try:
        text = path.read_text("utf-8-sig")
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    except (cv2.error, SystemError, UnicodeError) as error:
        cause = str(error.__cause__ or error).rpartition("error: ")[2].strip()[-200:]
        raise InputError(f"{path}: not an OpenCV YAML file (%YAML:1.0): {cause}") from error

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
