"""An inspection as JSON, as CSV and as a page."""

import csv
import os
from functools import partial
from pathlib import Path
from urllib.parse import quote

import numpy as np

from controller.common.pages import jpeg_url, render
from controller.common.progress import progress
from controller.faults import explanations
from controller.faults.findings import Caution, HeldOut, find_limits, held_out_findings
from controller.faults.inspection import FINDINGS, Result
from controller.faults.model import Model
from controller.faults.network import as_input
from controller.faults.photographs import try_photograph
from controller.faults.scores import Scores, unsure_report, unsure_sentence

VERSION = 1
COLUMNS = ("file", "finding", "probability", "note")


def inspection(results: list[Result], held_out: list[HeldOut], caution: Caution) -> Scores:
    expected = None
    if held_out:
        truth, groups, *_ = map(np.array, zip(*held_out, strict=True))
        expected = unsure_report(truth, held_out_findings(held_out, caution), groups)
    return {
        "version": VERSION,
        "counts": {name: sum(each.finding == name for each in results) for name in FINDINGS},
        "limits": find_limits(held_out, caution)._asdict(),
        "cross_validation": expected,
        "pictures": [{column: getattr(each, column) for column in COLUMNS} for each in results],
    }


def text(summary: Scores) -> str:
    counts = ", ".join(f"{count} {name}" for name, count in summary["counts"].items())
    return f"{counts}\n{_expectation(summary)}"


def write_csv(results: list[Result], path: Path) -> None:
    """Names start with ./, so that no spreadsheet takes one for a formula, a number or a date."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(COLUMNS)
        for each in results:
            probability = "" if each.probability is None else round(each.probability, 4)
            writer.writerow([f"./{each.file}", each.finding, probability, each.note])


def page(
    summary: Scores, results: list[Result], model: Model, grad_cams: int, limes: int, output: Path
) -> str:
    worst = [each for each in results if each.probability is not None][: max(grad_cams, limes)]
    explained = [
        (each, _tiles(each.path, model, rank < grad_cams, rank < limes))
        for rank, each in enumerate(progress(worst, "Explaining", unit="picture"))
    ]
    return render(
        Path(__file__).with_name("inspection.html"),
        counts=summary["counts"],
        expectation=_expectation(summary),
        explained=explained,
        results=results,
        link=partial(_link, output.resolve()),
    )


def _link(output: Path, photograph: Path) -> str:
    """Relative, so that it survives a move of both folders and tells nothing of the rest."""
    target = photograph.resolve()
    if target.drive != output.drive:
        return target.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(target, output)).as_posix()))


def _tiles(path: Path, model: Model, with_grad_cam: bool, with_lime: bool) -> dict[str, str]:
    photograph = try_photograph(path, model.recipe.read_side)
    if isinstance(photograph, str):
        return {}
    bgr = photograph.rgb[..., ::-1].copy()
    picture, tiles = as_input(photograph.rgb, model.recipe.size), {"Photograph": bgr}
    if with_grad_cam:
        heat = explanations.grad_cam(model.network, picture)
        tiles["Grad-CAM"] = explanations.draw_grad_cam(bgr, heat)
    if with_lime:
        tiles["LIME"] = explanations.draw_lime(bgr, explanations.lime(model.network, picture))
    return {caption: jpeg_url(tile) for caption, tile in tiles.items()}


def _expectation(summary: Scores) -> str:
    limits, measured = summary["limits"], summary["cross_validation"]
    meaning = (
        f"Defective means a probability of {limits['defective_from']:.3g} or more, and sound one "
        f"below {limits['sound_below']:.3g}."
    )
    if measured is None:
        return f"{meaning} This model was not cross-validated, so its error is unknown."
    return f"{meaning} Of the model's held-out training pictures, {unsure_sentence(measured)}"
