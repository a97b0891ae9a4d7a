"""The most recent certificates, one to a file, within a size (JOU-2)."""

import threading
from collections import deque
from pathlib import Path

from monitor.decode.certificate import Bytes

BLOCK_BYTES = 4096


class Ring:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._folder, self._max_bytes = folder, max_bytes
        self._lock = threading.Lock()
        folder.mkdir(exist_ok=True)
        paths = sorted(folder.glob("*.msgpack"))
        self._files = deque((path.name, _on_disk(path.stat().st_size)) for path in paths)
        self._bytes = sum(size for _, size in self._files)

    def store(self, name: str, data: Bytes) -> None:
        """The newest certificate is kept even if it alone is over the size."""
        size = _on_disk(len(data))
        with self._lock:
            while self._files and self._bytes + size > self._max_bytes:
                oldest, freed = self._files.popleft()
                self._bytes -= freed
                (self._folder / oldest).unlink(missing_ok=True)
            self._files.append((name, size))
            self._bytes += size
            (self._folder / name).write_bytes(data)

    def freeze(self, target: Path) -> None:
        """Moves the certificates out of the ring's reach, and begins an empty ring."""
        with self._lock:
            self._folder.rename(target)
            self._files.clear()
            self._bytes = 0
            self._folder.mkdir()


def _on_disk(size: int) -> int:
    return (size // BLOCK_BYTES + 1) * BLOCK_BYTES
