"""Good and bad clients on the Unix socket."""

import os
import socket
import threading
import time
import zlib
from contextlib import suppress
from unittest.mock import MagicMock

import numpy as np
import pytest

from bench.channel_cases import SNOW
from controller import build_certificate
from monitor import ChannelError, Client, Server, check
from monitor.protocol import Kind, ProtocolError
from monitor.shell.server import Connection
from monitor.shell.sockets import Listener, connect
from tests.channel.helpers import KEY, PATIENCE_S, SCENE, Peer, brief, wait_for

pytestmark = pytest.mark.requirement("SRV-6")


@pytest.fixture
def address(service, listen):
    return listen(service)


def faults(service):
    return service.status()["faults"]


def next_client_is_served(address):
    with Client(address) as client:
        assert all(client.submit(SCENE.certificate()).accepted for _ in range(3))
        assert brief(client.directive) == "proceed clear"


@pytest.mark.requirement("SRV-9")
@pytest.mark.parametrize("key", [None, KEY])
def test_a_client_gets_the_verdict_of_check(service, listen, key):
    signs = [("Sh0", "Sh0", 0.1), ("Sh0", "Wn7", 0.3), (SNOW, "Sh1", 0.5)]
    address, good = listen(service, key=key), SCENE.certificate()
    cases = [good, b"", good[:-1], SCENE.certificate(signs), bytearray(good), bytes(3 << 20)]
    with Client(address, key=key) as first, Client(address, key=key) as second:
        assert first.directive is None
        for data in cases:
            assert first.submit(data) == second.submit(data) == check(data, service.policy)
            assert (first.directive, second.directive) == (service.directive(), None)
    assert "disconnected" not in service.status()["stops"]


@pytest.mark.requirement("SRV-9", "PRO-4")
def test_a_pause_between_frames_is_no_delay(service, address, clock, monkeypatch):
    now = [0]
    monkeypatch.setattr("monitor.tools.client.monotonic", lambda: now[0])
    with Client(address) as client:
        for now[0] in (0.01, 0.021, 0.032, 0.043):
            clock.advance(400)
            client.submit(SCENE.certificate())
        assert brief(client.directive) == "proceed clear"
        # The first pause was on the monitor's clock alone, so the client spent no ping on it.
        assert faults(service) == {"delay": 1}
        assert client._socket.gettimeout() == 10
        assert client._socket.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) > 1 << 18


@pytest.mark.requirement("SRV-9")
def test_a_client_outlasts_idling_and_a_restart(start, tmp_path):
    service = start(channel={"idle_ms": 500})
    with Server(service, tmp_path / "s"):
        client = Client(tmp_path / "s")
        client.submit(b"")
        wait_for(lambda: service.directive().cause == "stalled")
        assert client.submit(SCENE.certificate()).accepted
        assert client.directive is not None
    with pytest.raises(ChannelError, match=r"^monitor at .*/s: ") as caught:
        client.submit(b"")
    assert (client.directive, caught.value.cause) == (None, None)
    with Server(service, tmp_path / "s"), client:
        assert client.submit(SCENE.certificate()).accepted


@pytest.mark.requirement("SRV-9")
def test_a_client_names_the_cause_of_an_error(start, listen, tmp_path):
    with pytest.raises(ChannelError, match="No such file"):
        Client(tmp_path / "none")
    listener = Listener(tmp_path / "rude", None, socket.socket.close)
    with pytest.raises(ChannelError, match=r"rude: it closed the connection$"):
        Client(listener.address)
    listener.close()
    with Client(listen(start(limits={"certificate_bytes": 99}))) as client:
        with pytest.raises(ChannelError, match=r"oversize: 9000000 bytes, limit 99$") as caught:
            client.submit(bytes(9_000_000))
        assert caught.value.cause == "oversize"
        assert not client.submit(bytes(99)).accepted


@pytest.mark.requirement("SRV-9")
def test_a_client_times_out_on_a_monitor_that_hangs(service, address, monkeypatch, stack):
    client, awake = stack.enter_context(Client(address)), threading.Event()
    stack.callback(awake.set)
    client._socket.settimeout(0.05)
    monkeypatch.setattr(service, "count", lambda _: awake.wait())
    time.sleep(0.011)
    with pytest.raises(ChannelError, match="timed out"):
        client.submit(b"")
    with socket.socket(socket.AF_UNIX) as deaf:
        deaf.bind(address + "2")
        deaf.listen()
        with pytest.raises(ChannelError, match="timed out"):
            Client(address + "2", timeout_s=0.01)


@pytest.mark.requirement("SRV-7")
def test_a_second_connection_never_changes_the_directive(service, address, stack):
    first, second = stack.enter_context(Peer(address)), stack.enter_context(Peer(address))
    first.proceed()
    second.submit(SCENE.certificate([("Sh0", "Sh0", 0.1)]))
    second.end.request(Kind.PING, b"")
    second.ask(Kind.PING, b"")
    with Peer(address) as third:
        third.socket.sendall(bytes(48))
    wait_for(lambda: faults(service) == {"deletion": 1, "corruption": 1})
    assert brief(service.directive()) == "proceed clear"

    first.socket.close()
    wait_for(lambda: "disconnected" in faults(service))
    assert [second.submit(SCENE.certificate()).directive for _ in range(4)] == [None] * 4
    assert brief(service.directive()) == "stop disconnected"
    next_client_is_served(address)


@pytest.mark.requirement("PRO-3", "SRV-7")
def test_a_ping_shows_a_lost_message_but_does_not_feed_the_watchdog(service, address, clock):
    with Peer(address) as peer:
        peer.proceed()
        clock.advance(499)
        peer.ask(Kind.PING, b"")
        assert brief(service.directive()) == "proceed clear"
        clock.advance(1)
        assert brief(service.directive()) == "stop silence"
        peer.end.request(Kind.CERTIFICATE, b"lost")
        peer.ask(Kind.PING, b"")
        assert brief(service.directive()) == "stop deletion"


@pytest.mark.requirement("SUP-12")
def test_the_time_on_the_way_lowers_the_ceiling(address, clock):
    with Peer(address) as peer:
        peer.proceed()
        prompt = peer.submit(SCENE.certificate()).directive
        clock.advance(250)
        assert 0 < peer.submit(SCENE.certificate()).directive.ceiling_kmh < prompt.ceiling_kmh
        clock.advance(250.001)
        assert brief(peer.submit(SCENE.certificate()).directive) == "stop delay"


@pytest.mark.parametrize("trickles", [False, True])
def test_a_client_that_stalls_mid_frame(start, listen, trickles):
    service = start(channel={"stall_ms": 300})
    address = listen(service)
    with Peer(address) as peer:
        peer.proceed()
        message = b"".join(peer.end.request(Kind.CERTIFICATE, SCENE.certificate()))
        peer.socket.sendall(message[:999])

        def dropped():
            with suppress(OSError):
                peer.socket.send(b"x" * trickles)
            return "stalled" in faults(service)

        wait_for(dropped)
        assert brief(service.directive()) == "stop stalled"
    next_client_is_served(address)


@pytest.mark.requirement("PRO-4")
def test_a_client_that_never_reads_builds_no_queue(service, address):
    with Peer(address) as peer:
        peer.proceed()
        with pytest.raises(ConnectionError):
            for _ in range(1000):
                peer.send(Kind.CERTIFICATE, SCENE.certificate())
        assert service.status()["verdicts"] == {"accepted": 4}
        assert brief(service.directive()) == "stop overrun"
        next_client_is_served(address)


def test_a_client_that_leaves_a_long_reply_unread(start, listen):
    service = start(channel={"stall_ms": 300}, limits={"signs": 1024})
    address, (label, box) = listen(service), SCENE.claims([(SNOW, "Sh1", 0.1)])[0]
    noise = np.random.default_rng(0).integers(0, 256, (144, 256), np.uint8)
    with Peer(address) as peer:
        peer.send(Kind.CERTIFICATE, build_certificate(noise, [(label, box)] * 1024))
        wait_for(lambda: "stalled" in faults(service))


@pytest.mark.requirement("PRO-5")
def test_a_client_that_announces_4_gib(service, address):
    with Peer(address) as peer:
        peer.proceed()
        request = peer.end.request(Kind.CERTIFICATE, b"")
        fields = bytearray(b"".join(request)[:44])
        fields[8:12] = b"\xff" * 4
        peer.socket.sendall(fields + zlib.crc32(fields).to_bytes(4))
        with pytest.raises(ProtocolError, match="oversize: 4294967295 bytes"):
            peer.end.open_reply(peer.receive(), request)
    assert brief(service.directive()) == "stop oversize"
    next_client_is_served(address)


@pytest.mark.requirement("SRV-3")
def test_bytes_that_would_keep_the_decoder_busy_are_refused_unread(address):
    with Client(address) as client:
        (reason,) = client.submit(b"\x81\xa5image\xdd\0\x10\0\0" + bytes(1 << 20)).reasons
    assert reason.code == "malformed"
    assert "too many items" in reason.detail


def test_the_time_limits_are_the_policys(start, monkeypatch):
    peer, times = MagicMock(**{"recv_into.return_value": 1}), iter([5, 5.25, 6.75, 7])
    monkeypatch.setattr("monitor.shell.server.monotonic", lambda: next(times))
    service = start(channel={"stall_ms": 2000, "idle_ms": 9000})
    peer.send.side_effect, peer.__exit__.return_value = BrokenPipeError, False
    Connection(service, peer, None).run()
    assert [call.args for call in peer.settimeout.mock_calls] == [(2,), (9,), (1.75,), (0.25,)]
    assert faults(service) == {"stalled": 1}
    peer.setblocking.assert_called_once_with(False)
    peer.send.assert_called_once_with(b"")


def test_a_client_that_sends_noise(service, address):
    with connect(address, PATIENCE_S) as peer, pytest.raises(ConnectionError):
        peer.sendall(os.urandom(8 << 20))
    assert faults(service) == {"corruption": 1}
    next_client_is_served(address)


def test_a_thousand_connections_displace_nobody_who_matters(service, address, stack):
    threads = threading.active_count()
    feeder, onlooker = stack.enter_context(Peer(address)), stack.enter_context(Peer(address))
    feeder.proceed()
    idlers = []
    for _ in range(1000):
        idlers.append(connect(address, PATIENCE_S))
        assert idlers[-1].recv(4) == b"RAIL"
        if len(idlers) > 20:  # long since displaced; closed to spare descriptors
            idlers.pop(0).close()
    assert faults(service) == {"disconnected": 994}
    assert threading.active_count() <= threads + 8
    assert onlooker.submit(SCENE.certificate()).verdict.accepted
    for _ in range(9):
        stack.enter_context(Peer(address))
    assert brief(feeder.submit(SCENE.certificate()).directive) == "proceed clear"
    for idler in idlers:
        idler.close()


@pytest.mark.requirement("SUP-4")
def test_an_internal_error_stops_the_train_but_not_the_service(
    service, address, monkeypatch, caplog
):
    with Peer(address) as peer, monkeypatch.context() as patch:
        peer.proceed()
        patch.setattr("monitor.shell.service.frame_of", None)
        with pytest.raises(ConnectionError):
            peer.submit(SCENE.certificate())
    assert brief(service.directive()) == "stop internal_error"
    assert caplog.messages == ["internal error"]
    next_client_is_served(address)
