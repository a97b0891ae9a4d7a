"""The channel through `railcert-monitor serve`: round trips, throughput and the watchdog."""

import json
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from bench.channel_cases import TRAIN_POLICY, Scene
from bench.report import Row, Tables, main
from controller.common.policy_file import write_policy
from monitor import Action, Client, Policy, monotonic_us, read_key
from monitor.tools.keygen import write_key

SIZES = {"small": ((256, 144), (256, 144)), "full HD": ((1920, 1080), (1920, 1056))}
SIGNS = [(label, label, 0.1 + 0.2 * k) for k, label in enumerate(["Sh1", "Wn7"] * 2)]
FEATURES = ["plain", "key", "seal", "journal", "key seal journal"]
RATES = {("full HD", "plain"): 100, ("full HD", "key seal journal"): 25}
FILLS_THE_RING = 360


class Served(NamedTuple):
    address: Path
    key: bytes | None
    camera_key: bytes | None
    lines: IO[bytes]
    pid: int


@contextmanager
def served(features: str = "plain", **channel: Any) -> Iterator[Served]:  # noqa: ANN401
    with tempfile.TemporaryDirectory() as name:
        folder, policy = Path(name), Policy.load(TRAIN_POLICY)
        write_key(folder / "key")
        write_key(folder / "seal")
        key, camera_key = (read_key(folder / x) if x in features else None for x in ("key", "seal"))
        # Signs this large can be read in the small pictures too.
        channel |= {"sign_size_m": 5.0, "camera_key_file": camera_key and str(folder / "seal")}
        write_policy(folder / "policy", replace(policy, channel=replace(policy.channel, **channel)))
        files = ["socket", "policy", "state", *({"key", "journal"} & set(features.split()))]
        options = [f"--{file}={folder / file}" for file in files]
        command = [sys.executable, "-m", "monitor", "serve", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout and process.stdout.readline()
            try:
                yield Served(folder / "socket", key, camera_key, process.stdout, process.pid)
            finally:
                process.terminate()
                process.stdout.read()


def camera(size: str, key: bytes | None = None) -> Callable[[], bytes]:
    """Each call builds a certificate, with four signs and three maps, for a new picture."""
    scene, counter = Scene(*SIZES[size], colour=size != "small"), count()
    pixels = scene.picture(SIGNS)

    def shoot() -> bytes:
        scene.refresh(pixels)
        if key is None:
            return scene.certificate(SIGNS, pixels)
        return scene.sealed(key, pixels, next(counter), time.time_ns() // 1000, SIGNS)

    return shoot


def percentiles(milliseconds: list[float]) -> Row:
    p50, p99, most = (float(f"{x:.3g}") for x in np.percentile(milliseconds, [50, 99, 100]))
    return {"runs": len(milliseconds), "p50 ms": p50, "p99 ms": p99, "max ms": most}


def round_trips(size: str, features: str, seconds: float, before: int = 3) -> Row:
    """The rate includes building and sealing each certificate; a round trip does not."""
    with served(features) as monitor, Client(monitor.address, key=monitor.key) as client:
        shoot, times, others = camera(size, monitor.camera_key), [], 0
        for _ in range(before):
            client.submit(shoot())
        began = time.perf_counter()
        while (elapsed := time.perf_counter() - began) < seconds:
            data, sent = shoot(), time.perf_counter()
            client.submit(data)
            times.append(1000 * (time.perf_counter() - sent))
            others += client.directive is None or client.directive.action != Action.PROCEED
    rate = len(times) / elapsed
    row = {"size": size, "with": features} | percentiles(times)
    row |= {"a second": round(rate, 1), "not proceed": others}
    if target := RATES.get((size, features)):
        row |= {"target": target, "met": rate >= target and not others}
    return row


def crafted() -> bytes:
    """One key of the greatest size, over which msgspec alone would spend a fifth of a second."""
    length = (64 << 20) - 7
    return b"\x81\xdb" + length.to_bytes(4) + b"a" * length + b"\x01"


def flood(address: Path, load: str) -> None:
    data = crafted() if load == "crafted" else camera("full HD")()
    with Client(address) as client:
        while True:
            client.submit(data)


def spin() -> None:
    while True:
        pass


@contextmanager
def loaded(address: Path, load: str) -> Iterator[None]:
    workers = [multiprocessing.Process(target=flood, args=(address, load)) for _ in range(2)]
    workers += [multiprocessing.Process(target=spin) for _ in range(2)]
    for worker in workers:
        worker.start()
    try:
        yield
        assert all(worker.is_alive() for worker in workers)
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


def lateness_ms(lines: IO[bytes], deadline_us: int) -> float:
    """From the deadline until another process has read the stop."""
    for line in map(json.loads, lines):
        if line["action"] == Action.STOP and line["issued_us"] >= deadline_us:
            return (monotonic_us() - deadline_us) / 1000
    raise EOFError


def feed(client: Client, shoot: Callable[[], bytes]) -> int:
    client.submit(shoot())
    while client.directive and client.directive.action != Action.PROCEED:
        client.submit(shoot())
    assert client.directive
    return client.directive.expires_us


def watchdog(load: str, runs: int) -> Row:
    """The controller falls silent while two other clients flood and two processes spin."""
    shoot, times = camera("small"), []
    with served("journal", watchdog_ms=50, heartbeat_ms=20) as monitor:
        client = Client(monitor.address)
        feed(client, shoot)
        with client, loaded(monitor.address, load):
            time.sleep(0.5)
            for _ in range(runs):
                times.append(lateness_ms(monitor.lines, feed(client, shoot)))
    met = bool(np.percentile(times, 99) <= 10)
    return {"load": f"{load} from other clients"} | percentiles(times) | {"target": 10, "met": met}


def measure(quick: bool) -> Tables:
    def seconds(case: tuple[str, str]) -> float:
        return 0.3 if quick else 15 if case in RATES else 1.5

    cases = [(size, features) for size in SIZES for features in FEATURES]
    watchdogs = [watchdog(load, 20 if quick else 300) for load in ("full HD", "crafted")]
    trips = [round_trips(*case, seconds(case)) for case in cases]
    if not quick:
        ring_full = round_trips(*cases[-1], seconds(cases[-1]), before=FILLS_THE_RING)
        trips.append(ring_full | {"with": f"{FEATURES[-1]}, ring full"})
    return {
        "Round trips": trips,
        "From the watchdog's deadline to stop": watchdogs,
    }


if __name__ == "__main__":
    main(__doc__, measure)
