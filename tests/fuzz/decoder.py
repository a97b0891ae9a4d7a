"""Any bytes get a verdict, are well formed just when the reference says so, and make an event."""

import msgspec
import numpy as np

from controller import build_certificate
from monitor import Cause, Policy, Verdict, check
from monitor.decide.codes import Code
from monitor.decode.certificate import decode
from monitor.events import Pictures, fault_of, frame_of
from spec.reference.certificate import is_certificate

POLICY = Policy()
LIMITS = msgspec.structs.asdict(POLICY.limits)


def seeds() -> list[bytes]:
    rng = np.random.default_rng(0)
    grey, colour = (rng.integers(0, 256, shape, np.uint8) for shape in [(20, 20), (2, 3, 3)])
    maps = rng.integers(0, 256, (3, 6, 4), np.uint8)
    signs = [(label, (0.5, 0.5, 1, 1)) for label in ("Sh0", "Sh1", "Wn7")]
    return [
        build_certificate(grey, signs[:1]),
        build_certificate(maps=maps),
        build_certificate(colour, signs, maps, counter=1, time_us=2, seal=bytes(32)),
    ]


def run(data: bytes) -> None:
    verdict = check(data, POLICY)
    codes = {reason.code for reason in verdict.reasons}
    assert Code.INTERNAL_ERROR not in codes, verdict
    assert verdict.accepted != bool(codes)
    assert is_certificate(data, LIMITS) != bool(codes & {Code.MALFORMED, Code.OVER_LIMIT})
    assert msgspec.json.decode(msgspec.json.encode(verdict), type=Verdict) == verdict
    if fault_of(verdict) is None:
        certificate = decode(data, POLICY.limits)
        frame_of(verdict, certificate.image, Cause.CLEAR, 0, POLICY)
        Pictures(POLICY, None, 0).admit(certificate, 2)
        assert Pictures(POLICY, bytes(32), 0).admit(certificate, 2)[0] == Cause.BAD_SEAL
