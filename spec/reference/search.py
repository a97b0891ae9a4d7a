"""FND-1 to FND-4, on rows of luma. Roots, and so sizes and likenesses, are floats."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction as Q
from functools import cache
from itertools import product
from statistics import StatisticsError, correlation, median
from typing import NamedTuple

from spec.reference.numbers import at_least, at_most, ratio, within
from spec.reference.sight import Picture, between
from spec.reference.sign_measure import Figures, exact_grid, figures
from spec.reference.zone import Geometry

ROUGH = list(product((-0.25, 0.25), (-0.25, 0.25), (3.3, 3.75, 4.25, 4.8), [1.25]))
FINE = list(product((-0.6, 0, 0.6), (-0.6, 0, 0.6), [7 + k / 3 for k in range(7)], (1, 1.6)))
Pose = tuple[float, float, float, float]  # x₀, y₀, r and b


class Place(NamedTuple):
    likeness: float
    x: float
    y: float
    radius: float


def octaves(luma: Picture) -> list[Picture]:
    """Where a side is odd, its last pixels are dropped."""
    if min(len(luma), len(luma[0])) < 20:
        return [luma]
    halved = [
        [
            (sum(upper[x : x + 2]) + sum(lower[x : x + 2]) + 2) // 4
            for x in range(0, len(upper) - 1, 2)
        ]
        for upper, lower in zip(luma[::2], luma[1::2], strict=False)
    ]
    return [luma, *octaves(halved)]


def repeated(picture: Picture) -> Callable[[int, int], int]:
    return lambda x, y: picture[min(max(y, 0), len(picture) - 1)][
        min(max(x, 0), len(picture[0]) - 1)
    ]


def shrunk(picture: Picture, by: float) -> Picture:
    pixel = repeated(picture)

    def sample(x: float, y: float) -> int:
        (left, u), (top, v) = divmod(x, 1), divmod(y, 1)
        corners = product(((0, 1 - u), (1, u)), ((0, 1 - v), (1, v)))
        return round(sum(a * b * pixel(int(left) + i, int(top) + j) for (i, a), (j, b) in corners))

    columns, rows = range(round(len(picture[0]) / by)), range(round(len(picture) / by))
    return [[sample((x + 0.5) * by - 0.5, (y + 0.5) * by - 0.5) for x in columns] for y in rows]


def levels(pyramid: Sequence[Picture], g: Geometry) -> Iterator[tuple[Picture, int, int, float]]:
    """Each level, its corner in the image, and the image's pixels in one of its own."""
    row, column = g.marks[-1]
    end = max(g.full_sight, g.near(row))
    margin = g.margin(end, g.near(row)) * g.f / end
    track = [column - margin, column + margin, *(x for _, x in g.marks)]
    for octave, by in product(range(1, len(pyramid)), (1, math.sqrt(2))):
        picture, step = pyramid[octave], 2**octave
        m, more = 14 * by / g.size, 6 * by
        top = (g.horizon - g.t) / step - max(g.height - g.c, Q(0)) * m - more
        bottom = (g.horizon + g.t) / step + g.c * m + more
        left = min(track) / step - (g.left + g.a) * m - more
        right = max(track) / step + (g.right + g.a) * m + more
        rows, columns = between(top, bottom, len(picture)), between(left, right, len(picture[0]))
        cut = [[picture[y][x] for x in columns] for y in rows]
        yield shrunk(cut, by) if by > 1 else cut, columns[0] * step, rows[0] * step, by * step


def on_black(level: Picture) -> Picture:
    border = [[0] * (len(level[0]) + 12)] * 6
    return border + [[0] * 6 + list(row) + [0] * 6 for row in level] + border


def points(level: Picture, least: int) -> Iterator[tuple[int, int]]:
    """Those that lie six pixels or more from the edge."""
    smooth = [
        [0, *((a + 2 * b + c + 2) // 4 for a, b, c in zip(r, r[1:], r[2:], strict=False))]
        for r in level
    ]
    for y, x in product(range(6, len(level) - 6), range(6, len(level[0]) - 6)):
        most = min(smooth[y - 2][x], smooth[y + 2][x]) - least
        if smooth[y][x] <= most and all(
            min(smooth[y + k * v][x] for k in (3, 4, 5)) <= most
            and min(level[y + 2 * v][x + k * u] for k in (3, 4)) <= most
            for u, v in product((-1, 1), repeat=2)
        ):
            yield x, y


@cache
def ideal_face(side: int, edge: float, pose: Pose) -> dict[tuple[int, int], int]:
    def ramp(d: float) -> float:
        return min(1, max(0, d / edge + 0.5))

    (x0, y0, r, b), face, rim = pose, {}, 1.15 if pose in ROUGH else 1.2
    for row, column in product(range(side), repeat=2):
        x, y = column - (side - 1) / 2 - x0, row - (side - 1) / 2 - y0
        if (rho := math.hypot(x / 0.96, y)) <= rim * r:
            face[row, column] = round(16 * ramp(r - rho) * (1 - b * ramp(0.235 * r - abs(y))))
    return face


def best_fit(patch: Picture, edge: float, poses: Sequence[Pose]) -> Place:
    def likeness(pose: Pose) -> float:
        face = ideal_face(len(patch), edge, pose)
        try:
            return correlation([patch[y][x] for y, x in face], list(face.values()))
        except StatisticsError:
            return 0

    return max((Place(likeness(pose), *pose[:3]) for pose in poses), key=lambda each: each.likeness)


def places(pyramid: Sequence[Picture], g: Geometry, scene_contrast: int) -> list[Place]:
    kept = []
    for level, left, top, scale in levels(pyramid, g):
        framed = on_black(level)
        for x, y in points(framed, max(3, scene_contrast // 24)):
            fit = best_fit([row[x - 5 : x + 6] for row in framed[y - 5 : y + 6]], 1.5, ROUGH)
            centre = left + scale * (x - 5.5 + fit.x), top + scale * (y - 5.5 + fit.y)
            kept += [Place(fit.likeness, *centre, scale * fit.radius)] * (fit.likeness >= 0.835)
    distinct: list[Place] = []
    for point in sorted(kept, reverse=True):
        if not any(
            all(abs(a - b) <= place.radius / 2 for a, b in zip(point[1:], place[1:], strict=True))
            for place in distinct
        ):
            distinct.append(point)
    return distinct


def square(picture: Picture, x: float, y: float, side: float) -> tuple[Picture, int, int]:
    size, pixel = round(side), repeated(picture)
    left, top = round(x - size / 2), round(y - size / 2)
    return [[pixel(left + i, top + j) for i in range(size)] for j in range(size)], left, top


def fine_fit(pyramid: Sequence[Picture], place: Place) -> tuple[Place, Figures | None]:
    octave = max(k for k in range(len(pyramid)) if k == 0 or place.radius >= 8 * 2**k)
    picture, step = pyramid[octave], 2**octave
    crop, left, top = square(picture, place.x / step, place.y / step, 3 * place.radius / step)
    scale = len(crop) / 24
    pixel, around = repeated(shrunk(crop, scale)), list(product((-1, 0, 1), repeat=2))
    patch = [
        [int(median(pixel(x + i, y + j) for i, j in around)) for x in range(24)] for y in range(24)
    ]
    fit = best_fit(patch, 2, FINE)
    x, y, radius = left + scale * (12 + fit.x), top + scale * (12 + fit.y), scale * fit.radius
    box = square(picture, x, y, 2.6 * radius)[0]
    quarter = len(box) // 4
    brightest = max(max(row[quarter:-quarter]) for row in box[quarter:-quarter])
    grid = exact_grid([[[min(level, brightest)] for level in row] for row in box])
    disc = figures([[round(level) for level in row] for row in grid], len(box), len(box))
    return Place(fit.likeness, step * x, step * y, step * radius), disc


def is_found(likeness: float, disc: Figures | None, scene_contrast: int) -> bool:
    if disc is None:
        return False
    face, housing = Q(sum(disc.face), 8), Q(sum(disc.housing), 8)
    along, across = map(abs, disc.direction)
    return (
        likeness >= 0.88
        and at_least(ratio((face - housing) / 4, scene_contrast), 0.12)
        and at_least(ratio(min(disc.areas), max(disc.areas)), 0.6)
        and all(within(taper, (0.12, 0.5)) for taper in disc.tapers)
        and at_least(disc.roundness, 0.77)
        and at_least(ratio(min(disc.face) - housing, face - housing), 0.5)
        and at_most(ratio(max(disc.housing) - housing, face - housing), 0.33)
        and at_most(ratio(across, along), math.tan(math.radians(14)))
    )


def found(pyramid: Sequence[Picture], g: Geometry, scene_contrast: int) -> list[Place]:
    fits = (fine_fit(pyramid, place) for place in places(pyramid, g, scene_contrast))
    return [fit for fit, disc in fits if is_found(fit.likeness, disc, scene_contrast)]
