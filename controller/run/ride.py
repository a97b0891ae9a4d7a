"""Frames through the networks, in parallel, and then to the monitor, in order."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from controller.common.workers import map_in_order
from controller.run.frames import Frame
from controller.run.link import Link
from controller.run.perception import Claims, Perception
from controller.run.report import Report


def ride(
    frames: Iterable[Frame], perception: Perception, link: Link, certificates: Path | None = None
) -> Iterator[Report]:
    """An unreadable frame is sent and saved too, as an empty certificate, which stops the train."""

    def certify(read: tuple[Frame, int]) -> tuple[Frame, Claims, bytes]:
        frame, time_us = read
        claims = perception.claims(frame.pixels)
        certificate = claims.certificate(time_us)
        if certificates:
            (certificates / f"{frame.name}.msgpack").write_bytes(certificate)
        return frame, claims, certificate

    if certificates:
        certificates.mkdir(parents=True, exist_ok=True)
    # Timed here, since the workers finish in any order, and their time is the picture's age.
    timed = ((frame, time.time_ns() // 1000) for frame in frames)
    for frame, claims, certificate in map_in_order(certify, timed):
        yield Report(frame, claims, *link.submit(certificate))
