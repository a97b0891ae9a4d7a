"""The control socket: one JSON line in, and one out (SRV-5).

Each connection has a thread of its own, so no order waits behind a slow client.
"""

import select
import socket
import threading
from contextlib import suppress
from typing import Any

import msgspec

from monitor.shell.errors import ChannelError
from monitor.shell.service import Service
from monitor.shell.sockets import hang_up
from monitor.shell.threads import spawn

REQUEST_BYTES = 4096
REQUEST_S = 2.0
MAX_CONNECTIONS = 16


class _Request(msgspec.Struct, tag_field="command", tag=str.lower, forbid_unknown_fields=True):
    pass


class Status(_Request):
    pass


class Freeze(_Request):
    pass


class Speed(_Request):
    kmh: float


class OnSight(_Request, tag="on_sight"):
    who: str
    why: str
    seconds: float


class Release(_Request):
    who: str
    why: str
    seconds: float
    hold: int | None = None


class Region(_Request):
    box: tuple[float, float, float, float]


Request = Status | Freeze | Speed | OnSight | Release | Region
_REQUEST: msgspec.json.Decoder[Request] = msgspec.json.Decoder(Request)


class Control:
    def __init__(self, service: Service) -> None:
        self._service, self._lock = service, threading.Lock()
        self._peers: list[socket.socket] = []  # the one that has waited longest comes first

    def accepted(self, peer: socket.socket) -> None:
        spawn(self._serve, peer)

    def _serve(self, peer: socket.socket) -> None:
        with suppress(OSError), peer, peer.makefile("rb") as lines:
            peer.settimeout(REQUEST_S)
            goes_on = True
            while goes_on:
                self._take_turn(peer)
                goes_on = self._answer(peer, lines.readline(REQUEST_BYTES))

    def _take_turn(self, peer: socket.socket) -> None:
        with self._lock:
            others = [each for each in self._peers if each is not peer and each.fileno() != -1]
            if len(others) >= MAX_CONNECTIONS:
                hang_up(others.pop(0))
            self._peers = [*others, peer]

    def _answer(self, peer: socket.socket, line: bytes) -> bool:
        """Whether the connection stays open, as it does after a speed report."""
        request = None
        try:
            request = _REQUEST.decode(line)
            # Its sender has been told that it failed, and what lies ahead may have changed since.
            if isinstance(request, Release | OnSight) and _has_left(peer):
                return False
            reply = self._carry_out(request)
        except (ChannelError, msgspec.DecodeError, UnicodeError, RecursionError) as error:
            reply = {"error": str(error)}
        if line:
            peer.sendall(msgspec.json.encode(reply) + b"\n")
        return isinstance(request, Speed)

    def _carry_out(self, request: Request) -> dict[str, Any]:
        service = self._service
        match request:
            case Speed(kmh):
                return service.report_speed(kmh)._asdict()
            case OnSight(who, why, seconds):
                return service.on_sight(who, why, seconds)._asdict()
            case Release(who, why, seconds, hold):
                return service.release(who, why, seconds, hold=hold)._asdict()
            case Region(box):
                return service.set_region(*box)._asdict()
            case Freeze():
                return {"frozen": str(service.freeze())}
            case _:
                return service.status()


def _has_left(peer: socket.socket) -> bool:
    """A peer that has only closed its sending half still waits for the reply."""
    poll = select.poll()
    poll.register(peer, select.POLLHUP)
    return bool(poll.poll(0))
