"""The way to the monitor: one that is running, or one started for this ride."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import msgspec

from controller.common.errors import InputError
from monitor import Client, Directive, Verdict


class Link:
    """`directive` is the newest one known: of a monitor we started, also between frames."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.directive: Directive | None = None

    def submit(self, certificate: bytes) -> tuple[Verdict, Directive | None]:
        """The directive is None if another controller feeds that monitor's supervisor."""
        verdict = self._client.submit(certificate)
        self.directive = self._client.directive
        return verdict, self._client.directive

    def follow(self, lines: IO[bytes]) -> None:
        for line in lines:
            told = msgspec.json.decode(line)
            self.directive = msgspec.convert([told[key] for key in Directive._fields], Directive)


@contextmanager
def connect(socket: Path, key: bytes | None = None) -> Iterator[Link]:
    with Client(socket, key=key) as client:
        yield Link(client)


@contextmanager
def start_monitor(policy: Path | None = None, journal: Path | None = None) -> Iterator[Link]:
    """In a process of its own, with no hold from any earlier ride."""
    with tempfile.TemporaryDirectory(prefix="railcert-") as scratch:
        socket = Path(scratch) / "socket"
        given = {
            "socket": socket,
            "state": Path(scratch) / "state",
            "policy": policy,
            "journal": journal,
        }
        # -P: a `monitor` in the user's working folder must not pass for ours.
        command = [sys.executable, "-P", "-m", "monitor", "serve"]
        command += [f"--{name}={path}" for name, path in given.items() if path]
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE) as process,
            ThreadPoolExecutor(1) as reader,
        ):
            try:
                assert process.stdout
                if not process.stdout.readline():  # its first directive says that it listens
                    raise InputError("the monitor did not start")
                with connect(socket) as link:
                    reader.submit(link.follow, process.stdout)
                    yield link
            finally:
                process.terminate()
