"""A million small certificates on one connection: memory, and each verdict against `check`."""

import re
from pathlib import Path

import cv2
import numpy as np

from bench.channel import served
from bench.report import Tables, main
from controller import build_certificate
from controller.common.progress import progress
from controller.training.signs.render.drawing import BAR_DEG, draw_face
from monitor import Client, check

HOUR_MS = 3_600_000
FLAT_KIB = 1024
# A picture without the camera's proportions would be rejected unjudged.
WIDTH, HEIGHT = 96, 54
MEMORY_EVERY = 20_000


def small_certificates() -> list[bytes]:
    """True and false claims on signs of many sizes, and some that are cut short."""
    rng, labels, certificates = np.random.default_rng(0), list(BAR_DEG), []
    for number in range(101):
        shown, claimed = (labels[index] for index in rng.integers(3, size=2))
        side = 24 + number % 25
        face = cv2.resize(
            draw_face(rng, BAR_DEG[shown]), (side, side), interpolation=cv2.INTER_AREA
        )
        picture = np.full((HEIGHT, WIDTH, 3), 128, np.uint8)
        picture[:side, :side] = face
        box = np.array([side / 2, side / 2, side, side]) / [WIDTH, HEIGHT, WIDTH, HEIGHT]
        data = build_certificate(picture, [(claimed, box.tolist())])
        certificates.append(data if number % 10 else data[:-1])
    return certificates


def resident_kib(pid: int) -> int:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def measure(quick: bool) -> Tables:
    total, certificates = 2 * MEMORY_EVERY if quick else 1_000_000, small_certificates()
    mismatched, memory = 0, []
    # Nobody reads the directives meanwhile, and a busy machine may pause either side.
    with (
        served(stall_ms=HOUR_MS, idle_ms=HOUR_MS) as monitor,
        Client(monitor.address, timeout_s=3600) as client,
    ):
        expected = [check(data, monitor.policy) for data in certificates]
        for number in progress(range(total), "soak", unit="certificate"):
            index = number % len(certificates)
            mismatched += client.submit(certificates[index]) != expected[index]
            if (number + 1) % MEMORY_EVERY == 0:
                memory.append(resident_kib(monitor.pid))
    row = {"answered": total, "mismatched": mismatched, f"KiB at {MEMORY_EVERY:,}": memory[0]}
    met = not mismatched and max(memory) - memory[0] <= FLAT_KIB
    return {"Soak": [{**row, "most KiB": max(memory), "last KiB": memory[-1], "met": met}]}


if __name__ == "__main__":
    main(__doc__, measure)
