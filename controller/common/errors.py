"""How a command ends: its exit status, and the one error that means the input is at fault."""

from enum import IntEnum


class ExitStatus(IntEnum):
    """Where several apply, the highest counts."""

    DONE = 0  # and whatever was checked is accepted
    REJECTED = 1  # a claim, labels or a calibration failed its check
    COULD_NOT_RUN = 2  # wholly, or on some of its files


class InputError(ValueError):
    """The command prints its message, which names the file and the cause, and exits with 2."""
