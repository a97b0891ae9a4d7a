"""Follows the corridor up the fused map (COR-1), and cuts it into stretches (COR-3)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.decide.corridor import Outline, View, below_horizon, horizon_distance_mm
from monitor.measure.mask import Fusion
from monitor.measure.pixels import Pixels

Integers = NDArray[np.int64]
CHUNK_PIXELS = 1 << 16


class Corridor(NamedTuple):
    """One run for each visited row, from the bottom up."""

    first_row: int
    step: int
    rows: Integers
    lefts: Integers
    widths: Integers

    def outline(self) -> Outline:
        quarters = self.widths[: len(self.rows) // 4 * 4].reshape(4, -1).sum(axis=1).tolist()
        area = int(self.widths.sum()) * self.step
        return Outline(len(self.rows) * self.step, area, tuple(quarters))


def follow(maps: Sequence[Pixels], fusion: Fusion, most_rows: int) -> Corridor:
    height = len(maps[0])
    first, step = height - 1 - height // 64, -(-height // most_rows)
    runs = list(_runs([each[first::-step] for each in maps], fusion))
    lefts, rights = np.array(runs, np.int64).reshape(-1, 2).T
    return Corridor(first, step, first - step * np.arange(len(runs)), lefts, rights - lefts)


def _runs(maps: Sequence[Pixels], fusion: Fusion) -> Iterator[tuple[int, int]]:
    height, width = maps[0].shape
    rows = CHUNK_PIXELS // width
    left = right = 0
    for top in range(0, height, rows):
        # Searching bytes is as quick on noise as on a clean map; tracing contours is not.
        chunk = fusion.mask([each[top : top + rows] for each in maps]).tobytes()
        if top == 0:
            longest = max(chunk[:width].split(b"\0"))
            left = chunk.find(longest)
            right = left + len(longest)
            if not longest:
                return
        for start in range(0, len(chunk), width):
            row = chunk[start : start + width]
            middle = (left + right) // 2
            seed = row.find(1, middle, right + 1)
            if seed < 0:
                seed = row.rfind(1, max(left - 1, 0), middle)
            if seed < 0:
                return
            left, right = row.rfind(0, 0, seed) + 1, row.find(0, seed)
            if right < 0:
                right = width
            yield left, right


def cuts(corridor: Corridor, view: View, max_range_mm: int) -> list[int]:
    """The number of visited rows before each stretch, and after the last."""
    counts = [0]
    first = corridor.first_row
    distance = horizon_distance_mm(first, view)
    while distance < max_range_mm:
        distance += max(2000, distance * 9 // 100)
        # Rows are no farther than the cut while y + t is at least R / distance.
        spare = (below_horizon(first, view) + view.tolerance) * distance - view.row_mm * 1000
        count = spare // (1000 * corridor.step * distance) + 1
        if counts[-1] < count <= len(corridor.rows):
            counts.append(count)
    return counts
