"""Writes a new key file (SRV-2)."""

import os

from monitor.shell.keys import KEY_BYTES


def write_key(path: str | os.PathLike[str]) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(os.urandom(KEY_BYTES).hex() + "\n")
