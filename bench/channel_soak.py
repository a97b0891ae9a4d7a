"""A million small certificates on one connection: memory, and each verdict against `check`."""

import re
from pathlib import Path

import cv2
import numpy as np

from bench.channel import served
from bench.channel_cases import TRAIN_POLICY
from bench.report import Tables, main
from controller import build_certificate
from controller.common.progress import progress
from controller.training.signs.render.drawing import BAR_DEG, draw_face
from monitor import Client, Policy, check

HOUR_MS = 3_600_000
FLAT_KIB = 1024


def small_certificates() -> list[bytes]:
    """True and false claims on signs of many sizes, and some that are cut short."""
    rng, labels, certificates = np.random.default_rng(0), list(BAR_DEG), []
    for number in range(101):
        shown, claimed = (labels[index] for index in rng.integers(3, size=2))
        side = 24 + number % 25
        face = cv2.resize(
            draw_face(rng, BAR_DEG[shown]), (side, side), interpolation=cv2.INTER_AREA
        )
        data = build_certificate(face, [(claimed, (0.5, 0.5, 1, 1))])
        certificates.append(data if number % 10 else data[:-1])
    return certificates


def resident_kib(pid: int) -> int:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def measure(quick: bool) -> Tables:
    total, certificates = 40_000 if quick else 1_000_000, small_certificates()
    policy = Policy.load(TRAIN_POLICY)
    expected = [check(data, policy) for data in certificates]
    mismatched, memory = 0, []
    # Nobody reads the directives meanwhile, and a busy machine may pause either side.
    with (
        served(stall_ms=HOUR_MS, idle_ms=HOUR_MS) as monitor,
        Client(monitor.address, timeout_s=3600) as client,
    ):
        for number in progress(range(total), "soak", unit="certificate"):
            index = number % len(certificates)
            mismatched += client.submit(certificates[index]) != expected[index]
            if (number + 1) % 20_000 == 0:
                memory.append(resident_kib(monitor.pid))
    row = {"answered": total, "mismatched": mismatched, "KiB at 20,000": memory[0]}
    met = not mismatched and max(memory) - memory[0] <= FLAT_KIB
    return {"Soak": [{**row, "most KiB": max(memory), "last KiB": memory[-1], "met": met}]}


if __name__ == "__main__":
    main(__doc__, measure)
