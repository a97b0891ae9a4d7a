"""The N-version gate, exactly, from integer tallies (GAT-1 to GAT-6). Ratios stay unreduced."""

from typing import NamedTuple

from monitor.decide.codes import Code
from monitor.decide.conditions import ONE, Condition, Ratio

# Sums are in sixths of a map's value, so that a mean of two or of three maps is an integer.
SIXTHS = 6
CERTAIN = 255 * SIXTHS  # a map's greatest value, which stands for a probability of 1

Voters = tuple[int, int, int]  # versions, by their numbers


class Split(NamedTuple):
    """One map's pixels on either side of θ, and the sums of their values."""

    track_pixels: int
    track_sum: int
    background_pixels: int
    background_sum: int


class Tallies(NamedTuple):
    versions: tuple[Split, Split, Split]
    majority: Split
    overlaps: tuple[int, int, int]  # track pixels shared by versions 0 and 1, 0 and 2, 1 and 2
    identical_pairs: int


def highest_background(theta: int) -> int:
    """The greatest value of a map that is no vote for track."""
    return 255 * theta // ONE


def add(a: Ratio, b: Ratio) -> Ratio:
    return a[0] * b[1] + b[0] * a[1], a[1] * b[1]


def mean_margin(margin: int, pixels: int, span: int) -> Ratio:
    """An empty class has no margin, and so scores 0."""
    return margin, max(pixels, 1) * span * CERTAIN


def score(split: Split, theta: int) -> Ratio:
    above = split.track_sum * ONE - split.track_pixels * CERTAIN * theta
    below = split.background_pixels * CERTAIN * theta - split.background_sum * ONE
    total, denominator = add(
        mean_margin(above, split.track_pixels, ONE - theta),
        mean_margin(below, split.background_pixels, theta),
    )
    return total, 2 * denominator


def most_confident(scores: tuple[Ratio, Ratio, Ratio]) -> int:
    best = 0
    for version in (1, 2):
        if scores[version][0] * scores[best][1] > scores[best][0] * scores[version][1]:
            best = version
    return best


def fuse(tallies: Tallies, scores: tuple[Ratio, Ratio, Ratio], mcv: bool) -> tuple[Split, Voters]:
    """The fused map's tallies, and the versions whose majority it is."""
    if not mcv:
        return tallies.majority, (0, 1, 2)
    chosen = most_confident(scores)
    return tallies.versions[chosen], (chosen, chosen, chosen)


def iou(overlap: int, pixels_a: int, pixels_b: int) -> Ratio:
    return overlap, max(pixels_a + pixels_b - overlap, 1)


def agreement(tallies: Tallies) -> Ratio:
    a, b, c = (version.track_pixels for version in tallies.versions)
    ab, ac, bc = tallies.overlaps
    total, denominator = add(add(iou(ab, a, b), iou(ac, a, c)), iou(bc, b, c))
    return total, 3 * denominator


def confidence(fused_score: Ratio, agreed: Ratio) -> Ratio:
    return fused_score[0] * agreed[0], fused_score[1] * agreed[1]


def gate_conditions(fused: Split, confident: Ratio, identical_pairs: int) -> list[Condition]:
    return [
        (Code.TRACK_CONFIDENCE, *confident),
        (Code.TRACK_EMPTY, fused.track_pixels, 1),
        (Code.TRACK_FULL, fused.background_pixels, 1),
        (Code.TRACK_IDENTICAL_MAPS, identical_pairs, 1),
    ]
