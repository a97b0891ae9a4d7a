"""An evaluation as the paper's Tables 1 and 2, and as a plot."""

from pathlib import Path

from matplotlib.figure import Figure

from controller.training.signs.analysis.evaluate import Evaluation, Experiment

COLUMNS = ("Detected", "TP", "FP", "Repeats", "TP kept", "Precision", "Recall", "F1")
PUBLISHED = (
    "The paper's YOLOv8n: 4,597 FP and recall 0.58 alone; 2 FP, 85% of TP kept and recall 0.50 "
    "with\nits monitor. Its data differ from these and are not public, so compare with care."
)


def tables(evaluation: Evaluation) -> str:
    parts = [f"{evaluation.signs} signs in {evaluation.pictures} pictures"]
    parts += [_table(title, each) for title, each in _experiments(evaluation).items()]
    parts.append(f"A repeat is a second box on a true sign, with the right label.\n{PUBLISHED}")
    return "\n\n".join(parts)


def plot(evaluation: Evaluation, path: Path) -> None:
    experiments = _experiments(evaluation)
    figure = Figure((5.5 * len(experiments), 4.5), dpi=130, layout="constrained")
    panels = figure.subplots(1, len(experiments), sharey=True, squeeze=False)[0]
    for axes, (title, experiment) in zip(panels, experiments.items(), strict=True):
        for method, scores in experiment.checked.items():
            points = [(each.false_positives, each.recall or 0) for each in scores.values()]
            (line,) = axes.plot(*zip(*points, strict=True), ".-", label=method)
            axes.plot(
                *points[list(scores).index(0)], "o", ms=11, mfc="none", color=line.get_color()
            )
        alone = experiment.unchecked
        axes.plot(alone.false_positives, alone.recall or 0, "kx", label="no monitor")
        axes.set_xscale("symlog", linthresh=1, linscale=0.5)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set(
            title=title,
            xlabel="False accepts",
            ylim=(0, 1.03),
            xlim=(-0.2, 2 * alone.false_positives + 2),
        )
        axes.grid(alpha=0.3)
    panels[0].set_ylabel(f"Recall, of {evaluation.signs:,} signs")
    panels[-1].legend(loc="lower right")
    figure.suptitle("As the tolerances vary; a ring marks each method's own")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)


def _experiments(evaluation: Evaluation) -> dict[str, Experiment]:
    titled = {f"Threshold {evaluation.usual.threshold:.3g}": evaluation.usual}
    if lowered := evaluation.lowered:
        titled[f"Threshold lowered to {lowered.threshold:.3g}"] = lowered
    return titled


def _table(title: str, experiment: Experiment) -> str:
    alone = experiment.unchecked
    scores = {"no monitor": alone} | {name: each[0] for name, each in experiment.checked.items()}
    rows: list[tuple[str, ...]] = [(title, *COLUMNS)]
    for name, each in scores.items():
        counts = each.detected, each.true_positives, each.false_positives, each.repeats
        kept = f"{each.true_positives / alone.true_positives:.1%}" if alone.true_positives else "-"
        rates = (
            "-" if rate is None else f"{rate:.3f}"
            for rate in (each.precision, each.recall, each.f1)
        )
        rows.append((name, *map(str, counts), kept, *rates))
    return "\n".join(
        f"{name:30}" + "".join(f"{cell:>10}" for cell in cells) for name, *cells in rows
    )
