"""Everything that decides what a training run produces."""

from typing import Literal

import msgspec

from controller.track.model_file import WHOLE_FRAME, Window

PAPER_EPOCHS = 100
SMALL_STEPS = 8000


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    network: str
    preset: str
    size: tuple[int, int]
    optimiser: Literal["adam", "sgd", "muon"]
    learning_rate: float
    batch: int
    steps: int
    window: Window = WHOLE_FRAME
    seed: int = 0


def preset_recipe(network: str, preset: str, frames: int) -> Recipe:
    if preset == "small":
        return Recipe(
            network=network,
            preset=preset,
            size=(256, 192),
            optimiser="muon",
            learning_rate=0.004,
            batch=12,
            steps=SMALL_STEPS,
        )
    batch = 8 if network == "segnet" else 2
    return Recipe(
        network=network,
        preset=preset,
        size=(1920, 1056),
        optimiser="adam" if network == "wcid" else "sgd",
        learning_rate=0.0001,
        batch=batch,
        steps=PAPER_EPOCHS * -(-frames // batch),
    )
