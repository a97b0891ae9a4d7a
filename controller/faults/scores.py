"""The paper's classification report, with intervals that allow for near-duplicates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support, roc_auc_score

from controller.faults.dataset import Flags, Indices
from controller.faults.findings import Predictions

Scores = dict[str, Any]
RESAMPLES = 2000
MEASURES = ("precision", "recall", "f1")


def share(hits: NDArray[Any], trials: NDArray[Any], groups: Indices) -> Scores | None:
    """sum(hits) / sum(trials), with a 95% interval from resampling whole groups.

    It is never narrower than Wilson's, since resampling sees no doubt where nothing went wrong.
    """
    if not trials.any():
        return None
    numbers = np.unique(groups, return_inverse=True)[1]
    totals = np.stack([np.bincount(numbers, hits), np.bincount(numbers, trials)])
    draw = np.random.default_rng(0).integers
    size = totals.shape[1]
    sums = np.array([totals.take(draw(size, size=size), 1).sum(1) for _ in range(RESAMPLES)])
    sums = sums[sums[:, 1] > 0]
    low, high = np.quantile(sums[:, 0] / sums[:, 1], [0.025, 0.975])
    wilson = binomtest(int(hits.sum()), int(trials.sum())).proportion_ci(method="wilson")
    return {
        "value": float(hits.sum() / trials.sum()),
        "low": float(min(low, wilson.low)),
        "high": float(max(high, wilson.high)),
    }


def classification_report(truth: Flags, predictions: Predictions, groups: Indices) -> Scores:
    said = predictions.defective
    right = said == truth
    report: Scores = {
        "pictures": len(truth),
        "groups": len(set(groups)),
        "accuracy": share(right, np.ones_like(right), groups),
        "roc_auc": float(roc_auc_score(truth, predictions.probability)),
        "confusion": confusion_matrix(truth, said, labels=[True, False]).tolist(),
    }
    for name, kind in ("defective", True), ("sound", False):
        hits, claimed, present = right & (truth == kind), said == kind, truth == kind
        report[name] = {
            "precision": share(hits, claimed, groups),
            "recall": share(hits, present, groups),
            "f1": share(2 * hits, claimed.astype(int) + present, groups),
            "support": int(present.sum()),
        }
    for average in "macro", "weighted":
        values = precision_recall_fscore_support(truth, said, average=average, zero_division=0)
        report[average] = dict(zip(MEASURES, map(float, values[:3]), strict=True))
    return report


def unsure_report(truth: Flags, findings: NDArray[np.str_], groups: Indices) -> Scores:
    """What is gained by leaving the unsure pictures to a person."""
    decided = findings != "unsure"
    return {
        "coverage": share(decided, np.ones_like(decided), groups),
        "error": share(decided & ((findings == "defective") != truth), decided, groups),
        "defects_called_sound": share(truth & (findings == "sound"), truth, groups),
    }


def percent(measured: Scores | None) -> str:
    if measured is None:
        return "no cases"
    return f"{measured['value']:.1%} ({100 * measured['low']:.0f} to {100 * measured['high']:.0f})"


def unsure_sentence(unsure: Scores) -> str:
    return (
        f"{percent(unsure['coverage'])} are decided, and the rest unsure. "
        f"Wrong among the decided: {percent(unsure['error'])}. "
        f"Defects called sound: {percent(unsure['defects_called_sound'])}."
    )
