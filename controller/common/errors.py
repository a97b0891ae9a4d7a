"""The one error that means: the user's input is at fault."""


class InputError(ValueError):
    """The command prints its message, which names the file and the cause, and exits with 2."""
