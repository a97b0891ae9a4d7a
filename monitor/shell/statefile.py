"""Keeps a hold, and whether the train may be moving, across a restart (SRV-4)."""

import fcntl
import os
import re
import shutil
from pathlib import Path

from monitor.decide.state import Kept
from monitor.shell.errors import ChannelError

# Of one length, and written in place, so that a full disk cannot refuse a hold.
LINE = b"railcert state 2: %s %s %012d\n"
VERSION_2 = re.compile(rb"railcert state 2: (free|held) (halted|moving) (\d{12})\n")
VERSION_1 = {b"railcert state 1: free\n": Kept(), b"railcert state 1: held\n": Kept(held=True)}
UNREADABLE = Kept(held=True, moving=True)
READ_BYTES = 64


class StateFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        path = Path(path)
        is_new = not os.path.lexists(path)
        try:
            self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise ChannelError(f"state file {path}: {error.strerror}") from None
        try:
            lock(self._descriptor)
            found = Kept() if is_new else _parse(os.read(self._descriptor, READ_BYTES))
            if found is None:
                shutil.copyfile(path, f"{path}.unreadable")  # it may be another file altogether
            self.store(found or UNREADABLE)
            os.ftruncate(self._descriptor, len(_line(self.kept)))
            sync(path.parent)
        except OSError as error:
            self.close()
            raise ChannelError(f"state file {path}: {error.strerror}") from None

    def store(self, kept: Kept) -> None:
        os.pwrite(self._descriptor, _line(kept), 0)
        os.fsync(self._descriptor)
        self.kept = kept

    def close(self) -> None:
        os.close(self._descriptor)


def _line(kept: Kept) -> bytes:
    words = b"held" if kept.held else b"free", b"moving" if kept.moving else b"halted"
    return LINE % (*words, kept.last_number)


def _parse(text: bytes) -> Kept | None:
    if words := VERSION_2.fullmatch(text):
        return Kept(words[1] == b"held", words[2] == b"moving", int(words[3]))
    return VERSION_1.get(text)


def lock(descriptor: int) -> None:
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
