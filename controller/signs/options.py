"""The options of every command that runs the detector."""

from collections.abc import Callable
from typing import TypeVar

import click

from controller.options import EXISTING_FILE

_Command = TypeVar("_Command", bound=Callable[..., None])
SIDE = click.IntRange(64, 8192)
THRESHOLD = 0.25  # Ultralytics' default
SHIPPED_THRESHOLD = 0.5  # chosen on the validation split; see the model card


def detector_options(command: _Command) -> _Command:
    for option in (
        click.option(
            "--input-size",
            type=SIDE,
            help="The detector sees frames at this longer side.  [default: the model's]",
        ),
        click.option(
            "--threshold",
            type=click.FloatRange(0, 1),
            help=f"The least score.  [default: {SHIPPED_THRESHOLD}; with --detector, {THRESHOLD}]",
        ),
        click.option(
            "--detector",
            "model",
            type=EXISTING_FILE,
            help="A YOLOv8 ONNX export.  [default: the shipped one]",
        ),
    ):
        command = option(command)
    return command
