import os
import time
import tomllib

import msgspec

from bench.channel_cases import TRAIN_POLICY, Scene
from monitor import Policy
from monitor.endpoints import Answer, ControllerEnd
from monitor.protocol import Kind
from monitor.shell.sockets import connect

KEY = bytes(range(32))
# Long enough for a loaded machine. No test that passes waits for it.
PATIENCE_S = 30
START_US, UTC_US = 1_000_000, 1_800_000_000_000_000
SCENE = Scene((256, 144), (256, 144))


def tables(**changes):
    """The example's policy, with signs large enough to be read in the tests' small pictures."""
    tables = tomllib.loads(TRAIN_POLICY.read_text())
    tables["channel"] |= {"sign_size_m": 5.0, "stall_ms": 60_000, "idle_ms": 3_600_000}
    for name, keys in changes.items():
        tables[name] = tables.get(name, {}) | keys
    return tables


def make_policy(**changes):
    return msgspec.convert(tables(**changes), Policy)


def write_policy(path, **changes):
    lines = []
    for name, keys in tables(**changes).items():
        lines += [f"[{name}]"] + [
            f"{k} = {msgspec.json.encode(v).decode()}" for k, v in keys.items()
        ]
    path.write_text("\n".join(lines))
    return path


def write_key(path, key=KEY):
    path.write_text(key.hex())
    path.chmod(0o600)
    return str(path)


class Clock:
    def __init__(self):
        self.us = START_US

    def __call__(self):
        return self.us

    def utc(self):
        return UTC_US + self.us

    def advance(self, ms):
        self.us += round(ms * 1000)


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.002)


def brief(directive):
    return f"{directive.action} {directive.cause}"


def drive(service, signs=(), frames=1):
    """The directive after each frame, at 25 frames a second."""
    told = []
    for _ in range(frames):
        service.clock.advance(40)
        told.append(brief(service.submit(SCENE.certificate(signs)).directive))
    return told


class Peer:
    """A controller that the test drives one message at a time."""

    def __init__(self, address, key=None):
        self.socket, self.end = connect(address, PATIENCE_S), ControllerEnd(key)
        self.end.greeted(self.receive())
        self.ask(Kind.PING, os.urandom(16))

    def receive(self):
        while count := self.socket.recv_into(self.end.reader.space()):
            if message := self.end.reader.filled(count):
                return message
        raise ConnectionError

    def send(self, kind, payload):
        request = self.end.request(kind, payload)
        self.socket.sendall(b"".join(request))
        return request

    def ask(self, kind, payload):
        request = self.send(kind, payload)
        return self.end.open_reply(self.receive(), request)

    def submit(self, data):
        return msgspec.json.decode(self.ask(Kind.CERTIFICATE, data), type=Answer)

    def proceed(self):
        told = [brief(self.submit(SCENE.certificate()).directive) for _ in range(3)]
        assert told[-1] == "proceed clear"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()
