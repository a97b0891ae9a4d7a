"""Arguments and options that several subcommands share."""

import click

from controller.cli.options import EXISTING_FOLDER
from controller.datasets.labels4rails.dataset import find_datasets

FILTER_HELP = """\b
A filter joins terms with and, or, not and brackets:
  snow, "hard shadows", weather:unknown   a tag, with or without its group
  tracks >= 2, switches = 0, signs > 0    a count
  position:left                           a track in that position
  switch:fork, switch:merge-left          a switch of that kind
  sign:Sh1, model-labelled                a sign; an unconfirmed proposal
"""


def _all_of(filters: tuple[str, ...]) -> str:
    return filters[0] if len(filters) == 1 else " and ".join(f"({each})" for each in filters)


datasets_argument = click.argument(
    "datasets",
    metavar="DIRS...",
    nargs=-1,
    required=True,
    type=EXISTING_FOLDER,
    callback=lambda _context, _option, folders: find_datasets(folders),
)
where_option = click.option(
    "--where",
    metavar="FILTER",
    multiple=True,
    callback=lambda _context, _option, each: _all_of(each),
    help='Only these frames, as in "snow and not night".',
)
clip_option = click.option(
    "--clip",
    metavar="MODEL",
    help="A CLIP model's folder or hub name, to propose weather, light and time of day.",
)
