"""Keeps a hold across a restart (SRV-4)."""

import os
import shutil
from pathlib import Path

from monitor.shell.errors import ChannelError

# Of one length, and written in place, so that a full disk cannot refuse a hold.
LINES = {False: b"railcert state 1: free\n", True: b"railcert state 1: held\n"}
READ_BYTES = 64


class HoldFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        path = Path(path)
        is_new = not os.path.lexists(path)
        try:
            self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise ChannelError(f"state file {path}: {error.strerror}") from None
        try:
            lock(self._descriptor)
            found = LINES[False] if is_new else os.read(self._descriptor, READ_BYTES)
            if found not in LINES.values():
                shutil.copyfile(path, f"{path}.unreadable")  # it may be another file altogether
            self.held = found != LINES[False]
            self.store(self.held)
            os.ftruncate(self._descriptor, len(LINES[False]))
            sync(path.parent)
        except OSError as error:
            self.close()
            raise ChannelError(f"state file {path}: {error.strerror}") from None

    def store(self, held: bool) -> None:
        os.pwrite(self._descriptor, LINES[held], 0)
        os.fsync(self._descriptor)
        self.held = held

    def close(self) -> None:
        os.close(self._descriptor)


def lock(descriptor: int) -> None:
    import fcntl  # here, so that `check` imports on Windows

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise OSError(error.errno, "another monitor is using it") from None


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
