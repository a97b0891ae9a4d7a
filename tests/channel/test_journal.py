import errno
import hashlib
import json
import os
import platform
import re
import threading
import time
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import Mock

import cv2
import msgspec
import numpy as np
import pytest

from bench.channel_cases import sealed
from bench.data import ROOT
from monitor import Cause, ChannelError, Client, Policy, Service
from monitor.shell.ring import Ring
from monitor.tools.replay import Findings, replay
from tests.channel.helpers import COVERED, KEY, SH0, Ride, brief, make_policy, wait_for, write_key

pytestmark = pytest.mark.requirement("JOU-1", "JOU-5")
EVENTS = "Frame Frame Frame Speed Frame Frame Tick Release Region OnSight Frame Frame Tick Fault"
FIRST, SECOND = "run-000001.jsonl", "run-000002.jsonl"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EAST-5")  # so that local time is not UTC
        time.tzset()
        yield tmp_path / "a" / "journal"
    time.tzset()


@pytest.fixture
def run(start, folder, clock):
    """A finished run with every kind of event. `EVENTS` lists them."""
    with start(folder) as service:
        ride = Ride(service)
        ride.reports = False
        ride.run(3)
        service.directive()
        service.report_speed(0)
        for signs in [SH0], [SH0, COVERED._replace(aside_m=-3)]:
            ride.run(1, signs)
            clock.advance(300 - 1)
        clock.advance(100)
        assert service.directive().ceiling_kmh > 0
        service.release("Jürgen", "order 12", 1, hold=1)
        service.set_region(0, 0, 0.5, 1)
        service.on_sight("Jürgen", "to couple", 1)
        service.submit(b"junk")
        ride.run()
        clock.advance(500)
        service.directive()
    return folder / FIRST


def bodies(run):
    return [json.loads(line)["body"] for line in run.read_bytes().splitlines()]


def rewrite(run, records):
    """With a sound chain, as a forger would."""
    head, lines = records[0].get("previous", "0" * 64), []
    for body in map(json.dumps, records):
        head = hashlib.sha256((head + body).encode()).hexdigest()
        lines.append(f'{{"hash":"{head}","body":{body}}}\n')
    run.write_text("".join(lines))


def no_space(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_the_records(run, folder):
    start, *steps = bodies(run)
    assert folder.stat().st_mode & 0o027 == 0
    assert abs(datetime.now(UTC) - datetime.fromisoformat(start["utc"])).total_seconds() < 3600
    assert (start["record"], start["version"], start["previous"]) == ("start", 2, "0" * 64)
    assert (start["kept"], start["policy"]["train"]["top_speed_kmh"]) == ([False, False, 0], 40)
    source = b"".join(path.read_bytes() for path in sorted((ROOT / "monitor").rglob("*.py")))
    assert start["software"].pop("monitor_sha256") == hashlib.sha256(source).hexdigest()
    assert sorted(path.name for path in folder.iterdir()) == ["lock", "ring", FIRST]
    assert start["software"] == {
        "python": platform.python_version(),
        "msgspec": msgspec.__version__,
        "numpy": np.__version__,
        "opencv": cv2.__version__,
    }
    assert [step["event"] for step in steps] == EVENTS.split()
    assert all(step["utc"].endswith("+00:00") for step in steps)
    assert (steps[2]["directive"][1], steps[2]["verdict"]["accepted"]) == ("confirming", True)
    assert [steps[n]["directive"][:2] for n in (6, 12)] == [["slow", "hold"], ["stop", "silence"]]
    assert steps[7]["note"] == {"who": "Jürgen", "why": "order 12"}
    assert steps[9]["note"] == {"who": "Jürgen", "why": "to couple"}
    name, sha256 = "000001-000000000006.msgpack", hashlib.sha256(b"junk").hexdigest()
    assert steps[10]["certificate"] == {"name": name, "sha256": sha256}
    assert (folder / "ring" / name).read_bytes() == b"junk"


def test_replay_recomputes_everything(run, folder):
    none = {"count": 0, "first": []}
    assert msgspec.to_builtins(replay(folder)) == {
        "head": json.loads(run.read_bytes().splitlines()[-1])["hash"],
        "records": 15,
        "directives_recomputed": 14,
        "verdicts_recomputed": 7,
        "certificates_gone": 0,
        **dict.fromkeys(["problems", "notes", "changes"], none),
        "older_records": [],
    }
    rewrite(run, bodies(run))
    assert replay(folder, make_policy()).changes == replay(folder).problems == Findings()


def test_replay_of_a_keyed_and_sealed_run(camera, start, listen, folder, clock, tmp_path):
    service = start(folder, channel={"camera_key_file": write_key(tmp_path / "camera")})
    with Client(listen(service, key=bytes(32)), key=bytes(32)) as client:
        for counter in [1, 2, 3, 3]:
            pixels = camera.picture()
            client.submit(
                camera.certify(pixels, **sealed(KEY, pixels, counter, clock.utc() - 30_000))
            )
        service.close()
    assert bodies(folder / FIRST)[1]["fields"][1] == clock() - 630_000
    assert service.status()["faults"]["frozen"] == 1
    report = replay(folder)
    assert (report.problems, report.verdicts_recomputed) == (Findings(), 4)
    assert service.status()["journal"] == {"head": report.head, "failure": None}


@pytest.mark.requirement("JOU-2")
@pytest.mark.parametrize("key", [None, KEY])
def test_a_certificate_from_the_socket_is_hashed_once(start, listen, folder, monkeypatch, key):
    service, hashing = start(folder), Mock(wraps=hashlib)
    monkeypatch.setattr("monitor.shell.journal.hashlib", hashing)
    with Client(listen(service, key=key), key=key) as client:
        client.submit(b"junk")
    assert hashing.sha256.call_count == (key is None)
    wait_for(lambda: (folder / FIRST).read_bytes().count(b"\n") == 3)
    assert bodies(folder / FIRST)[1]["certificate"]["sha256"] == hashlib.sha256(b"junk").hexdigest()


def test_replay_says_what_another_policy_would_have_changed(run, folder):
    (change, *_) = replay(folder, make_policy(channel={"frames_to_proceed": 1})).changes.first
    assert change == (
        f"{FIRST}:7 {bodies(run)[6]['utc']}: rejected, stop at 0 km/h (hold) "
        "-> rejected, slow at 10 km/h (hold)"
    )
    changes = replay(folder, make_policy(limits={"image_width": 99})).changes.first
    assert changes[0].endswith("-> rejected, stop at 0 km/h (malformed)")
    assert changes[5].endswith(": slow at 10 km/h (hold) -> stop at 0 km/h (hold)")


def test_a_certificate_that_only_another_policy_reads_is_replayed(start, folder, camera):
    with start(folder, limits={"image_width": 99}) as service:
        camera.feed(service.submit)
    assert "-> accepted, proceed" in replay(folder, make_policy()).changes.first[7]


def test_a_whole_approach_recomputes_exactly_and_under_a_weaker_brake_is_slower(start, folder):
    with start(folder) as service:
        ride, rng = Ride(service), np.random.default_rng(0)
        ride.go()
        for frame in range(60):
            ride.reports = frame % 20 < 12
            ride.run(1, [SH0._replace(along_m=45)])
            service.clock.advance(int(rng.integers(100)))
            service.directive()
    report = replay(folder, service.policy)
    assert (report.problems, report.changes, report.verdicts_recomputed) == (
        Findings(),
        Findings(),
        60,
    )
    weaker = replay(folder, make_policy(train={"braking_m_s2": 0.3}))
    assert weaker.problems == Findings()
    ceilings = [re.findall(r"(\d+) km/h", change) for change in weaker.changes.first]
    assert ceilings[0] == ["15", "10"]
    assert sum(int(was) - int(would_be) for was, would_be in ceilings) > 0


@pytest.mark.parametrize("damage", ["edit", "drop", "swap", "noise", "no start", "two starts"])
def test_a_damaged_chain_is_found(run, start, folder, damage):
    start(folder).close()
    lines, records = run.read_bytes().splitlines(keepends=True), bodies(run)
    run.write_bytes(
        {
            "edit": b"".join(lines).replace(b"order 12", b"order 13"),
            "drop": b"".join(lines[:5] + lines[6:]),
            "swap": b"".join([*lines[:5], lines[6], lines[5], *lines[7:]]),
        }.get(damage, b"".join(lines[:5]) + b"\xff\n")
    )
    if "start" in damage:
        rewrite(run, records[1:] if damage == "no start" else records[:5] + records)
    (problem,) = replay(folder).problems.first
    sound = {"no start": 0, "edit": 8}.get(damage, 5)
    assert problem.startswith(f"{FIRST}, after record {sound}: ")
    assert damage == "noise" or problem.endswith(f"the chain breaks at line {sound + 1}")


def test_a_run_cut_short_breaks_the_chain_to_the_next(run, start, folder):
    start(folder).close()
    run.write_bytes(b"".join(run.read_bytes().splitlines(keepends=True)[:-2]))
    assert replay(folder).problems.first == [
        f"{SECOND}, after record 13: the chain breaks at line 1"
    ]


@pytest.mark.parametrize(
    ("field", "key", "value", "name"),
    [
        ("verdict", "accepted", False, "verdict"),
        ("fields", 5, 1, "event"),
        ("directive", 2, 99, "directive"),
    ],
)
def test_a_forged_record_is_found(run, folder, field, key, value, name):
    records = bodies(run)
    records[3][field][key] = value
    rewrite(run, records)
    (problem,) = replay(folder).problems.first
    assert problem.startswith(f"{FIRST}:4 {records[3]['utc']}: the {name} was ")


def test_other_versions(run, folder):
    records = bodies(run)
    records[0]["software"] = {"opencv": "3"}
    rewrite(run, records)
    note = f"{FIRST}:1 {records[0]['utc']}: written by other software: {{'opencv': '3'}}"
    assert replay(folder).notes.first == [note]
    records[0]["version"] = 3
    rewrite(run, records)
    assert "$.version" in replay(folder).problems.first[0]


@pytest.mark.requirement("JOU-2")
def test_changed_and_missing_certificates(run, folder):
    first, second, third, *_ = sorted((folder / "ring").iterdir())
    first.unlink()
    second.unlink()
    third.write_bytes(b"other")
    report = replay(folder)
    assert (report.certificates_gone, report.verdicts_recomputed) == (2, 4)
    where = f"{FIRST}:4 {bodies(run)[3]['utc']}"
    assert report.problems.first == [f"{where}: {third.name} is not the recorded certificate"]


def test_only_the_first_findings_are_listed():
    findings = Findings()
    for number in range(101):
        findings.add(str(number))
    assert (findings.count, findings.first[-1]) == (101, "99")


@pytest.mark.requirement("JOU-3")
def test_the_chain_goes_on_after_torn_and_empty_runs(run, start, folder):
    run.write_bytes(run.read_bytes()[:-9])
    (folder / SECOND).touch()
    (folder / "run-000003.jsonl").write_bytes(b'{"hash"')
    start(folder).close()
    one_line = folder / "run-000004.jsonl"
    one_line.write_bytes(one_line.read_bytes()[:-1])
    start(folder).close()
    assert bodies(folder / "run-000005.jsonl")[0]["kept"] == [True, True, 2]
    report = replay(folder)
    assert (report.problems.count, report.records, report.notes.count) == (0, 17, 4)
    assert report.notes.first[0] == f"{FIRST}: no shutdown is recorded, so its end may be missing"


def test_old_runs_may_be_removed(run, start, folder):
    head = replay(folder).head
    run.rename(run := folder / "run-123456.jsonl")
    start(folder).close()
    run.unlink()
    report = replay(folder)
    assert report.problems.count == 0
    assert report.notes.first == [
        f"run-123457.jsonl: earlier runs are absent; they ended in {head}"
    ]


def test_journals_that_cannot_be_opened(start, folder, tmp_path, stack):
    with pytest.raises(ChannelError, match=r"holds no journal$"):
        replay(tmp_path)
    with Service(Policy(), journal=folder), pytest.raises(ChannelError, match="another monitor"):
        start(folder)
    (folder / FIRST).write_bytes(b"noise\n")
    with pytest.raises(ChannelError, match=r"^journal .*malformed"):
        start(folder)
    with pytest.raises(ChannelError, match=r"^there is no journal to freeze$"):
        start().freeze()


@pytest.mark.requirement("JOU-2")
def test_the_ring_keeps_the_newest_within_its_size_across_restarts(tmp_path):
    def kept():
        return "".join(sorted(path.stem for path in (tmp_path / "ring").iterdir()))

    ring = Ring(tmp_path / "ring", 3 * 4096)
    for name, size in zip("abcd", [0, 1, 4095, 9], strict=True):
        ring.store(f"{name}.msgpack", bytes(size))
    assert kept() == "bcd"
    ring = Ring(tmp_path / "ring", 3 * 4096)
    (tmp_path / "ring" / "b.msgpack").unlink()
    ring.store("e.msgpack", bytes(4096))
    assert kept() == "de"
    ring.store("f.msgpack", bytes(99_999))
    assert kept() == "f"
    ring.freeze(tmp_path / "frozen")
    for name in "ghij":
        ring.store(f"{name}.msgpack", b"")
        assert kept() == "ghij"[: "ghij".index(name) + 1][-3:]


@pytest.mark.requirement("JOU-2")
def test_frozen_certificates_outlast_the_ring(camera, start, folder, monkeypatch):
    service = start(folder, journal={"ring_bytes": 400_000})
    camera.feed(service.submit, 3)
    frozen = service.freeze()
    camera.feed(service.submit, 3)
    assert [path.stem[-1] for path in sorted(frozen.iterdir())] == ["2", "3"]
    monkeypatch.setattr(Path, "rename", no_space)
    with pytest.raises(ChannelError, match="No space left"):
        service.freeze()
    service.close()
    record = bodies(folder / FIRST)[4]
    assert (record["record"], record["folder"]) == ("freeze", frozen.name)
    assert datetime.strptime(frozen.name, "frozen-%Y%m%dT%H%M%S.%fZ").isoformat() <= record["utc"]
    report = replay(folder)
    assert (report.verdicts_recomputed, report.certificates_gone) == (4, 2)


@pytest.mark.requirement("JOU-4")
@pytest.mark.parametrize("where", ["ring", "records"])
@pytest.mark.parametrize("stops", [True, False])
def test_a_full_disk_is_never_silent(start, folder, monkeypatch, caplog, where, stops):
    service = start(folder, journal={} if stops else {"stop_on_failure": False})
    ride = Ride(service).set_off()
    with monkeypatch.context() as patch:
        patch.setattr(*((Path, "write_bytes") if where == "ring" else (os, "fsync")), no_space)
        ride.run()
        wait_for(lambda: service.status()["journal"]["failure"])
    assert ride.run(4) == ["stop journal_failed" if stops else "proceed clear"] * 4
    assert caplog.messages == [
        "the journal has failed, and records no more: [Errno 28] No space left on device"
    ]
    assert service.status()["faults"]["journal_failed"] >= 4
    service.close()
    assert len(list((folder / "ring").iterdir())) <= 9
    assert (replay(folder).problems.count, replay(folder).notes.count) == (0, 1)


@pytest.mark.requirement("JOU-4", "SRV-3")
def test_a_disk_that_hangs_does_not_hold_up_the_watchdog(
    camera, start, folder, clock, monkeypatch, stack
):
    service, hangs, wakes = start(folder, ticks=True), threading.Event(), threading.Event()
    stack.callback(wakes.set)
    monkeypatch.setattr(os, "fsync", lambda _: hangs.set() or wakes.wait())
    camera.feed(service.submit, 1)
    hangs.wait()
    hangs.clear()
    monkeypatch.setattr(Path, "write_bytes", lambda *_: hangs.set() or wakes.wait())
    threading.Thread(target=service.submit, args=(b"",)).start()
    hangs.wait()
    clock.advance(500)
    assert any(each.cause == "silence" for each in service.directives())

    monkeypatch.setattr("monitor.shell.journal.MAX_BACKLOG", service._journal._queue.qsize() + 1)
    assert brief(service.stop(Cause.DELAY)) == "stop delay"
    assert service.status()["journal"]["failure"] is None
    service.stop(Cause.DELAY)
    assert service.status()["journal"]["failure"] == "the disk does not keep up"
    monkeypatch.setattr("monitor.shell.journal.CLOSE_S", 0.01)
    service.close()
    assert not wakes.is_set()


def test_the_watchdogs_own_firing_is_recorded(camera, start, folder, clock):
    service = start(folder, ticks=True, channel={"watchdog_ms": 20, "heartbeat_ms": 19})
    service.submit(camera.certificate())
    clock.advance(20)
    wait_for(lambda: (folder / FIRST).read_bytes().count(b"\n") >= 3)
    last = bodies(folder / FIRST)[2]
    assert (last["event"], last["directive"][1]) == ("Tick", "silence")
