"""A frame through the networks, to the claims of one certificate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from controller.certify.builder import build_certificate
from controller.images import Pixels
from controller.signs.detector import Detection, Detector


class TrackNetworks(Protocol):
    def maps(self, frame: Pixels, /) -> Sequence[Pixels]: ...


@dataclass(frozen=True)
class Claims:
    """None is no claim. With none at all the certificate is empty, and the directive is stop."""

    pixels: Pixels | None = None
    detections: Sequence[Detection] | None = None
    maps: Sequence[Pixels] | None = None

    def certificate(self) -> bytes:
        found = self.detections
        signs = None if found is None else [(each.label, each.box) for each in found]
        return build_certificate(self.pixels, signs, self.maps)


@dataclass(frozen=True)
class Perception:
    detector: Detector | None
    ensemble: TrackNetworks | None

    def claims(self, pixels: Pixels | None) -> Claims:
        if pixels is None:
            return Claims()
        return Claims(
            pixels,
            self.detector.detect(pixels) if self.detector else None,
            self.ensemble.maps(pixels) if self.ensemble else None,
        )
