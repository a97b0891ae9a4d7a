"""Correlates patches with ideal Sh0 faces, which are drawn here from geometry alone (FND-3)."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.measure.pixels import Pixels

BAR = 0.235  # half its height, in radii of the disc
NARROWING = 0.96  # of a disc that is turned half as far as it may be
HOUSING = 1.2  # in radii: every housing reaches this far, so the background never counts
# With so few shades, and pixels taken from mid-grey, float32 holds every sum exactly.
SHADES, MID_GREY = 16, 128

Floats = NDArray[np.float32]


class Pose(NamedTuple):
    """Of a disc, in pixels from the middle of a patch."""

    x: float
    y: float
    radius: float


class Faces:
    """One face for each pose, on a square patch. An edge fades over `edge` pixels."""

    def __init__(self, side: int, edge: float, poses: Iterable[tuple[float, float, float]]) -> None:
        self.side, self.poses = side, [Pose(*pose) for pose in poses]
        x, y, radius = np.transpose(self.poses)
        rows, columns = np.indices((side, side)).reshape(2, -1, 1) - (side - 1) / 2
        from_centre, from_bar = np.hypot((columns - x) / NARROWING, rows - y), abs(rows - y)
        disc = np.clip((radius - from_centre) / edge + 0.5, 0, 1)
        beside_bar = np.clip((from_bar - BAR * radius) / edge + 0.5, 0, 1)
        self.masks = (from_centre <= HOUSING * radius).astype(np.float32)
        self.shades = np.rint(SHADES * disc * beside_bar).astype(np.float32) * self.masks
        self._area = self.masks.sum(axis=0)
        self._mean = self.shades.sum(axis=0) / self._area
        self._spread = (self.shades**2).sum(axis=0) - self._area * self._mean**2

    def likeness(self, patches: Pixels) -> Floats:
        """The correlation of each patch, a row, with each face, a column."""
        # As single rows: given one large matrix, BLAS would start threads.
        values = patches.reshape(-1, 1, self.side**2) - np.float32(MID_GREY)
        total = values @ self.masks
        spread = (values * values) @ self.masks - total * total / self._area
        shared = values @ self.shades - total * self._mean
        return np.asarray(shared / np.sqrt(np.maximum(spread, 1) * self._spread))[:, 0]
