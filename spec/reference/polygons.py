"""Contours of a set of cells, and exact means over a polygon."""

from collections.abc import Callable, Iterator
from fractions import Fraction

Cell = tuple[int, int]
Polygon = list[Cell]
# Clockwise from the west, with rows running down.
AROUND = [(-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1)]


def flood(start: Cell, within: set[Cell], steps: list[Cell]) -> set[Cell]:
    reached, frontier = {start}, [start]
    while frontier:
        x, y = frontier.pop()
        fresh = {(x + dx, y + dy) for dx, dy in steps} & within - reached
        reached |= fresh
        frontier += fresh
    return reached


def outer_contours(bright: set[Cell], side: int) -> Iterator[Polygon]:
    canvas = {(x, y) for x in range(-1, side + 1) for y in range(-1, side + 1)}
    solid = canvas - flood((-1, -1), canvas - bright, AROUND[::2])
    while solid:
        start = min(solid, key=lambda cell: cell[::-1])
        region = flood(start, solid, AROUND)
        solid -= region
        yield border(region, start)


def border(region: set[Cell], start: Cell) -> Polygon:
    """Moore's tracing, from the region's first cell in reading order."""
    moves: list[tuple[Cell, int]] = []
    cell, first = start, 0
    while len(region) > 1:
        for turn in range(first, first + 8):
            dx, dy = AROUND[turn % 8]
            if (cell[0] + dx, cell[1] + dy) in region:
                break
        if (cell, turn % 8) in moves:
            break
        moves.append((cell, turn % 8))
        cell, first = (cell[0] + dx, cell[1] + dy), turn + 6 - turn % 2
    return [cell for cell, _ in moves] or [start]


def triangles(polygon: Polygon) -> Iterator[tuple[Cell, Cell, Fraction]]:
    """The fan from the origin, with signed areas."""
    for p, q in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        yield p, q, Fraction(p[0] * q[1] - p[1] * q[0], 2)


def area(polygon: Polygon) -> Fraction:
    return abs(sum((size for _, _, size in triangles(polygon)), Fraction(0)))


def mean_over(polygon: Polygon, f: Callable[[Fraction, Fraction], Fraction]) -> Fraction:
    """Exact for polynomials up to degree 3: corners, mid-sides and centre weigh 3, 8 and 27."""
    rule = [(0, 0, 3), (6, 0, 3), (0, 6, 3), (3, 0, 8), (0, 3, 8), (3, 3, 8), (2, 2, 27)]
    total = signed_area = Fraction(0)
    for p, q, size in triangles(polygon):
        signed_area += size
        for s, t, weight in rule:
            x, y = Fraction(s * p[0] + t * q[0], 6), Fraction(s * p[1] + t * q[1], 6)
            total += size * weight * f(x, y) / 60
    return total / signed_area
