"""Pictures a second from file to finding: the default model against ECARRNet's `paper` preset.

Time does not depend on the weights' values, so the networks are untrained.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from bench import report
from bench.data import DATA
from controller.faults.eight_bit import quantise
from controller.faults.findings import Limits
from controller.faults.inspection import inspect_folder
from controller.faults.model import Model
from controller.faults.network import Network
from controller.faults.photographs import find_files, try_photograph
from controller.faults.recipes import RECIPES, Recipe
from controller.images import write_image
from controller.run.workers import map_in_order, usable_cores

TARGET = 10
PICTURES = 64
PHONE = (4000, 3000)


def measure(quick: bool) -> report.Tables:
    models = list(map(_model, (*RECIPES["dinov2"].values(), RECIPES["ecarrnet"]["paper"])))
    with tempfile.TemporaryDirectory() as scratch:
        folders = {
            "the paper's photographs": DATA / "faults",
            "12 megapixels": _photographs(Path(scratch), PHONE),
        }
        rows = [_row(name, folder, models, 1 if quick else 3) for name, folder in folders.items()]
    return {f"Pictures a second on {usable_cores()} cores": rows}


def _row(name: str, folder: Path, models: list[Model], rounds: int) -> report.Row:
    rates = [[_rate(folder, model) for model in models] for _ in range(rounds)]
    ours, large, theirs = np.median(rates, 0).tolist()
    return {
        "JPEG": name,
        "default": round(ours, 1),
        "dinov2 large": round(large, 1),
        "ecarrnet paper": round(theirs, 1),
        "reading alone": round(_reading_rate(folder, models[0].recipe), 1),
        "ratio": round(ours / theirs, 1),
        "target": TARGET,
        "met": ours >= TARGET * theirs,
    }


def _model(recipe: Recipe) -> Model:
    network = Network(recipe, pretrained=False)
    if recipe.eight_bit:
        example = torch.zeros(*recipe.size[::-1], 3, dtype=torch.uint8)
        network.eight_bit = quantise(network.extractor, example)
    return Model(recipe, network, torch.rand(348, network.extractor.backbone.num_features), 0)


def _photographs(folder: Path, size: tuple[int, int]) -> Path:
    """Noise at a quarter of the size is about as hard to decode as ballast."""
    noise = np.random.default_rng(0).integers(256, size=(size[1] // 4, size[0] // 4, 3), dtype="u1")
    write_image(first := folder / "0.jpg", np.asarray(cv2.resize(noise, size)))
    for number in range(1, PICTURES):
        (folder / f"{number}.jpg").write_bytes(first.read_bytes())
    return folder


def _rate(folder: Path, model: Model) -> float:
    start = time.perf_counter()
    return len(inspect_folder(folder, model, Limits(0.1, 0.9))) / (time.perf_counter() - start)


def _reading_rate(folder: Path, recipe: Recipe) -> float:
    """What a model that took no time would reach."""
    start = time.perf_counter()
    read = map_in_order(partial(try_photograph, longer_side=recipe.read_side), find_files(folder))
    return sum(1 for _ in read) / (time.perf_counter() - start)


if __name__ == "__main__":
    report.main(__doc__, measure)
