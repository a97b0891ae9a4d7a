"""A track's course through a picture, which also gives the picture its perspective."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from controller.common.images import Pixels
from controller.datasets.labels4rails.annotation import Size, Track
from controller.datasets.labels4rails.camera import Floats
from controller.datasets.labels4rails.rails import columns_at, rail_lines

RAIL_SPACING_M = 1.5
FOCAL_PER_WIDTH = 2000 / 1920


@dataclass(frozen=True)
class Shape:
    """One value for each of a picture's last rows, the far end first."""

    size: Size
    centre: Floats  # columns
    scale: Floats  # pixels a metre

    @cached_property
    def rows(self) -> Floats:
        return np.arange(self.size[1] - len(self.centre), self.size[1], dtype=np.float64)

    @cached_property
    def distance_m(self) -> Floats:
        return FOCAL_PER_WIDTH * self.size[0] / np.maximum.accumulate(self.scale)

    def columns(self, offset_m: float | Floats) -> Floats:
        return self.centre + offset_m * self.scale

    def line(self, offset_m: float | Floats, height_m: float = 0) -> Floats:
        return np.column_stack([self.columns(offset_m), self.rows - height_m * self.scale])

    def place(self, distance_m: Floats, offset_m: float | Floats) -> tuple[Floats, Floats, Floats]:
        """Column, row and pixels a metre of points on the ground."""
        centre, row, scale = (
            np.interp(distance_m, self.distance_m[::-1], values[::-1])
            for values in (self.centre, self.rows, self.scale)
        )
        return centre + offset_m * scale, row, scale

    def mask(self) -> Pixels:
        """The share of each pixel that lies between the rails' centre lines."""
        from_centre = np.abs(np.arange(self.size[0]) - self.centre[:, None])
        cover = np.clip(RAIL_SPACING_M / 2 * self.scale[:, None] + 0.5 - from_centre, 0, 1)
        mask = np.zeros(self.size[::-1], np.uint8)
        mask[-len(cover) :] = cover * 255 + 0.5
        return mask


def labelled_shape(track: Track, labelled_size: Size, size: Size) -> Shape | None:
    """None unless both rails come from the bottom edge and narrow as a track does."""
    zoom = np.divide(size, labelled_size)
    rows = np.arange(size[1], dtype=np.float64)
    left, right = (columns_at((line + 0.5) * zoom - 0.5, rows) for line in rail_lines(track))
    seen = np.flatnonzero(right - left > 1)
    if len(seen) < size[1] / 4 or seen[-1] < 0.97 * size[1] or np.ptp(seen) >= len(seen):
        return None
    # Labels end a few pixels short of the edge.
    missing = np.arange(1, size[1] - seen[-1])
    left, right = (
        np.append(rail[seen], rail[seen[-1]] + missing * (rail[seen[-1]] - rail[seen[-9]]) / 8)
        for rail in (left, right)
    )
    scale = (right - left) / RAIL_SPACING_M
    return Shape(size, (left + right) / 2, scale) if scale[-1] > 2 * scale[0] else None
