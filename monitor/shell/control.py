"""The control socket: one JSON line in, and one out (SRV-5)."""

import socket
from typing import Any

import msgspec

from monitor.shell.errors import ChannelError
from monitor.shell.service import Service

REQUEST_BYTES = 4096
REQUEST_S = 2.0


class _Request(msgspec.Struct, tag_field="command", tag=str.lower, forbid_unknown_fields=True):
    pass


class Status(_Request):
    pass


class Freeze(_Request):
    pass


class Release(_Request):
    who: str
    why: str
    seconds: float


class Region(_Request):
    box: tuple[float, float, float, float]


Request = Status | Freeze | Release | Region
_REQUEST: msgspec.json.Decoder[Request] = msgspec.json.Decoder(Request)


def answer(service: Service, peer: socket.socket) -> None:
    with peer, peer.makefile("rb") as lines:
        peer.settimeout(REQUEST_S)
        try:
            reply = _carry_out(service, _REQUEST.decode(lines.readline(REQUEST_BYTES)))
        except (ChannelError, msgspec.DecodeError, UnicodeError, RecursionError) as error:
            reply = {"error": str(error)}
        peer.sendall(msgspec.json.encode(reply) + b"\n")


def _carry_out(service: Service, request: Request) -> dict[str, Any]:
    if isinstance(request, Release):
        return service.release(request.who, request.why, request.seconds)._asdict()
    if isinstance(request, Region):
        return service.set_region(*request.box)._asdict()
    if isinstance(request, Freeze):
        return {"frozen": str(service.freeze())}
    return service.status()
