"""What the commands print while they work through many files."""

import sys
from collections import Counter

import click

from controller.common.errors import ExitStatus, InputError
from controller.common.progress import write_line


def printable(text: str) -> str:
    """Tags and file names must not steer the terminal."""
    return text if text.isprintable() else repr(text)[1:-1]


def say(text: str) -> None:
    click.echo(printable(text))


def exit_if_left_out(files: int) -> None:
    """The work is done, but its result is incomplete."""
    if files:
        click.echo(f"{files:,} file(s) left out, for the reasons above.", err=True)
        sys.exit(ExitStatus.COULD_NOT_RUN)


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
        exit_if_left_out(self._counts["Skipped"])

    def _add(self, kind: str, line: str) -> None:
        self.lines.append(line)
        self._counts[kind] += 1
        write_line(printable(f"{kind}: {line}"), err=True)
