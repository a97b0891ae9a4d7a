"""A cross-validation as JSON, as text and as a page."""

from pathlib import Path

import msgspec
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import ConfusionMatrixDisplay, roc_curve

from controller.common.pages import figure_url, render
from controller.faults.dataset import DataSet
from controller.faults.findings import Caution, Predictions, held_out_findings
from controller.faults.recipes import Recipe
from controller.faults.scores import (
    MEASURES,
    Scores,
    classification_report,
    percent,
    unsure_report,
    unsure_sentence,
)
from controller.faults.training import Validation

VERSION = 1
ENOUGH = 10  # pictures of each class, for a part to get a report of its own
CLASSES = ("defective", "sound")


def evaluation(data: DataSet, recipe: Recipe, validation: Validation, caution: Caution) -> Scores:
    predictions, reports, too_few = validation.predictions, {}, {}
    findings = held_out_findings(validation.held_out(data), caution)
    for part in "all", "rail", "fastener":
        chosen = (data.parts == part) | (part == "all")
        truth, groups = data.defective[chosen], data.groups[chosen]
        counts = int(truth.sum()), int((~truth).sum())
        if part == "all" or min(counts) >= ENOUGH:
            of_part = Predictions(predictions.probability[chosen], predictions.familiar[chosen])
            reports[part] = classification_report(truth, of_part, groups)
            reports[part]["unsure"] = unsure_report(truth, findings[chosen], groups)
        elif any(counts):
            too_few[part] = dict(zip(CLASSES, counts, strict=True))
    return {
        "version": VERSION,
        "accuracy": reports["all"]["accuracy"]["value"],
        "recipe": msgspec.to_builtins(recipe),
        "caution": caution._asdict(),
        "reports": reports,
        "too_few": too_few,
        "curves": [[epoch._asdict() for epoch in curve] for curve in validation.curves],
        "left_out": data.left_out,
        "pictures": [
            {
                "file": name,
                "label": "defective" if data.defective[at] else "sound",
                "part": str(data.parts[at]),
                "group": int(data.groups[at]),
                "fold": int(validation.folds[at]),
                "probability": float(predictions.probability[at]),
                "finding": str(findings[at]),
            }
            for at, name in enumerate(data.names)
        ],
    }


def text(results: Scores) -> str:
    lines = [f"{len(results['curves'])} folds by group; 95% intervals in brackets"]
    for part, report in results["reports"].items():
        lines += [
            f"\n{part}: {report['pictures']} pictures in {report['groups']} groups; "
            f"accuracy {percent(report['accuracy'])}, ROC AUC {report['roc_auc']:.2f}",
            *(
                "{:<18}{:<20}{:<20}{:<20}{:<9}{:<16}{}".format(*row).rstrip()
                for row in _table(report)
            ),
            unsure_sentence(report["unsure"]),
        ]
    return "\n".join(lines + _too_few(results))


def page(results: Scores) -> str:
    sections = {
        part: (
            _table(report),
            unsure_sentence(report["unsure"]),
            figure_url(_figure(results, part)),
        )
        for part, report in results["reports"].items()
    }
    return render(
        Path(__file__).with_name("evaluation.html"),
        results=results,
        sections=sections,
        too_few=_too_few(results),
        curves=figure_url(_curves(results)),
        percent=percent,
    )


def _table(report: Scores) -> list[list[object]]:
    """The classification report, with the confusion matrix on its right."""
    rows: list[list[object]] = [["", *MEASURES, "support", "said defective", "said sound"]]
    for name, said in zip(CLASSES, report["confusion"], strict=True):
        scores = report[name]
        rows.append([name, *(percent(scores[each]) for each in MEASURES), scores["support"], *said])
    for name in "macro", "weighted":
        values = (f"{report[name][each]:.1%}" for each in MEASURES)
        rows.append([f"{name} average", *values, report["pictures"], "", ""])
    return rows


def _too_few(results: Scores) -> list[str]:
    return [
        f"{part}: too few for a report ({counts['defective']} defective and {counts['sound']} "
        f"sound; it takes {ENOUGH} of each)"
        for part, counts in results["too_few"].items()
    ]


def _figure(results: Scores, part: str) -> Figure:
    figure = Figure((11, 4), layout="constrained")
    matrix, roc = figure.subplots(1, 2)
    confusion = np.array(results["reports"][part]["confusion"])
    display = ConfusionMatrixDisplay(confusion, display_labels=CLASSES)
    display.plot(ax=matrix, cmap="Blues", colorbar=False, values_format="d")
    pictures = [each for each in results["pictures"] if part in ("all", each["part"])]
    false_alarms, found, _ = roc_curve(
        [each["label"] == "defective" for each in pictures], [x["probability"] for x in pictures]
    )
    roc.plot(false_alarms, found)
    roc.plot([0, 1], [0, 1], ":", color="grey")
    roc.set(xlabel="Sound pictures called defective", ylabel="Defects found", title="ROC")
    return figure


def _curves(results: Scores) -> Figure:
    figure = Figure((11, 4), layout="constrained")
    for axes, measure in zip(figure.subplots(1, 2), ("accuracy", "loss"), strict=True):
        for side in "training", "held_out":
            values = np.array(
                [[x[f"{side}_{measure}"] for x in fold] for fold in results["curves"]]
            )
            epochs = np.arange(1, values.shape[1] + 1)
            axes.plot(epochs, values.mean(0), marker=".", label=side.replace("_", " "))
            axes.fill_between(epochs, values.min(0), values.max(0), alpha=0.2)
        axes.set(xlabel="Epoch", ylabel=measure.capitalize())
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
    return figure
