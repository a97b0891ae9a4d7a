"""Follows the corridor up the fused map (COR-1), and cuts it into stretches (COR-3)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.decide.corridor import Outline, View, below_horizon, horizon_distance_mm
from monitor.measure.mask import Fusion
from monitor.measure.pixels import Pixels

Integers = NDArray[np.int64]
CHUNK_PIXELS = 1 << 16


class Corridor(NamedTuple):
    map_width: int
    map_height: int
    first_row: int
    step: int
    runs: Integers  # three lines, with one entry for each visited row: row, left edge, width

    def outline(self) -> Outline:
        widths = self.runs[2].tolist()
        n = len(widths) // 4
        first, second, third, fourth = (sum(widths[k * n : (k + 1) * n]) for k in range(4))
        return Outline(
            len(widths) * self.step, sum(widths) * self.step, (first, second, third, fourth)
        )


def follow(maps: Sequence[Pixels], fusion: Fusion, most_rows: int) -> Corridor:
    height, width = maps[0].shape
    first, step = height - 1 - height // 64, -(-height // most_rows)
    edges = np.array(_edges([each[first::-step] for each in maps], width, fusion))
    lefts, rights = edges[::2], edges[1::2]
    rows = first - step * np.arange(len(lefts))
    return Corridor(width, height, first, step, np.array([rows, lefts, rights - lefts]))


def _edges(maps: Sequence[Pixels], width: int, fusion: Fusion) -> list[int]:
    """Each run's first column, and the column after its last."""
    rows = CHUNK_PIXELS // width
    edges: list[int] = []
    for top in range(0, len(maps[0]), rows):
        # Searching bytes is as quick on noise as on a clean map; tracing contours is not.
        chunk = fusion.mask([each[top : top + rows] for each in maps]).tobytes()
        if top == 0:
            longest = max(chunk[:width].strip(b"\0").split(b"\0"))
            left = chunk.find(longest)
            right = left + len(longest)
        for start in range(0, len(chunk), width):
            row = chunk[start : start + width]
            middle = (left + right) // 2
            seed = row.find(1, middle, right + 1)
            if seed < 0:
                seed = row.rfind(1, max(left - 1, 0), middle)
            if seed < 0:
                return edges
            left, right = row.rfind(0, 0, seed) + 1, row.find(0, seed)
            if right < 0:
                right = width
            edges += left, right
    return edges


def cuts(corridor: Corridor, view: View, max_range_mm: int) -> list[int]:
    """The number of visited rows before each stretch, and after the last."""
    counts = [0]
    visited = corridor.runs.shape[1]
    first = below_horizon(corridor.first_row, view) + view.tolerance
    distance = horizon_distance_mm(corridor.first_row, view)
    while (distance := distance + max(2000, distance * 9 // 100)) <= max_range_mm:
        # Rows are no farther than the cut while y + t is at least R / distance.
        spare = first * distance - view.row_mm * 1000
        count = spare // (1000 * corridor.step * distance) + 1
        if counts[-1] < count <= visited:
            counts.append(count)
    return counts
