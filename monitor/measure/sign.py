"""A crop to the figures of a disc (SIG-2), in a time that its size and content hardly change."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from cv2.typing import MatLike

from monitor.decide.sign import GRID, MILLI, Disc
from monitor.measure.pixels import Pixels, grey

MIN_HALF_CELLS = 8
# In sixty-fourths, float32 places every probe exactly, on any machine.
STEPS = 64

_WINDOW = np.where(np.hypot(*np.indices((GRID, GRID)) - 15.5) < 16, 255, 0).astype(np.uint8)
_BAR = [
    [(0.225 * k + u, v) for u, v in ((-0.04, -0.1), (0.04, -0.035), (-0.04, 0.035), (0.04, 0.1))]
    for k in range(-4, 5)
]
_FACE = [
    [(u + du, side * v + dv) for du in (-0.1, 0.1) for dv in (-0.07, 0.07)]
    for side in (-1, 1)
    for u, v in ((-0.48, 0.5), (0, 0.5), (0.48, 0.5), (0, 0.72))
]
_ARCS = np.radians(np.add.outer(range(0, 360, 45), (-18, -6, 6, 18)))
_HOUSING = 1.17 * np.dstack([np.cos(_ARCS), np.sin(_ARCS)])
_PROBES = (np.rint(np.vstack([_BAR, _FACE, _HOUSING]) * STEPS) / STEPS).astype(np.float32)


def sample_grid(crop: Pixels) -> MatLike:
    return cv2.GaussianBlur(grey(cv2.resize(crop, (GRID, GRID))), (3, 3), 0)


def find_halves(grid: MatLike) -> Sequence[MatLike]:
    """The window cuts up a bright background, which would otherwise enclose the housing."""
    threshold = cv2.sumElems(grid[5:27, 5:27])[0] // (22 * 22)
    bright = cv2.bitwise_and(cv2.threshold(grid, threshold, 255, cv2.THRESH_BINARY)[1], _WINDOW)
    contours = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return sorted(contours, key=cv2.contourArea)[-2:]


def measure_disc(crop: Pixels) -> Disc | None:
    """None where the crop has no two halves."""
    if not crop.size:
        return None
    grid = sample_grid(crop)
    halves = find_halves(grid)
    if len(halves) < 2:
        return None
    a, b = cv2.moments(halves[0]), cv2.moments(halves[1])
    area_a, area_b = a["m00"], b["m00"]
    if area_a < MIN_HALF_CELLS:
        return None

    area = area_a + area_b
    xx = (a["mu20"] + b["mu20"]) / area
    xy = (a["mu11"] + b["mu11"]) / area
    yy = (a["mu02"] + b["mu02"]) / area
    spread = math.sqrt(xx * yy - xy * xy)
    x, y = a["m10"] / area_a, a["m01"] / area_a
    dx, dy = b["m10"] / area_b - x, b["m01"] / area_b - y
    separation = math.sqrt(yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / spread
    if separation < 1:
        return None
    vx, vy = dx / separation, dy / separation
    ux, uy = (xy * vx - xx * vy) / spread, (yy * vx - xy * vy) / spread

    reach = separation / 2 + 2.45
    pose = (2.3 * ux, reach * vx, x + dx / 2), (2.3 * uy, reach * vy, y + dy / 2)
    points = cv2.transform(_PROBES, np.rint(np.array(pose) * STEPS) / STEPS)
    cells = cv2.remap(grid, points, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    levels = cv2.reduce(cells, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).view(np.int32).ravel().tolist()
    bar, face, housing = levels[:9], levels[9:17], levels[17:]

    # A point's (u, v) is (vy x - vx y, ux y - uy x) / spread, up to their common sign.
    cubic = vy * vy * uy, -vy * (vy * ux + 2 * vx * uy), vx * (vx * uy + 2 * vy * ux), -vx * vx * ux
    height, width = crop.shape[:2]
    return Disc(
        round(2 * area_a),
        round(2 * area_b),
        round(MILLI * _third_moment(a, cubic) / spread**3),
        round(-MILLI * _third_moment(b, cubic) / spread**3),
        round(MILLI * separation),
        round(MILLI * area / (2 * spread)),
        round(MILLI * _roundness(pose[0], pose[1], width, height)),
        round(MILLI * ux * width),
        round(-MILLI * uy * height),
        sum(face),
        8 * min(face),
        sum(housing),
        8 * max(housing),
        8 * max(bar),
    )


def _third_moment(half: dict[str, float], cubic: Sequence[float]) -> float:
    xxx, xxy, xyy, yyy = cubic
    total = xxx * half["mu30"] + xxy * half["mu21"] + xyy * half["mu12"] + yyy * half["mu03"]
    return total / half["m00"]


def _roundness(x: Sequence[float], y: Sequence[float], width: int, height: int) -> float:
    """The ratio of the pose's singular values, in the image's pixels."""
    a, b, c, d = x[0] * width, x[1] * width, y[0] * height, y[1] * height
    turning, mirroring = math.hypot(a + d, b - c), math.hypot(a - d, b + c)
    return abs(turning - mirroring) / (turning + mirroring)
