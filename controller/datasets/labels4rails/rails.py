"""Rails as dense polylines: centripetal Catmull-Rom splines through the labelled points."""

import numpy as np

from controller.datasets.labels4rails.annotation import Rail, Track
from controller.datasets.labels4rails.camera import Floats

STEPS = 16  # samples from one labelled point to the next

_T = np.arange(STEPS)[:, None] / STEPS
_HERMITE = np.hstack(
    [2 * _T**3 - 3 * _T**2 + 1, _T**3 - 2 * _T**2 + _T, 3 * _T**2 - 2 * _T**3, _T**3 - _T**2]
)


def knots(rail: Rail) -> Floats:
    """The usable points as rows of (x, y), the near end first."""
    points = list(dict.fromkeys((point.x, point.y) for point in rail.points if point.plausible))
    if points and points[0][1] < points[-1][1]:
        points.reverse()
    return np.array(points, np.float64).reshape(-1, 2)


def spline(points: Floats) -> Floats:
    """Passes through distinct points, and leaves each end along its chord."""
    if len(points) < 2:
        return points
    chords = np.diff(points, axis=0)
    spans = np.sqrt(np.hypot(chords[:, :1], chords[:, 1:]))
    slopes = chords / spans
    before, after = spans[:-1], spans[1:]
    inner = (after * slopes[:-1] + before * slopes[1:]) / (before + after)
    tangents = np.vstack([slopes[:1], inner, slopes[-1:]])
    pieces = np.stack([points[:-1], tangents[:-1] * spans, points[1:], tangents[1:] * spans], 1)
    return np.vstack([(_HERMITE @ pieces).reshape(-1, 2), points[-1:]])


def rail_lines(track: Track) -> tuple[Floats, Floats]:
    """The left and the right rail, near end first. A rail that is not labelled has no rows."""
    return spline(knots(track.left)), spline(knots(track.right))


def columns_at(line: Floats, rows: Floats) -> Floats:
    """Where a rail crosses each row; NaN in the rows that it does not reach."""
    if len(line) < 2:
        return np.full(len(rows), np.nan)
    rising = np.minimum.accumulate(line[:, 1])
    return np.interp(rows, rising[::-1], line[::-1, 0], left=np.nan, right=np.nan)


def fit_knots(polyline: Floats, tolerance_px: float, limit: int = 64) -> Floats:
    """Few points whose spline stays within the tolerance of a polyline."""
    along = np.append(0, np.linalg.norm(np.diff(polyline, axis=0), axis=1).cumsum())
    stations = np.union1d(along, np.linspace(0, along[-1], 400))
    dense = np.column_stack([np.interp(stations, along, axis) for axis in polyline.T])
    dense = dense[np.sort(np.unique(dense.round(), axis=0, return_index=True)[1])]
    chosen = np.unique([0, len(dense) - 1])
    while 1 < len(chosen) < min(limit, len(dense)):
        errors = distances(dense, spline(dense[chosen]))
        errors[chosen] = 0
        if errors.max() <= tolerance_px:
            break
        chosen = np.union1d(chosen, [errors.argmax()])
    return np.asarray(dense[chosen])


def distances(points: Floats, line: Floats) -> Floats:
    """From each point to the nearest place on a polyline."""
    starts, steps = line[:-1] @ [1, 1j], np.diff(line, axis=0) @ [1, 1j]
    offsets = (points @ [1, 1j])[:, None] - starts
    shares = (offsets * steps.conj()).real / np.maximum(abs(steps) ** 2, 1e-12)
    return np.asarray(abs(offsets - shares.clip(0, 1) * steps).min(axis=1))


def cross_sections(track: Track, rows: Floats) -> Floats:
    """The columns of the left and of the right rail in each row, as two rows."""
    return np.array([columns_at(line, rows) for line in rail_lines(track)])
