"""Three maps to the integer tallies of the gate (GAT-1 to GAT-3, GAT-6).

The maps are read once, in strips that stay in the cache. Outside the columns that hold a strip's
votes, all three maps say background, so their plain sums are all that is needed there.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from monitor.decide.gate import SIXTHS, Split, Tallies
from monitor.measure.pixels import Pixels

# Small enough that no sum over a strip overflows 32 bits.
STRIP_PIXELS = 1 << 18
# Each map's votes, their count, and where that count is one and three.
BOX_PLANES = 6
# In sixths, a mean of three maps counts each twice, and a mean of two each three times.
ONE_OF_THREE, ONE_OF_TWO = SIXTHS // 3, SIXTHS // 2


class Sums(NamedTuple):
    """Over some pixels, of the maps a, b and c."""

    votes_a: int = 0
    votes_b: int = 0
    votes_c: int = 0
    votes_ab: int = 0
    votes_ac: int = 0
    votes_bc: int = 0
    votes_abc: int = 0
    # Of one map's values where it votes.
    voting_a: int = 0
    voting_b: int = 0
    voting_c: int = 0
    lone_voters: int = 0  # of any map's, where it alone votes
    # Of all three maps' values.
    at_any_vote: int = 0
    at_one_vote: int = 0
    at_three_votes: int = 0


def tally(maps: Sequence[Pixels], highest_background: int) -> Tallies:
    height, width = maps[0].shape
    rows = min(STRIP_PIXELS // width, height)
    # One block for all intermediate results: many small ones would cost a page fault each 4 KiB.
    # Its first plane is for the highest of the three maps.
    scratch = np.empty((1 + BOX_PLANES, rows * width), np.uint8)
    totals, boxes = [0, 0, 0], [Sums()]
    for top in range(0, height, rows):
        a, b, c = [each[top : top + rows] for each in maps]
        totals = [totals[0] + _sum(a), totals[1] + _sum(b), totals[2] + _sum(c)]
        highest = np.maximum(a, b, out=scratch[0, : a.size].reshape(a.shape))
        np.maximum(highest, c, out=highest)
        voted = (highest.max(axis=0) > highest_background).nonzero()[0]
        if voted.size:
            box = np.s_[:, voted[0] : voted[-1] + 1]
            parts = a[box], b[box], c[box]
            boxes.append(_sum_box(parts, highest[box], highest_background, scratch[1:]))
    sums, size = Sums(*map(sum, zip(*boxes, strict=True))), height * width
    versions = (
        _version(sums.votes_a, sums.voting_a, size, totals[0]),
        _version(sums.votes_b, sums.voting_b, size, totals[1]),
        _version(sums.votes_c, sums.voting_c, size, totals[2]),
    )
    identical_pairs = sum(
        totals[i] == totals[j] and cv2.norm(maps[i], maps[j], cv2.NORM_INF) == 0
        for i, j in combinations(range(len(maps)), 2)
    )
    overlaps = sums.votes_ab, sums.votes_ac, sums.votes_bc
    return Tallies(versions, _majority(sums, size, sum(totals)), overlaps, identical_pairs)


def _version(votes: int, voting: int, size: int, total: int) -> Split:
    return Split(
        track_pixels=votes,
        track_sum=SIXTHS * voting,
        background_pixels=size - votes,
        background_sum=SIXTHS * (total - voting),
    )


def _majority(sums: Sums, size: int, total: int) -> Split:
    """A pixel's value is the mean of the maps on the winning side, which are three or two."""
    voting = sums.voting_a + sums.voting_b + sums.voting_c
    two_for_track = voting - sums.at_three_votes - sums.lone_voters
    two_for_background = sums.at_one_vote - sums.lone_voters
    at_no_vote = total - sums.at_any_vote
    # The three pairs count a unanimous pixel three times.
    track_pixels = sums.votes_ab + sums.votes_ac + sums.votes_bc - 2 * sums.votes_abc
    return Split(
        track_pixels=track_pixels,
        track_sum=ONE_OF_THREE * sums.at_three_votes + ONE_OF_TWO * two_for_track,
        background_pixels=size - track_pixels,
        background_sum=ONE_OF_THREE * at_no_vote + ONE_OF_TWO * two_for_background,
    )


def _sum_box(
    parts: Sequence[Pixels], highest: Pixels, highest_background: int, scratch: Pixels
) -> Sums:
    planes = scratch[:, : highest.size].reshape(BOX_PLANES, *highest.shape)
    says_a, says_b, says_c, count, one, three = planes
    a, b, c = parts
    for part, says in ((a, says_a), (b, says_b), (c, says_c)):
        cv2.threshold(part, highest_background, 1, cv2.THRESH_BINARY, says)
    np.add(says_a, says_b, out=count)
    count += says_c
    np.equal(count, 1, out=one.view(bool))
    np.equal(count, 3, out=three.view(bool))
    return Sums(
        votes_a=_sum(says_a),
        votes_b=_sum(says_b),
        votes_c=_sum(says_c),
        votes_ab=_sum(says_a, says_b),
        votes_ac=_sum(says_a, says_c),
        votes_bc=_sum(says_b, says_c),
        votes_abc=_sum(three),
        voting_a=_sum(a, says_a),
        voting_b=_sum(b, says_b),
        voting_c=_sum(c, says_c),
        lone_voters=_sum(highest, one),
        at_any_vote=_sum(a, count) + _sum(b, count) + _sum(c, count),
        at_one_vote=_sum(a, one) + _sum(b, one) + _sum(c, one),
        at_three_votes=_sum(a, three) + _sum(b, three) + _sum(c, three),
    )


def _sum(values: MatLike, where: MatLike | None = None) -> int:
    return int(cv2.norm(values, cv2.NORM_L1, where))
