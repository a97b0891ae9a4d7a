"""A drawn line of known geometry, seen through the Nordland camera, and places beside it."""

import math
from typing import NamedTuple

import numpy as np

from bench.track_cases import NORDLAND, maps_of, painted_rails
from controller.common.images import Pixels
from controller.training.signs.render.scene import Box

assert NORDLAND.camera
CAMERA = NORDLAND.camera
FULL_HD, MAP_SIZE = (1920, 1080), (512, 288)
AHEAD_COLUMN, CAMERA_ASIDE_M = 1010, 0.18


class Line(NamedTuple):
    """A true circle, or a straight, that runs along the camera's axis at the camera."""

    curvature: float = 0
    horizon_row: float = CAMERA.horizon_row
    length_m: float = 150  # of what the maps show

    def ground(self, along_m: float, offset_m: float) -> tuple[float, float]:
        """Across and ahead of the camera, for a place measured square from the track."""
        turn = self.curvature * along_m
        across = (1 - math.cos(turn)) / self.curvature if turn else 0
        ahead = math.sin(turn) / self.curvature if turn else along_m
        return (
            CAMERA_ASIDE_M + across + offset_m * math.cos(turn),
            ahead - offset_m * math.sin(turn),
        )

    def box(self, along_m: float, offset_m: float, height_m: float, size_m: float = 0.5) -> Box:
        across, ahead = self.ground(along_m, offset_m)
        scale = CAMERA.focal_px / ahead
        y = self.horizon_row + (CAMERA.height_m - height_m) * scale
        return Box(AHEAD_COLUMN + across * scale, y, size_m * scale, size_m * scale)

    def mask(self, size: tuple[int, int]) -> Pixels:
        below = (np.arange(size[1]) + 0.5) * CAMERA.height / size[1] - self.horizon_row
        ahead = CAMERA.focal_px * CAMERA.height_m / np.maximum(below, 1)
        sine = np.clip(self.curvature * ahead, -1, 1)
        across = CAMERA_ASIDE_M + ahead * sine / (1 + np.sqrt(1 - sine**2))
        centre = AHEAD_COLUMN + CAMERA.focal_px * across / ahead
        half_width = CAMERA.focal_px * CAMERA.rail_spacing_m / 2 / ahead
        columns = (np.arange(size[0]) + 0.5) * CAMERA.width / size[0]
        inside = np.abs(columns - centre[:, None]) < half_width[:, None]
        return np.asarray(inside & (ahead < self.length_m)[:, None], np.uint8)

    def maps(self) -> list[Pixels]:
        return maps_of(self.mask(MAP_SIZE))

    def picture(self, size: tuple[int, int] = FULL_HD) -> Pixels:
        return np.dstack([painted_rails(self._replace(length_m=150).mask(size))] * 3)
