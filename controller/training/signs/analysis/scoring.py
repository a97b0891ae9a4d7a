"""Which detections are right, and the counts and rates of the paper's Tables 1 and 2."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum

from msgspec import Struct

from controller.datasets.yolo.boxes import Truth
from controller.signs.detector import Detection

LEAST_IOU = 0.5


class Outcome(Enum):
    TRUE = "true"
    FALSE = "false"
    # A second box on a sign, with the right label. No check of its pixels could refuse it.
    REPEAT = "repeat"


class Score(Struct, frozen=True):
    """A rate is None where it would be 0/0."""

    detected: int
    true_positives: int
    false_positives: int
    repeats: int
    precision: float | None
    recall: float | None
    f1: float | None


def match(detections: Sequence[Detection], truth: Truth) -> list[Outcome]:
    """The detections come surest first, and each true sign goes to the first that covers it."""
    found: set[int] = set()
    outcomes = []
    for detection in detections:
        covered = [
            index
            for index, (label, box) in enumerate(truth)
            if label == detection.label and iou(box, detection.box) >= LEAST_IOU
        ]
        if free := [index for index in covered if index not in found]:
            found.add(free[0])
        outcomes.append(Outcome.TRUE if free else Outcome.REPEAT if covered else Outcome.FALSE)
    return outcomes


def score(outcomes: Iterable[Outcome], signs: int) -> Score:
    counts = Counter(outcomes)
    true, detected = counts[Outcome.TRUE], counts.total()
    return Score(
        detected,
        true,
        counts[Outcome.FALSE],
        counts[Outcome.REPEAT],
        precision=true / detected if detected else None,
        recall=true / signs if signs else None,
        f1=2 * true / (detected + signs) if detected + signs else None,
    )


def iou(first: Sequence[float], second: Sequence[float]) -> float:
    """Of two boxes given by centre and size."""
    shared = 1.0
    for axis in (0, 1):
        sizes = first[axis + 2], second[axis + 2]
        shared *= max(0, min(*sizes, sum(sizes) / 2 - abs(first[axis] - second[axis])))
    return shared / (first[2] * first[3] + second[2] * second[3] - shared)
