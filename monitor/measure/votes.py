"""Three maps to the integer tallies of the gate (GAT-1 to GAT-3, GAT-6).

The maps are read once, in strips that stay in the cache. Outside the columns that hold a strip's
votes, all three maps say background, so their plain sums are all that is needed there.
"""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np
from cv2.typing import MatLike

from monitor.decide.gate import Split, Tallies
from monitor.measure.pixels import Pixels

# Small enough that no sum over a strip overflows 32 bits.
STRIP_PIXELS = 1 << 17


def tally(maps: Sequence[Pixels], highest_background: int) -> Tallies:
    height, width = maps[0].shape
    rows = min(STRIP_PIXELS // width, height)
    # One block for all intermediate results: many small ones would cost a page fault each 4 KiB.
    scratch = np.empty((7, rows * width), np.uint8)
    totals = [0, 0, 0]
    sums = [[[0, 0, 0]] * 5]
    for top in range(0, height, rows):
        a, b, c = strips = [each[top : top + rows] for each in maps]
        totals = [total + _sum(strip) for total, strip in zip(totals, strips, strict=True)]
        highest = np.maximum(a, b, out=scratch[0, : a.size].reshape(a.shape))
        np.maximum(highest, c, out=highest)
        voted = (highest.max(axis=0) > highest_background).nonzero()[0]
        if voted.size:
            boxes = [strip[:, voted[0] : voted[-1] + 1] for strip in (a, b, c, highest)]
            masks = scratch[1:, : boxes[0].size].reshape(6, *boxes[0].shape)
            sums.append(_sum_votes(boxes[:3], boxes[3], highest_background, masks))
    pixels, values, overlaps, by_votes, rest = np.sum(sums, axis=0, dtype=np.int64).tolist()

    size = height * width
    first, second, third = (
        Split(n, 6 * value, size - n, 6 * (total - value))
        for n, value, total in zip(pixels, values, totals, strict=True)
    )
    (of_voted, of_one, of_three), (lone_votes, with_one, with_three) = by_votes, rest
    # A mean of three maps counts each twice in sixths, and a mean of two maps each three times.
    track_sum = 2 * of_three + 3 * (sum(values) - of_three - lone_votes)
    background_sum = 2 * (sum(totals) - of_voted) + 3 * (of_one - lone_votes)
    track_pixels = (sum(pixels) - with_one - with_three) // 2
    majority = Split(track_pixels, track_sum, size - track_pixels, background_sum)
    identical_pairs = sum(
        totals[i] == totals[j] and cv2.norm(maps[i], maps[j], cv2.NORM_INF) == 0
        for i, j in combinations(range(3), 2)
    )
    return Tallies((first, second, third), majority, tuple(overlaps), identical_pairs)


def _sum_votes(
    boxes: Sequence[Pixels], highest: Pixels, highest_background: int, masks: Pixels
) -> list[list[int]]:
    *said, votes, one, three = masks
    for box, mask in zip(boxes, said, strict=True):
        cv2.threshold(box, highest_background, 1, cv2.THRESH_BINARY, mask)
    np.add(np.add(said[0], said[1], out=votes), said[2], out=votes)
    np.equal(votes, 1, out=one.view(bool))
    np.equal(votes, 3, out=three.view(bool))
    return [
        [_sum(mask) for mask in said],
        [_sum(box, mask) for box, mask in zip(boxes, said, strict=True)],
        [_sum(mask, other) for mask, other in combinations(said, 2)],
        [sum(_sum(box, mask) for box in boxes) for mask in (votes, one, three)],
        [_sum(highest, one), _sum(one), _sum(three)],
    ]


def _sum(values: MatLike, where: MatLike | None = None) -> int:
    return int(cv2.norm(values, cv2.NORM_L1, where))
