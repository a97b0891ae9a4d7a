"""`railcert labels`."""

import click

from controller.cli.labels.bring_in import camera, frames, import_
from controller.cli.labels.export import export
from controller.cli.labels.inspect import check, stats
from controller.cli.labels.label import annotate, doubt, propose


@click.group(commands=[annotate, camera, check, doubt, export, frames, import_, propose, stats])
def labels() -> None:
    """Label a line, and check, count and convert Labels4Rails data sets.

    A data set is a folder with images/, annotations/ and camera/. Wherever DIRS is asked for, a
    folder of data sets will do too.
    """
