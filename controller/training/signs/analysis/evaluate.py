"""The paper's experiment: a detector's claims on labelled pictures, before and after a check."""

import copy
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
from msgspec import Struct

from controller.common.images import read_image
from controller.common.progress import progress
from controller.common.workers import map_in_order
from controller.datasets.yolo.boxes import Truth
from controller.datasets.yolo.dataset import DataSet
from controller.signs.detector import Detection, Detector
from controller.training.signs.analysis.checks import Check
from controller.training.signs.analysis.scoring import Outcome, Score, match, score

Checks = dict[str, dict[float, Check]]
Picture = tuple[Path, list[tuple[Detection, Outcome]]]
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Experiment(Struct, frozen=True):
    threshold: float
    unchecked: Score
    checked: dict[str, dict[float, Score]]  # by method and slack


class Evaluation(Struct, frozen=True):
    pictures: int
    signs: int
    usual: Experiment
    lowered: Experiment | None
    version: int = 1


class Claim(NamedTuple):
    confidence: float
    outcome: Outcome
    passed: set[tuple[str, float]]  # methods and slacks


def evaluate(
    data: DataSet, split: str, detector: Detector, checks: Checks, false_positives: int
) -> Evaluation:
    truths = {path: data.truth(path) for path in data.pictures(split)}
    signs = sum(map(len, truths.values()))
    cv2.setNumThreads(1)  # the cores take a picture each
    found, lowest = _detect(truths, copy.copy(detector), false_positives)
    checked = _each(lambda picture: _check(picture, lowest, checks), found, "checking")
    claims = [claim for picture in checked for claim in picture]
    return Evaluation(
        len(truths),
        signs,
        _experiment(claims, detector.threshold, checks, signs),
        _experiment(claims, lowest, checks, signs) if false_positives else None,
    )


def _detect(
    truths: dict[Path, Truth], detector: Detector, false_positives: int
) -> tuple[list[Picture], float]:
    """Also gives the highest threshold, the detector's at most, that makes so many false ones."""

    def detect(path: Path) -> Picture:
        detections = detector.detect(read_image(path))
        return path, list(zip(detections, match(detections, truths[path]), strict=True))

    # The threshold rises as false positives come in, which keeps time and memory down.
    usual, found = detector.threshold, []
    worst: list[float] = []
    detector.threshold = lowest = 0 if false_positives else usual
    for path, matched in _each(detect, list(truths), "detecting"):
        found.append((path, matched))
        worst += [each.score for each, outcome in matched if outcome is Outcome.FALSE]
        worst = sorted(worst, reverse=True)[:false_positives]
        if 0 < false_positives == len(worst):
            lowest = min(usual, worst[-1])
            detector.threshold = min(usual, lowest * 0.999)  # so that ties stay in
    return found, lowest


def _each(work: Callable[[_Item], _Result], items: Sequence[_Item], step: str) -> Iterable[_Result]:
    return progress(map_in_order(work, items), step, unit="picture", total=len(items))


def _check(picture: Picture, threshold: float, checks: Checks) -> list[Claim]:
    path, matched = picture
    kept = [(each, outcome) for each, outcome in matched if each.score >= threshold]
    frame, detections = read_image(path), [each for each, _ in kept]
    claims = [Claim(each.score, outcome, set()) for each, outcome in kept]
    for method, by_slack in checks.items():
        for slack, check in by_slack.items():
            for claim, accepted in zip(claims, check(frame, detections), strict=True):
                if accepted:
                    claim.passed.add((method, slack))
    return claims


def _experiment(claims: list[Claim], threshold: float, checks: Checks, signs: int) -> Experiment:
    made = [claim for claim in claims if claim.confidence >= threshold]
    checked = {
        method: {
            slack: score((each.outcome for each in made if (method, slack) in each.passed), signs)
            for slack in by_slack
        }
        for method, by_slack in checks.items()
    }
    return Experiment(threshold, score((each.outcome for each in made), signs), checked)
