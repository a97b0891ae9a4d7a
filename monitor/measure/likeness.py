"""Correlates patches with ideal Sh0 faces, which are drawn here from geometry alone (FND-3)."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from monitor.measure.pixels import Pixels

BAR = 0.235  # half its height, in radii of the disc
NARROWING = 0.96  # of a disc that is turned a little
# With so few shades, and pixels taken from mid-grey, float32 holds every sum exactly.
SHADES, MID_GREY = 16, 128
BATCH = 128  # patches at a time: for more, BLAS would start threads

Each = Sequence[float]


class Faces:
    """Square patches with a face at each shift from the middle, of each radius and each bar.

    An edge fades over `edge` pixels. Only pixels within `rim` radii count, so that the background
    does not. A bar of depth 1 is as dark as the housing.
    """

    def __init__(
        self, side: int, edge: float, rim: float, shifts: Each, radii: Each, depths: Each
    ) -> None:
        faces = np.array(list(product(shifts, shifts, radii, depths)))
        self.side, self._poses = side, faces[:, :3]
        x, y, radius, depth = faces.T
        rows, columns = np.indices((side, side)).reshape(2, -1, 1) - (side - 1) / 2
        from_centre, from_bar = np.hypot((columns - x) / NARROWING, rows - y), abs(rows - y)
        disc = np.clip((radius - from_centre) / edge + 0.5, 0, 1)
        bar = np.clip((BAR * radius - from_bar) / edge + 0.5, 0, 1)
        # One column for each face.
        self._masks = (from_centre <= rim * radius).astype(np.float32)
        self._shades = np.rint(SHADES * disc * (1 - depth * bar)).astype(np.float32) * self._masks
        self._area = self._masks.sum(axis=0)
        self._mean = self._shades.sum(axis=0) / self._area
        self._spread = (self._shades**2).sum(axis=0) - self._area * self._mean**2

    def fit(self, patches: Pixels) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
        """For each patch, the best correlation, and that face's x, y and radius."""
        rows = patches.reshape(-1, self.side**2)
        batches = (rows[first : first + BATCH] for first in range(0, len(rows) or 1, BATCH))
        likeness = np.concatenate([self._correlate(batch) for batch in batches])
        best = likeness.argmax(axis=1)
        return likeness[np.arange(len(best)), best], self._poses[best]

    def _correlate(self, rows: Pixels) -> NDArray[np.float32]:
        values = rows - np.float32(MID_GREY)
        total = values @ self._masks
        spread = (values * values) @ self._masks - total * total / self._area
        shared = values @ self._shades - total * self._mean
        return np.asarray(shared / np.sqrt(np.maximum(spread, 1) * self._spread))
