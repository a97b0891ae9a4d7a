"""Options and argument types that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from controller.signs.thresholds import SHIPPED_THRESHOLD, THRESHOLD
from monitor import Policy

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
EXISTING_PATH = click.Path(exists=True, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
OUTPUT_FOLDER = click.Path(file_okay=False, path_type=Path)
COUNT = click.IntRange(0)
POSITIVE = click.IntRange(1)
SEED = click.IntRange(0, 2**31)

json_option = click.option("--json", "as_json", is_flag=True, help="Report as JSON.")
policy_option = click.option(
    "--policy",
    type=EXISTING_FILE,
    callback=lambda _context, _option, path: Policy.load(path) if path else Policy(),
    help="The monitor's policy file.",
)


_Command = TypeVar("_Command", bound=Callable[..., None])
SIDE = click.IntRange(64, 8192)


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
