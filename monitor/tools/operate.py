"""The operator's end of the control socket (SRV-5)."""

import json
from typing import Any

import msgspec

from monitor.shell.errors import ChannelError
from monitor.shell.sockets import Address, connect

REPLY_S = 60.0


def ask(address: Address, request: dict[str, Any]) -> dict[str, Any]:
    try:
        with connect(address, REPLY_S) as peer, peer.makefile("rb") as lines:
            peer.sendall(json.dumps(request).encode() + b"\n")
            reply = msgspec.json.decode(lines.readline(), type=dict[str, Any])
    except (OSError, msgspec.DecodeError, UnicodeError) as error:
        raise ChannelError(f"no control socket answers at {address}: {error}") from None
    if "error" in reply:
        raise ChannelError(reply["error"])
    return reply
