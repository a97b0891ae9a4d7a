"""Options and argument types that several commands share."""

from pathlib import Path

import click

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
