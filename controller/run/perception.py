"""A frame through the networks, to the claims of one certificate."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from controller.certificate import build_certificate
from controller.common.images import Pixels
from controller.signs.detector import Detection, Detector
from monitor import Policy, check
from monitor.decide.sign import Label

EDGE_MARGIN = 0.05  # of its size: a box this near the edge of the picture touches it


class TrackNetworks(Protocol):
    def maps(self, frame: Pixels, /) -> Sequence[Pixels]: ...


@dataclass(frozen=True)
class Claims:
    """None is no claim. With none at all the certificate is empty, and the directive is stop."""

    pixels: Pixels | None = None
    detections: Sequence[Detection] | None = None
    maps: Sequence[Pixels] | None = None
    distant: Sequence[Detection] = ()  # found, but too small to be read, and so not claimed
    cut_off: Sequence[Detection] = ()  # likewise, for lying partly outside the picture

    def certificate(self, time_us: int | None = None) -> bytes:
        """`time_us` is when the picture was taken, as UTC. By default it is now."""
        found = self.detections
        signs = None if found is None else [(each.label, each.box) for each in found]
        taken_us = None if self.pixels is None else time_us
        return build_certificate(self.pixels, signs, self.maps, time_us=taken_us)


@dataclass(frozen=True)
class Perception:
    """`policy` is the monitor's. If it is unknown, every detection is claimed."""

    detector: Detector | None
    ensemble: TrackNetworks | None
    policy: Policy | None = field(default_factory=Policy)

    def claims(self, pixels: Pixels | None) -> Claims:
        if pixels is None:
            return Claims()
        maps = self.ensemble.maps(pixels) if self.ensemble else None
        if self.detector is None:
            return Claims(pixels, None, maps)
        return self.claim(pixels, self.detector.detect(pixels), maps)

    def claim(
        self, pixels: Pixels, found: Sequence[Detection], maps: Sequence[Pixels] | None
    ) -> Claims:
        distant = [each for each in found if self._too_small(each, pixels)]
        near = [each for each in found if each not in distant]
        cut_off = [each for each in near if self._cut_off(each, pixels)]
        return Claims(pixels, [x for x in near if x not in cut_off], maps, distant, cut_off)

    def _too_small(self, detection: Detection, pixels: Pixels) -> bool:
        """Such a sign lies beyond the sight, so the train can still halt for it later.

        Claimed, it would get the frame rejected on the way to every signal.
        """
        if self.policy is None:
            return False
        rows, columns = pixels.shape[:2]
        side_px: float = max(detection.box[2] * columns, detection.box[3] * rows)
        return side_px < self.policy.channel.readable_sign_px

    def _cut_off(self, detection: Detection, pixels: Pixels) -> bool:
        """Every signal that the train passes leaves the picture, and would hold it as it does.

        Whatever may be an Sh0 is claimed all the same.
        """
        x, y, width, height = detection.box
        inside = min(min(x, 1 - x) / width, min(y, 1 - y) / height) > 0.5 + EDGE_MARGIN
        if inside or self.policy is None or detection.label == Label.SH0:
            return False
        signs = check(Claims(pixels, [detection]).certificate(), self.policy).signs
        return any(not (sign.accepted or sign.looks_like_stop) for sign in signs)
