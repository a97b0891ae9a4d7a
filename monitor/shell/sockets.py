"""Listening sockets that only the intended peers can open (SRV-1, SRV-2)."""

import os
import shutil
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from monitor.shell.errors import ChannelError
from monitor.shell.threads import spawn

# A Unix socket's path, or a TCP host and port.
Address = str | os.PathLike[str] | tuple[str, int]
# Only on Linux does hanging up wake a thread that waits in `accept`.
POLL_S = 0.1


class Listener:
    """Hands each new connection to `accepted`, on a thread of its own."""

    def __init__(
        self, address: Address, group: str | None, accepted: Callable[[socket.socket], None]
    ) -> None:
        with ExitStack() as undo:
            try:
                self._socket = _listen(address, group, undo)
            except (OSError, LookupError, OverflowError) as error:
                raise ChannelError(f"cannot listen on {address}: {error}") from None
            self._undo = undo.pop_all()
        self.address = self._socket.getsockname()
        self._socket.settimeout(POLL_S)
        self._closing = threading.Event()
        self._thread = spawn(self._accept, accepted)

    def close(self) -> None:
        self._closing.set()
        hang_up(self._socket)
        self._thread.join()
        self._undo.close()

    def _accept(self, accepted: Callable[[socket.socket], None]) -> None:
        while not self._closing.is_set():
            try:
                accepted(self._socket.accept()[0])
            except TimeoutError:
                pass
            except OSError:  # closing, or out of descriptors for the moment
                self._closing.wait(POLL_S)


def hang_up(connection: socket.socket) -> None:
    """Wakes the thread that is blocked on it."""
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def connect(address: Address, timeout_s: float) -> socket.socket:
    if isinstance(address, tuple):
        connection = socket.create_connection(address, timeout_s)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return connection
    with ExitStack() as undo:
        connection = undo.enter_context(socket.socket(socket.AF_UNIX))
        connection.settimeout(timeout_s)
        connection.connect(os.fspath(address))
        undo.pop_all()
    return connection


def _listen(address: Address, group: str | None, undo: ExitStack) -> socket.socket:
    if isinstance(address, tuple):
        family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        return undo.enter_context(socket.create_server(address, family=family))
    path = Path(address).absolute()
    if path.is_socket():
        try:
            connect(address, POLL_S).close()
        except ConnectionRefusedError:
            path.unlink()  # left by a process that died
    listener = undo.enter_context(socket.socket(socket.AF_UNIX))
    listener.bind(os.fspath(address))
    undo.callback(path.unlink, missing_ok=True)
    # Nobody can connect before `listen`, so there is no moment with wider permissions.
    if group is not None:
        shutil.chown(path, group=group)
    path.chmod(0o600 if group is None else 0o660)
    listener.listen(socket.SOMAXCONN)
    return listener
