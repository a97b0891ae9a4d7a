"""How far a mask's centre line lies from the true one, in metres."""

import numpy as np
from numpy.typing import NDArray

from controller.images import Pixels
from monitor.policy.camera import Camera

Floats = NDArray[np.float64]


def row_distances(truth: Pixels, camera: Camera) -> Floats:
    """Each row's distance: the nearer of what the true width and the nominal horizon say.

    Taking the nearer puts more rows inside any range, which is the harder test. Infinite where
    the truth has no track.
    """
    height, width = truth.shape
    spacing_px = np.count_nonzero(truth, axis=1) * camera.width / width
    below_horizon = (np.arange(height) + 0.5) * camera.height / height - camera.horizon_row
    with np.errstate(divide="ignore"):
        by_width = camera.focal_px * camera.rail_spacing_m / spacing_px
        by_horizon = camera.focal_px * camera.height_m / np.maximum(below_horizon, 0)
    return np.where(spacing_px > 0, np.minimum(by_width, by_horizon), np.inf)


def centre_line_offsets(mask: Pixels, truth: Pixels, camera: Camera) -> tuple[Floats, Floats]:
    """Each row's distance and the offset there, for the rows in which both masks have track."""
    distances = row_distances(truth, camera)
    rows = np.flatnonzero(np.isfinite(distances) & mask.any(axis=1))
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
