import errno
import os
import threading
import time
from contextlib import closing

import pytest
from monitor.shell.holdfile import HoldFile

from bench.channel_cases import SNOW
from monitor import Cause, ChannelError, Policy, Service, check, monotonic_us
from monitor.shell.service import utc_us
from tests.channel.helpers import PATIENCE_S, SCENE, START_US, brief, drive, make_policy, wait_for

SH0, SH1 = [("Sh0", "Sh0", 0.1)], [("Sh1", "Sh1", 0.1)]
FREE, HELD = b"railcert state 1: free\n", b"railcert state 1: held\n"


def refuse(*_):
    raise OSError(errno.EIO, "Input/output error")


@pytest.mark.requirement("SUP-7", "SRV-9")
def test_without_the_trains_figures_verdicts_are_served_at_stop(caplog):
    with Service(Policy()) as service:
        data = SCENE.certificate(SH1)
        verdict, directive = service.submit(data)
    assert verdict == check(data, Policy())
    assert brief(directive) == "stop unconfigured"
    assert caplog.record_tuples == [
        (
            "railcert",
            30,
            "verdicts are served, but the directive stays stop: the policy needs [camera], "
            "and braking_m_s2, reaction_s and top_speed_kmh in [train]",
        )
    ]


@pytest.mark.requirement("SRV-3")
def test_the_clocks():
    assert time.monotonic_ns() // 1000 <= monotonic_us() <= time.monotonic_ns() // 1000
    assert time.time_ns() // 1000 <= utc_us() <= time.time_ns() // 1000
    assert type(monotonic_us()) is type(utc_us()) is int


@pytest.mark.requirement("SRV-3")
def test_directives_come_on_each_change_and_as_a_heartbeat(service, clock):
    published = service.directives()
    first = next(published)
    for wait_ms in (99.999, 0.001):
        clock.advance(wait_ms)
        service.directive()
    drive(service, frames=4)
    clock.advance(1)
    service.directive()
    service.close()
    service.stop(Cause.DELAY)
    assert [(brief(each), each.issued_us - START_US) for each in [first, *published]] == [
        ("stop start", 0),
        ("stop start", 100_000),
        ("stop confirming", 140_000),
        ("proceed clear", 220_000),
        ("proceed clear", 260_000),
        ("stop shutdown", 261_000),
    ]
    assert drive(service, frames=3) == ["stop shutdown"] * 3
    assert [brief(each) for each in service.directives()] == ["stop shutdown"]


@pytest.mark.requirement("SRV-3")
def test_a_change_of_ceiling_alone_is_published(service):
    drive(service, frames=3)
    published = service.directives()
    before = next(published)
    lower = service.submit(SCENE.certificate(), stamp_us=service.clock() - 250_000).directive
    service.close()
    assert (lower.expires_us, next(published)) == (before.expires_us, lower)
    assert 0 < lower.ceiling_kmh < before.ceiling_kmh


@pytest.mark.requirement("SRV-3")
def test_a_reader_that_lags_loses_the_oldest_directives(service, clock):
    published = service.directives()
    next(published)
    for _ in range(100):
        clock.advance(100)
        service.directive()
    service.close()
    times = [each.issued_us - START_US for each in published]
    assert times == [100_000 * beat for beat in [*range(38, 101), 100]]
    assert len(service._directives._published) == 64


@pytest.mark.requirement("SRV-3", "SUP-3")
def test_the_watchdog_fires_unasked_and_between_heartbeats(start, clock):
    service = start(channel={"watchdog_ms": 20, "heartbeat_ms": 19})
    published, told = service.directives(), []
    drive(service)
    clock.advance(19)
    assert service.directive().cause == Cause.CONFIRMING
    assert service._directives._seconds_to_wait() == 0.001
    reader = threading.Thread(target=lambda: told.extend(map(brief, published)))
    reader.start()
    clock.advance(1)
    wait_for(lambda: "stop silence" in told)
    assert service._directives._seconds_to_wait() == 0.019
    service.close()
    reader.join(PATIENCE_S)
    assert not reader.is_alive()


@pytest.mark.requirement("SRV-4")
def test_a_train_that_can_move_needs_a_state_file():
    with pytest.raises(ChannelError, match=r"^a policy that .* needs a state file, for holds$"):
        Service(make_policy())


@pytest.mark.requirement("SRV-4", "SUP-9")
def test_a_restart_keeps_a_hold_and_a_running_release(start, tmp_path):
    state, service = tmp_path / "state", start()
    assert (state.read_bytes(), state.stat().st_mode & 0o777) == (FREE, 0o600)
    drive(service, SH0)
    assert state.read_bytes() == HELD
    service.close()
    service = start()
    assert drive(service, SH1, 4) == ["stop hold"] * 4
    service.release("me", "a test", 1)
    assert drive(service, frames=3)[-1] == "slow released"
    service.close()
    service = start()
    assert brief(service.directive()) == "stop hold"
    service.release("me", "a test", 1)
    drive(service, frames=25)
    service.close()
    assert brief(start().directive()) == "stop start"


@pytest.mark.requirement("SRV-4")
@pytest.mark.parametrize("content", [b"", FREE[:-1], FREE + b"x" * 99, b"\xff" * 5, HELD])
def test_unreadable_state_counts_as_a_hold(start, tmp_path, content):
    (tmp_path / "state").write_bytes(content)
    assert brief(start().directive()) == "stop hold"
    assert (tmp_path / "state").read_bytes() == HELD
    kept = [path.read_bytes() for path in tmp_path.glob("state.unreadable")]
    assert kept == ([] if content == HELD else [content])


@pytest.mark.requirement("SRV-4")
def test_a_link_to_lost_state_counts_as_a_hold(start, tmp_path):
    (tmp_path / "state").symlink_to(tmp_path / "gone")
    assert start().status()["held"]


@pytest.mark.requirement("SRV-4")
def test_a_state_file_that_cannot_be_used_stops_the_start(tmp_path):
    descriptors = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    with pytest.raises(ChannelError, match=r"state file .*: Is a directory$"):
        HoldFile(tmp_path)
    in_use = pytest.raises(ChannelError, match=r"state: another monitor is using it$")
    with closing(HoldFile(tmp_path / "state")), in_use:
        HoldFile(tmp_path / "state")
    assert len(os.listdir("/proc/self/fd")) <= descriptors  # noqa: PTH208


@pytest.mark.requirement("SRV-4")
@pytest.mark.parametrize("last_chance", ["frame", "close"])
def test_a_hold_that_cannot_be_saved_is_logged_and_tried_again(
    service, monkeypatch, caplog, tmp_path, last_chance
):
    with monkeypatch.context() as patch:
        patch.setattr(os, "pwrite", refuse)
        assert drive(service, SH0, 2) == ["stop hold"] * 2
    assert caplog.messages == [
        "the state file cannot be written; trying again each frame: [Errno 5] Input/output error"
    ]
    drive(service) if last_chance == "frame" else service.close()
    assert (tmp_path / "state").read_bytes() == HELD


@pytest.mark.requirement("SRV-5")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((" ", "why", 5), "a release must say who gives it, and why"),
        (("who", "", 5), "a release must say who gives it, and why"),
        (("who\udcff", "why", 5), "who and why must each be one line of printable text"),
        (("who", "why\n", 5), "who and why must each be one line of printable text"),
        (("who", "why", 0.99), "a release lasts 1 to 600 s"),
        (("who", "why", 600.01), "a release lasts 1 to 600 s"),
        (("who", "why", float("nan")), "a release lasts 1 to 600 s"),
    ],
)
def test_bad_releases_are_refused(service, arguments, message):
    drive(service, SH0)
    with pytest.raises(ChannelError, match=f"^{message}$"):
        service.release(*arguments)
    assert service.status()["held"]
    assert brief(service.release("Jürgen", "Befehl 2", 600)) == "stop confirming"
    with pytest.raises(ChannelError, match=r"^there is no hold to release$"):
        service.release("who", "why", 5)


@pytest.mark.requirement("SRV-5")
@pytest.mark.parametrize("span", [(-0.1, 1), (0.5, 0.5), (0, 1.1), (float("nan"), 1)])
def test_bad_regions_are_refused(service, span):
    for box in (span[0], 0, span[1], 1), (0, span[0], 1, span[1]):
        with pytest.raises(ChannelError, match=r"^a region needs 0 <= left .* bottom <= 1$"):
            service.set_region(*box)
    assert service.set_region(0, 0, 1, 1) == service.directive()


@pytest.mark.requirement("SRV-8")
def test_status(service, monkeypatch):
    assert service.status()["latency_us"] == {}
    drive(service, frames=3)
    drive(service, [(SNOW, "Sh1", 0.1)], 2)
    drive(service, frames=3)
    service.submit(b"")
    drive(service, frames=3)
    service.submit(b"")
    service.set_region(0.1, 0.2, 0.3, 0.4)
    snow = check(SCENE.certificate([(SNOW, "Sh1", 0.1)]), service.policy).reasons
    assert service.status() == {
        "directive": service.directive()._asdict(),
        "held": False,
        "region": [0.1, 0.2, 0.3, 0.4],
        "verdicts": {"accepted": 9, "rejected": 4},
        "reasons": {"malformed": 2} | {reason.code: 2 for reason in snow},
        "faults": {"malformed": 2},
        "stops": {"sign_rejected": 1, "malformed": 2},
        "latency_us": {"p50": 0, "p90": 0, "p99": 0, "max": 0},
        "journal": None,
    }


@pytest.mark.requirement("SRV-8")
def test_latency_percentiles_are_of_the_most_recent(start, clock, monkeypatch):
    monkeypatch.setattr("monitor.shell.service.LATENCIES_KEPT", 200)
    service, times = start(), iter([999, *range(200, 0, -1)])

    def slow_check(data, policy):
        clock.us += next(times)
        return check(data, policy)

    monkeypatch.setattr("monitor.shell.service.check", slow_check)
    service.submit(b"")
    assert service.status()["latency_us"] == dict.fromkeys(["p50", "p90", "p99", "max"], 999)
    for number in range(200):
        service.submit(b"")
        if number == 97:  # of 99 times, the 99th percentile is the greatest
            assert service.status()["latency_us"]["p99"] == 999
    assert service.status()["latency_us"] == {"p50": 100, "p90": 180, "p99": 198, "max": 200}
