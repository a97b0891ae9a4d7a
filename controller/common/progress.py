"""Progress bars, on standard error."""

from collections.abc import Iterable
from typing import TypeVar

import click
from tqdm import tqdm

_Item = TypeVar("_Item")


def progress(
    items: Iterable[_Item], title: str, *, unit: str = "frame", total: int | None = None
) -> Iterable[_Item]:
    """Shown in a terminal only, and gone when the work is done."""
    return tqdm(items, title, total, unit=unit, leave=False, disable=None)


def training_progress(steps: Iterable[_Item], title: str, done: int, total: int) -> "tqdm[_Item]":
    """Shown in a log too, where long runs are watched, and kept with its last loss."""
    return tqdm(steps, title, total, initial=done, unit="step", mininterval=1)


def write_line(line: str, *, err: bool = False) -> None:
    """Above any bar, which would otherwise run into it."""
    with tqdm.external_write_mode():
        click.echo(line, err=err)
