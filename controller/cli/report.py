"""What the commands print while they work through many files."""

import sys
from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

import click
from tqdm import tqdm

from controller.common.errors import InputError

T = TypeVar("T")


def progress(items: Iterable[T], title: str) -> Iterable[T]:
    return tqdm(items, title, unit="frame", disable=None, leave=False, delay=0.5)


def printable(text: str) -> str:
    """Tags and file names must not steer the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def say(text: str) -> None:
    click.echo(printable(text))


class Problems:
    """Files that are odd or damaged: each is named, and the work goes on."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._counts: Counter[str] = Counter()

    def odd(self, file: object, cause: str) -> None:
        self._add("Warning", f"{file}: {cause}")

    def damaged(self, error: InputError) -> None:
        self._add("Skipped", str(error))

    def exit(self) -> None:
        """With status 1 if a file had to be skipped, since the result is then incomplete."""
        if skipped := self._counts["Skipped"]:
            click.echo(f"{skipped:,} file(s) left out, for the reasons above.", err=True)
            sys.exit(1)

    def _add(self, kind: str, line: str) -> None:
        self.lines.append(line)
        self._counts[kind] += 1
        tqdm.write(printable(f"{kind}: {line}"), sys.stderr)
