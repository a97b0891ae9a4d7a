"""GAT-1 to GAT-6, pixel by pixel, in fractions."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

# How many pixels have each probability, or each triple of probabilities.
Histogram = Counter[Fraction]
Triples = dict[tuple[Fraction, ...], int]


class Gate(NamedTuple):
    confidence: Fraction
    agreement: Fraction
    chosen: int | None
    breaches: set[str]


def mean(weighted: Sequence[tuple[Fraction, int]]) -> Fraction:
    count = sum(n for _, n in weighted)
    return sum((value * n for value, n in weighted), Fraction(0)) / count if count else Fraction(0)


def score(probabilities: Histogram, theta: Fraction) -> Fraction:
    track = [((p - theta) / (1 - theta), n) for p, n in probabilities.items() if p > theta]
    background = [((theta - p) / theta, n) for p, n in probabilities.items() if p <= theta]
    return (mean(track) + mean(background)) / 2


def majority(triple: Sequence[Fraction], theta: Fraction) -> Fraction:
    votes = [p for p in triple if p > theta]
    winners = votes if len(votes) >= 2 else [p for p in triple if p <= theta]
    return sum(winners, Fraction(0)) / len(winners)


def iou(triples: Triples, i: int, j: int, theta: Fraction) -> Fraction:
    both = sum(n for p, n in triples.items() if p[i] > theta and p[j] > theta)
    either = sum(n for p, n in triples.items() if p[i] > theta or p[j] > theta)
    return Fraction(both, either) if either else Fraction(0)


def gate(maps: Sequence[bytes], theta: Fraction, gamma: Fraction, voting: str) -> Gate:
    triples: Triples = {
        tuple(Fraction(value, 255) for value in values): n
        for values, n in Counter(zip(*maps, strict=True)).items()
    }
    versions: list[Histogram] = [Counter(), Counter(), Counter()]
    fused: Histogram = Counter()
    for triple, n in triples.items():
        fused[majority(triple, theta)] += n
        for version, p in zip(versions, triple, strict=True):
            version[p] += n
    chosen = None
    if voting == "mcv":
        scores = [score(version, theta) for version in versions]
        chosen = scores.index(max(scores))
        fused = versions[chosen]

    pairs = list(combinations(range(3), 2))
    agreement = sum((iou(triples, i, j, theta) for i, j in pairs), Fraction(0)) / 3
    confidence = score(fused, theta) * agreement
    holds = {
        "GAT-4": confidence >= gamma,
        "GAT-5": any(p > theta for p in fused) and any(p <= theta for p in fused),
        "GAT-6": all(maps[i] != maps[j] for i, j in pairs),
    }
    return Gate(confidence, agreement, chosen, {name for name, held in holds.items() if not held})
