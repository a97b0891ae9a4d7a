"""Frames through the networks, in parallel, and then to the monitor, in order."""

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

    def certify(frame: Frame) -> tuple[Frame, Claims, bytes]:
        claims = perception.claims(frame.pixels)
        certificate = claims.certificate()
        if certificates:
            (certificates / f"{frame.name}.msgpack").write_bytes(certificate)
        return frame, claims, certificate

    if certificates:
        certificates.mkdir(parents=True, exist_ok=True)
    for frame, claims, certificate in map_in_order(certify, frames):
        yield Report(frame, claims, *link.submit(certificate))
