"""A model's findings on a folder of photographs, worst first."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from controller.common.errors import InputError
from controller.common.progress import progress
from controller.common.workers import map_in_order
from controller.faults.findings import Limits
from controller.faults.model import Model
from controller.faults.network import as_input
from controller.faults.photographs import find_files, shown_name, try_photograph

# Whatever needs a person comes before what does not.
FINDINGS = ("defective", "unsure", "unreadable", "sound")
UNFAMILIAR = "unlike the training pictures"


class Result(NamedTuple):
    path: Path
    file: str
    finding: str
    probability: float | None
    note: str


def inspect_folder(folder: Path, model: Model, limits: Limits) -> list[Result]:
    paths = find_files(folder)
    if not paths:
        raise InputError(f"{folder}: holds no pictures")
    results, readable = [], []

    def pictures() -> Iterator[Tensor]:
        read = map_in_order(partial(try_photograph, longer_side=model.recipe.read_side), paths)
        for path, each in zip(progress(paths, "Inspecting", unit="picture"), read, strict=True):
            if isinstance(each, str):
                results.append(Result(path, shown_name(path, folder), "unreadable", None, each))
            else:
                readable.append(path)
                yield as_input(each.rgb, model.recipe.size)

    predictions = model.predict(pictures())
    for path, probability, familiar in zip(readable, *predictions, strict=True):
        finding = limits.finding(float(probability), familiar)
        name, note = shown_name(path, folder), "" if familiar else UNFAMILIAR
        results.append(Result(path, name, finding, float(probability), note))
    return sorted(results, key=lambda x: (FINDINGS.index(x.finding), -(x.probability or 0), x.file))
