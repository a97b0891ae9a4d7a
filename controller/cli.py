"""The `railcert` command. Exit status: 0 accepted or done, 1 rejected, 2 could not run."""

import pkgutil

import click

from controller.errors import InputError
from monitor import PolicyError

# Loaded on use, so that no command pays for another's libraries.
COMMANDS = {
    "certify": "controller.certify.command:certify",
    "explain": "controller.explain.command:explain",
    "faults": "controller.faults.commands:faults",
    "labels": "controller.labels.commands:labels",
    "run": "controller.run.command:run",
    "signs": "controller.signs.commands:signs",
    "track": "controller.track.commands:track",
}


class CouldNotRun(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return pkgutil.resolve_name(COMMANDS[cmd_name]) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (InputError, PolicyError, OSError) as error:
            raise CouldNotRun(str(error)) from error
        except KeyboardInterrupt:
            raise CouldNotRun("interrupted") from None


@click.group(cls=Commands)
@click.version_option(package_name="railcert")
def railcert() -> None:
    """The untrusted side of railcert: networks, certificates and data tools."""
