"""Three maps to the integer tallies of the gate (GAT-1 to GAT-3, GAT-6).

The maps are read once, in strips that stay in the cache. Outside the columns that hold a strip's
votes, all three maps say background, so their plain sums are all that is needed there.
"""

from collections.abc import Sequence
from itertools import combinations
from operator import add

import cv2
import numpy as np
from cv2.typing import MatLike

from monitor.decide.gate import Split, Tallies
from monitor.measure.pixels import Pixels

# Small enough that no sum over a strip overflows 32 bits.
STRIP_PIXELS = 1 << 18


def tally(maps: Sequence[Pixels], highest_background: int) -> Tallies:
    height, width = maps[0].shape
    rows = min(STRIP_PIXELS // width, height)
    # One block for all intermediate results: many small ones would cost a page fault each 4 KiB.
    scratch = np.empty((7, rows * width), np.uint8)
    totals, sums = [0] * 3, [0] * 14
    for top in range(0, height, rows):
        a, b, c = [each[top : top + rows] for each in maps]
        totals = [totals[0] + _sum(a), totals[1] + _sum(b), totals[2] + _sum(c)]
        highest = np.maximum(a, b, out=scratch[0, : a.size].reshape(a.shape))
        np.maximum(highest, c, out=highest)
        voted = (highest.max(axis=0) > highest_background).nonzero()[0]
        if voted.size:
            box = np.s_[:, voted[0] : voted[-1] + 1]
            parts = a[box], b[box], c[box]
            sums = [*map(add, sums, _sum_box(parts, highest[box], highest_background, scratch[1:]))]
    pixels, values, (ab, ac, bc) = sums[:3], sums[3:6], sums[6:9]
    at_any_vote, at_one_vote, at_three_votes, lone_voters, unanimous = sums[9:]

    size = height * width
    first, second, third = (
        Split(pixels[i], 6 * values[i], size - pixels[i], 6 * (totals[i] - values[i]))
        for i in range(3)
    )
    # In sixths, a mean of three maps counts each twice, and a mean of two each three times.
    track_sum = 2 * at_three_votes + 3 * (sum(values) - at_three_votes - lone_voters)
    background_sum = 2 * (sum(totals) - at_any_vote) + 3 * (at_one_vote - lone_voters)
    track_pixels = ab + ac + bc - 2 * unanimous
    majority = Split(track_pixels, track_sum, size - track_pixels, background_sum)
    identical_pairs = sum(
        totals[i] == totals[j] and cv2.norm(maps[i], maps[j], cv2.NORM_INF) == 0
        for i, j in combinations(range(3), 2)
    )
    return Tallies((first, second, third), majority, (ab, ac, bc), identical_pairs)


def _sum_box(
    parts: Sequence[Pixels], highest: Pixels, highest_background: int, scratch: Pixels
) -> list[int]:
    """The 14 sums that `tally` names."""
    *said, votes, one, three = scratch[:, : highest.size].reshape(6, *highest.shape)
    for version, part in enumerate(parts):
        cv2.threshold(part, highest_background, 1, cv2.THRESH_BINARY, said[version])
    np.add(said[0], said[1], out=votes)
    votes += said[2]
    np.equal(votes, 1, out=one.view(bool))
    np.equal(votes, 3, out=three.view(bool))
    return [
        *map(_sum, said),
        *map(_sum, parts, said),
        *(_sum(mask, other) for mask, other in combinations(said, 2)),
        *(sum(_sum(part, mask) for part in parts) for mask in (votes, one, three)),
        _sum(highest, one),
        _sum(three),
    ]


def _sum(values: MatLike, where: MatLike | None = None) -> int:
    return int(cv2.norm(values, cv2.NORM_L1, where))
