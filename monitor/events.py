"""Turns a certificate and its verdict into the supervisor's event (SUP-12)."""

from collections import deque

import numpy as np
from msgspec import UNSET

from monitor.decide.causes import Cause
from monitor.decide.codes import Code
from monitor.decide.conditions import ONE
from monitor.decide.holds import Aspect, Box, Sighting
from monitor.decide.link import ABSENT, Shot, admit_shot
from monitor.decide.sign import Label
from monitor.decide.supervisor import Fault, Frame
from monitor.decode.certificate import Certificate, Image
from monitor.policy import Policy
from monitor.policy.section import millionths
from monitor.seal import is_sealed
from monitor.verdict import SignVerdict, Verdict

# A prime number of words, so that the folding does not line up with a picture's rows.
FOLD_WORDS = 509
UNJUDGED = {Code.NO_CLAIM: Cause.CLAIM_MISSING, Code.INTERNAL_ERROR: Cause.INTERNAL_ERROR}


def fault_of(verdict: Verdict) -> Fault | None:
    """The event for a certificate in which nothing was judged."""
    if verdict.signs_searched or verdict.track is not None:
        return None
    return Fault(UNJUDGED.get(verdict.reasons[0].code, Cause.MALFORMED))


def frame_of(
    verdict: Verdict, image: Image | None, fault: Cause, time_us: int, policy: Policy
) -> Frame:
    track, reach_mm = verdict.track, sight_mm(image, policy)
    if track is not None and track.accepted:
        reach_mm = min(reach_mm, (track.range_m or 0) * 1000)
    rejected = track is not None and not track.accepted
    sightings = tuple(_sighting(sign, image) for sign in verdict.signs) if image else ()
    has_signs, has_track = verdict.signs_searched, track is not None
    return Frame(fault, time_us, has_signs, has_track, rejected, reach_mm, sightings)


def sight_mm(image: Image | None, policy: Policy) -> int:
    """How far away a sign still has the least size that the monitor reads."""
    camera = policy.camera
    if camera is None:
        return 0
    product = millionths(camera.focal_px) * millionths(policy.channel.sign_size_m)
    least_px = max(policy.channel.readable_sign_px, policy.signs.min_side_px)
    sight = product * 1000 // (least_px * ONE * ONE)
    if image is None:
        return sight
    return min(sight, sight * image.width // camera.width, sight * image.height // camera.height)


def _sighting(sign: SignVerdict, image: Image) -> Sighting:
    left, right = (x * ONE // image.width for x in sign.box[::2])
    top, bottom = (y * ONE // image.height for y in sign.box[1::2])
    box = Box(left, top, right, bottom)
    if sign.looks_like_stop or (sign.accepted and sign.label == Label.SH0):
        return Sighting(box, Aspect.STOP)
    return Sighting(box, Aspect.PERMISSIVE if sign.accepted else Aspect.REJECTED)


class Pictures:
    """Remembers the last pictures, to tell a new one from a forged, old or frozen one."""

    def __init__(self, policy: Policy, camera_key: bytes | None, utc_us: int) -> None:
        self._channel, self._key = policy.channel, camera_key
        # Nothing from before the start counts: an earlier run may have seen it (SEA-2).
        self._last = Shot(ABSENT, utc_us)
        self._recent: deque[bytes] = deque(maxlen=policy.channel.pictures_remembered)

    def admit(self, certificate: Certificate, utc_us: int) -> tuple[Cause, int | None]:
        """The picture's fault, or CLEAR; and its age, if a seal vouches for that."""
        image, age_us = certificate.image, None
        if self._key is not None and not is_sealed(self._key, image):
            return Cause.BAD_SEAL, None
        if image is not None:
            shot = Shot(*(ABSENT if x is UNSET else x for x in (image.counter, image.time_us)))
            limits = self._channel.max_picture_age_ms, self._channel.clock_tolerance_ms
            self._last, cause = admit_shot(self._last, shot, utc_us, *(ms * 1000 for ms in limits))
            if cause != Cause.CLEAR:
                return cause, None
            age_us = None if self._key is None else utc_us - shot.time_us
        parts = [image.data] if image else certificate.track.maps if certificate.track else []
        fingerprint = b"".join(map(_fold, parts))
        repeated = fingerprint in self._recent  # SEA-3
        self._recent.append(fingerprint)
        return Cause.FROZEN if repeated else Cause.CLEAR, age_us


def _fold(pixels: memoryview) -> bytes:
    """Equal pixels fold to equal sums, five times as fast as a CRC. A chance match only stops."""
    whole = len(pixels) - len(pixels) % (8 * FOLD_WORDS)
    sums = np.frombuffer(pixels[:whole], np.uint64).reshape(-1, FOLD_WORDS).sum(axis=0)
    return bytes(sums.data) + pixels[whole:]
