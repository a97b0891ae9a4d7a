"""Rails as dense polylines: centripetal Catmull-Rom splines through the labelled points."""

import numpy as np

from controller.labels.annotation import Rail, Track
from controller.labels.camera import Floats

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
    """Passes through distinct points, and does not bend at its two ends."""
    if len(points) < 2:
        return points
    chords = np.diff(points, axis=0)
    spans = np.sqrt(np.hypot(chords[:, :1], chords[:, 1:]))
    slopes = chords / spans
    tangents = np.repeat(slopes[:1], len(points), axis=0)
    if len(points) > 2:
        before, after = spans[:-1], spans[1:]
        tangents[1:-1] = (after * slopes[:-1] + before * slopes[1:]) / (before + after)
        tangents[[0, -1]] = (3 * slopes[[0, -1]] - tangents[[1, -2]]) / 2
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
