"""SGT-2 to SGT-6, on a picture's octaves."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction as Q
from itertools import pairwise, product
from statistics import median
from typing import Any

from spec.reference.numbers import at_most, exact, ratio
from spec.reference.zone import Geometry

Picture = Sequence[Sequence[int]]
GROUND = Q(4, 10)


def between(start: Q | float, end: Q | float, size: int) -> range:
    first = min(max(int(start), 0), size - 1)
    return range(first, min(max(int(end), first + 1), size))


def window(picture: Picture, g: Geometry, z: Q, low: Q, high: Q, octave: int = 0) -> Picture:
    top, bottom = ((g.horizon + (g.c - h) * g.f / z) / 2**octave for h in (high, low))
    left, right = ((g.column + k * Q(3, 2) * g.width * g.f / z) / 2**octave for k in (-1, 1))
    columns = between(left, right, len(picture[0]))
    return [[picture[y][x] for x in columns] for y in between(top, bottom, len(picture))]


def contrast(picture: Picture) -> int:
    return max(map(max, picture)) - min(map(min, picture))


def scene_contrast(picture: Picture, g: Geometry) -> int:
    return contrast(window(picture, g, g.full_sight, -GROUND, g.height))


def tiles(picture: Picture) -> list[list[int]]:
    height, width = len(picture), len(picture[0])
    return [
        [
            picture[(16 * row + y) * height // 48][(16 * column + x) * width // 64]
            for y, x in product(range(16), repeat=2)
        ]
        for row, column in product(range(3), range(4))
    ]


def rise_and_slope(lines: Picture) -> tuple[int, int]:
    if not lines or len(lines[0]) <= 16:
        return 0, 0
    rise, slope = (
        sorted(max(abs(a - b) for a, b in zip(line, line[n:], strict=False)) for line in lines)[
            -16:
        ]
        for n in (16, 2)
    )
    return rise[0], slope[0]


def edge_width(lines: Picture) -> Q | None:
    rise, slope = rise_and_slope(lines)
    return ratio(2 * rise, slope)


def widths_of_parts(picture: Picture) -> Iterator[Q]:
    for lines in picture, list(zip(*picture, strict=True)):
        size, longer = divmod(len(lines), 4)
        for start, end in pairwise(k * size + min(k, longer) for k in range(5)):
            rise, slope = rise_and_slope(lines[start:end])
            if slope > 0 and rise >= Q(contrast(picture), 4):
                yield Q(2 * rise, slope)


def despeckled(picture: Picture) -> Picture:
    rows = [[row[0], *row, row[-1]] for row in (picture[0], *picture, picture[-1])]
    return [
        [int(median(a[x : x + 3] + b[x : x + 3] + c[x : x + 3])) for x in range(len(picture[0]))]
        for a, b, c in zip(rows, rows[1:], rows[2:], strict=False)
    ]


def is_blanked(picture: Picture, g: Geometry, min_light: int) -> bool:
    windows = [tiles(window(picture, g, g.full_sight / k, Q(0), g.height)) for k in (1, 2, 4)]
    dark = any(max(tile) < min_light for each in windows for tile in each)
    flat = any(
        min(tile) == max(tile) and not (number < 8 and min(tile) >= 235)
        for each in windows
        for number, tile in enumerate(each)
    )
    skyline = [picture[y] for y in between(g.horizon - g.t, g.horizon, len(picture))]
    grain = Q(sum(a != b for tile in tiles(picture) for a, b in pairwise(tile)), 12 * 256)
    return dark or (grain >= Q(1, 8) and (flat or contrast(skyline) == 0))


def is_uneven(octaves: Sequence[Picture], g: Geometry, table: Mapping[str, Any]) -> bool:
    coarse, k = octaves[2], scene_contrast(octaves[0], g)
    near = tiles(window(coarse, g, g.full_sight / 2, Q(0), g.height, octave=2))
    rows, columns = [near[n : n + 4] for n in (0, 4, 8)], [near[n::4] for n in range(4)]
    skyline = [coarse[y] for y in between((g.horizon - g.t) / 4, g.horizon / 4, len(coarse))]
    texture = Q(sum(abs(a - b) > 4 for tile in tiles(coarse) for a, b in pairwise(tile)), 12 * 256)
    shaded = any(max(map(max, row)) < exact(table["min_row"]) * k for row in rows)
    covered = any(contrast(column) < exact(table["min_column"]) * k for column in columns)
    bare = contrast(skyline) < exact(table["min_skyline"]) * k
    return k == 0 or shaded or (texture >= Q(8, 100) and (covered or bare))


def sight(octaves: Sequence[Picture], g: Geometry, table: Mapping[str, Any]) -> Q:
    if is_blanked(octaves[0], g, table["min_light"]) or is_uneven(octaves, g, table):
        return Q(0)
    z = clear_distance(octaves, g, table)
    return z if z > 0 and g.horizon - g.t + (g.c - g.height) * g.f / z >= 0 else Q(0)


def clear_distance(octaves: Sequence[Picture], g: Geometry, table: Mapping[str, Any]) -> Q:
    ahead = window(octaves[0], g, g.full_sight, -GROUND, g.height)
    widths = [
        (width := edge_width(lines)) and share * width
        for each, share in ((ahead, 1), (despeckled(ahead), Q(4, 5)))
        for lines in (each, list(zip(*each, strict=True)))
    ]
    widths += [Q(3, 4) * width for width in widths_of_parts(ahead)]
    for k in range(1, 11):
        ground = window(octaves[1], g, g.full_sight * k / 10, -GROUND, GROUND, octave=1)
        widest = exact(table["max_blur"]) * min(max(10 * g.p // k, 32), 64)
        sharp = all(at_most(width, float(widest)) for width in widths)
        if not (sharp and contrast(ground) >= table["min_contrast"]):
            return g.full_sight * (k - 1) / 10
    return g.full_sight
