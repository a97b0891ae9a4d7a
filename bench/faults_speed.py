"""Pictures a second from file to finding: the default model against ECARRNet's `paper` preset.

Time does not depend on the weights' values, so the networks are untrained.
"""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import torch

from bench import report
from controller.faults.inspection import inspect_folder
from controller.faults.model import Model
from controller.faults.network import Network
from controller.faults.recipes import RECIPES, Recipe
from controller.images import write_image

TARGET = 10
PICTURES = 16
SIZES = {"512x384": (512, 384), "4000x3000": (4000, 3000)}


def measure(quick: bool) -> report.Tables:
    models = {"default": _model(RECIPES["dinov2"]["small"])}
    models["ecarrnet paper"] = _model(RECIPES["ecarrnet"]["paper"])
    rows: list[report.Row] = []
    for name, size in SIZES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = _photographs(Path(scratch), size)
            rounds = [[_rate(folder, x) for x in models.values()] for _ in range(2 if quick else 3)]
        ours, theirs = np.max(rounds, 0).tolist()
        rows.append(
            {
                "JPEG": name,
                "default": round(ours, 1),
                "ecarrnet paper": round(theirs, 1),
                "ratio": round(ours / theirs, 1),
                "target": TARGET,
                "met": ours >= TARGET * theirs,
            }
        )
    return {f"Pictures a second on {torch.get_num_threads()} threads": rows}


def _model(recipe: Recipe) -> Model:
    network = Network(recipe, pretrained=False)
    return Model(recipe, network, torch.rand(348, network.backbone.num_features), 0)


def _photographs(folder: Path, size: tuple[int, int]) -> Path:
    """Noise at a quarter of the size is about as hard to decode as ballast."""
    noise = np.random.default_rng(0).integers(256, size=(size[1] // 4, size[0] // 4, 3), dtype="u1")
    write_image(first := folder / "0.jpg", np.asarray(cv2.resize(noise, size)))
    for number in range(1, PICTURES):
        (folder / f"{number}.jpg").write_bytes(first.read_bytes())
    return folder


def _rate(folder: Path, model: Model) -> float:
    start = time.perf_counter()
    return len(inspect_folder(folder, model, 0.9)) / (time.perf_counter() - start)


if __name__ == "__main__":
    report.main(__doc__, measure)
