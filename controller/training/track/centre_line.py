"""How far a mask's centre line lies from the true one, in metres."""

import numpy as np
from numpy.typing import NDArray

from controller.common.images import Pixels
from monitor.policy.camera import Camera

Floats = NDArray[np.float64]


def row_distances(truth: Pixels, camera: Camera) -> Floats:
    """Each row's distance: the nearer of what the true width and the nominal horizon say.

    Taking the nearer puts more rows inside any range, which is the harder test. But no row is
    nearer than the horizon's tolerance allows: where a curve turns across the picture, a row's
    width is no rail spacing. Infinite where the truth has no track.
    """
    height, width = truth.shape
    spacing_px = np.count_nonzero(truth, axis=1) * camera.width / width
    below_horizon = (np.arange(height) + 0.5) * camera.height / height - camera.horizon_row
    by_width = spacing_px * camera.height_m / camera.rail_spacing_m
    below_horizon = np.clip(by_width, below_horizon, below_horizon + camera.horizon_tolerance_px)
    visible = (spacing_px > 0) & (below_horizon > 0)
    distances = np.full(height, np.inf)
    np.divide(camera.focal_px * camera.height_m, below_horizon, distances, where=visible)
    return distances


def centre_line_offsets(mask: Pixels, truth: Pixels, camera: Camera) -> tuple[Floats, Floats]:
    """Each row's distance and the offset there, for the rows in which both masks have track.

    The lowest 64th of the rows is left out: labels end there at a slant, with one rail only.
    """
    distances = row_distances(truth, camera)
    rows = np.flatnonzero(np.isfinite(distances) & mask.any(axis=1))
    rows = rows[rows < len(mask) - len(mask) // 64]
    offsets_px = np.abs(_centres(mask[rows]) - _centres(truth[rows])) * camera.width / mask.shape[1]
    return distances[rows], offsets_px * distances[rows] / camera.focal_px


def centre_line_error(mask: Pixels, truth: Pixels, camera: Camera, range_m: float) -> float | None:
    """The worst offset within the range; None if there is no row to compare."""
    distances, offsets = centre_line_offsets(mask, truth, camera)
    inside = offsets[distances <= range_m]
    return float(inside.max()) if inside.size else None


def _centres(rows: Pixels) -> Floats:
    track = rows > 0
    return np.asarray(track @ np.arange(rows.shape[1], dtype=np.float64) / track.sum(axis=1))
