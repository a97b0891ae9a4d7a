"""CER-3 and SIG-2: from pixels to the figures of a disc. Roots are taken to 30 decimals."""

import math
from collections.abc import Sequence
from fractions import Fraction as Q
from typing import NamedTuple

from spec.reference.polygons import Polygon, area, mean_over, outer_contours

SIDE = 32
Grid = Sequence[Sequence[int]]
Vector = tuple[Q, Q]


class Figures(NamedTuple):
    areas: list[Q]
    tapers: list[Q]
    separation: Q
    fill: Q
    roundness: Q
    direction: Vector  # of the bar, in the image's pixels, y up
    bar: list[int]
    face: list[int]
    housing: list[int]
    core: list[int]
    ends: list[int]


def box_edges(box: Sequence[float], width: int, height: int) -> tuple[int, ...]:
    x, y, w, h = map(Q, box)
    edges = ((x - w / 2, width), (y - h / 2, height), (x + w / 2, width), (y + h / 2, height))
    return tuple(math.floor(n * min(Q(1), max(Q(0), t)) + Q(1, 2)) for t, n in edges)


def exact_grid(crop: Sequence[Sequence[Sequence[int]]]) -> list[list[Q]]:
    """From rows of pixels, each one grey value or three of BGR."""

    def luma(pixel: Sequence[int]) -> Q:
        return Q(114 * pixel[0] + 587 * pixel[len(pixel) // 2] + 299 * pixel[-1], 1000)

    def taps(cell: int, size: int) -> list[tuple[int, Q]]:
        """Bilinear sampling and smoothing along one axis."""
        weights = []
        for step, weight in ((-1, Q(1, 4)), (0, Q(1, 2)), (1, Q(1, 4))):
            mirrored = SIDE - 1 - abs(SIDE - 1 - abs(cell + step))
            at = min(max((mirrored + Q(1, 2)) * size / SIDE - Q(1, 2), Q(0)), Q(size - 1))
            weights += [(math.floor(at), weight * (1 - at % 1)), (math.ceil(at), weight * (at % 1))]
        return weights

    rows, columns = ([taps(i, n) for i in range(SIDE)] for n in (len(crop), len(crop[0])))
    return [
        [
            sum((a * b * luma(crop[y][x]) for y, a in row for x, b in column), Q(0))
            for column in columns
        ]
        for row in rows
    ]


def contours(grid: Grid) -> list[Polygon]:
    """Largest first."""
    threshold = Q(sum(grid[y][x] for y in range(5, 27) for x in range(5, 27)), 22 * 22)
    bright = {
        (x, y)
        for y in range(SIDE)
        for x in range(SIDE)
        if grid[y][x] > threshold and (2 * x - 31) ** 2 + (2 * y - 31) ** 2 < SIDE**2
    }
    return sorted(outer_contours(bright, SIDE), key=area, reverse=True)


def root(square: Q) -> Q:
    return Q(math.isqrt(math.floor(square * 10**60)), 10**30)


def sixty_fourths(value: Q | float) -> Q:
    return Q(round(value * 64), 64)


def probes() -> list[list[tuple[float, float]]]:
    across = [(-0.04, -0.1), (0.04, -0.035), (-0.04, 0.035), (0.04, 0.1)]
    bar = [[(0.225 * k + u, v) for u, v in across] for k in range(-4, 5)]
    face = [
        [(u + du, side * v + dv) for du in (-0.1, 0.1) for dv in (-0.07, 0.07)]
        for side in (-1, 1)
        for u, v in ((-0.48, 0.5), (0, 0.5), (0.48, 0.5), (0, 0.72))
    ]
    arcs = [[math.radians(45 * k + step) for step in (-18, -6, 6, 18)] for k in range(8)]
    housing = [[(1.17 * math.cos(a), 1.17 * math.sin(a)) for a in arc] for arc in arcs]
    core = [[(side * u, 0.0) for u in (0.12, 0.36, 0.6, 0.84)] for side in (-1, 1)]
    ends = [[(side * 1.08, v) for v in (-0.09, -0.03, 0.03, 0.09)] for side in (-1, 1)]
    return bar + face + housing + core + ends


def figures(grid: Grid, width: int, height: int) -> Figures | None:
    halves = contours(grid)[:2]
    areas = [area(half) for half in halves]
    if len(halves) < 2 or min(areas) < 8:
        return None
    centroids = [(mean_over(h, lambda x, _: x), mean_over(h, lambda _, y: y)) for h in halves]

    def central(k: int, *axes: Vector) -> Q:
        """The mean, over half k, of the product of its points' offsets along the axes."""
        cx, cy = centroids[k]
        return mean_over(
            halves[k], lambda x, y: Q(math.prod(a * (x - cx) + b * (y - cy) for a, b in axes))
        )

    def pooled(*axes: Vector) -> Q:
        return (areas[0] * central(0, *axes) + areas[1] * central(1, *axes)) / sum(areas)

    east, south = (Q(1), Q(0)), (Q(0), Q(1))
    xx, xy, yy = pooled(east, east), pooled(east, south), pooled(south, south)
    det = xx * yy - xy * xy

    def inverse(p: Vector) -> Vector:
        return (yy * p[0] - xy * p[1]) / det, (xx * p[1] - xy * p[0]) / det

    def length(p: Vector) -> Q:
        return root(p[0] * inverse(p)[0] + p[1] * inverse(p)[1])

    d = centroids[1][0] - centroids[0][0], centroids[1][1] - centroids[0][1]
    m = length(d)
    if m < 1:
        return None
    tangent = -inverse(d)[1], inverse(d)[0]
    along = tangent[0] / length(tangent), tangent[1] / length(tangent)
    across = d[0] / m, d[1] / m
    axes = [(Q(23, 10) * along[i], (m / 2 + Q(245, 100)) * across[i]) for i in (0, 1)]
    pose = [(*axes[i], (centroids[0][i] + centroids[1][i]) / 2) for i in (0, 1)]

    def cell(u: float, v: float) -> int:
        point = sixty_fourths(u), sixty_fourths(v), Q(1)
        x, y = (
            round(sum(sixty_fourths(a) * b for a, b in zip(row, point, strict=True)))
            for row in pose
        )
        return grid[min(max(y, 0), SIDE - 1)][min(max(x, 0), SIDE - 1)]

    levels = [sum(cell(u, v) for u, v in probe) for probe in probes()]
    a, b, c, e = (scale * axes[i][j] for i, scale in enumerate((width, height)) for j in (0, 1))
    squares, product = a * a + b * b + c * c + e * e, abs(a * e - b * c)
    major_squared = (squares + root(squares**2 - 4 * product**2)) / 2
    shape = inverse(along), inverse(along), inverse(across)
    return Figures(
        areas=areas,
        tapers=[central(0, *shape), -central(1, *shape)],
        separation=m,
        fill=sum(areas) / (2 * root(det)),
        roundness=product / major_squared,
        direction=(along[0] * width, -along[1] * height),
        bar=levels[:9],
        face=levels[9:17],
        housing=levels[17:25],
        core=levels[25:27],
        ends=levels[27:],
    )
