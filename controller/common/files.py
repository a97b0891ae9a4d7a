"""Files that are never found half written, and their names in the order that people count in."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    """A full disk, a kill or a power cut leaves the earlier file, if there was one."""
    if path.is_char_device() or path.is_fifo():  # such as /dev/null, which must not be replaced
        path.write_bytes(data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, data):
        pass


@contextmanager
def replacing(path: Path, data: bytes) -> Iterator[None]:
    """The data are on the disk when the block starts, and become the file unless it raises.

    The file keeps its permissions, and a link to it stays a link.
    """
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        _write_draft(draft, data, path)
        if target.exists():
            shutil.copymode(target, draft)
        yield
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    with opened_folder(target.parent) as folder:
        os.fsync(folder)  # the new name is an entry of the folder, not of the file


@contextmanager
def opened_folder(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A key that sorts frame9 before Frame10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _write_draft(draft: Path, data: bytes, path: Path) -> None:
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        error.filename = str(path)  # the user knows no draft
        raise
