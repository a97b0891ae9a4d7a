"""`railcert labels`."""

import click

from controller.labels.cli.bring_in import camera, frames, import_
from controller.labels.cli.export import export
from controller.labels.cli.inspect import check, stats
from controller.labels.cli.label import annotate, doubt, propose


@click.group(commands=[annotate, camera, check, doubt, export, frames, import_, propose, stats])
def labels() -> None:
    """Label a line, and check, count and convert Labels4Rails data sets.

    A data set is a folder with images/, annotations/ and camera/. Wherever DIRS is asked for, a
    folder of data sets will do too.
    """
