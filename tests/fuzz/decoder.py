"""Any bytes get a verdict, are well formed just when the reference says so, and make an event."""

import msgspec
import numpy as np

from bench.channel_cases import TRAIN_POLICY
from controller import build_certificate
from monitor import Action, Cause, Policy, Verdict, check
from monitor.decide.codes import Code
from monitor.decide.pictures import Clocks
from monitor.decide.state import Kept, initial
from monitor.decide.supervisor import step
from monitor.past import no_past
from monitor.pipeline import Arrival, assess
from monitor.policy.rules import supervisor_rules
from spec.reference.certificate import is_certificate

POLICY = Policy()
LIMITS = msgspec.structs.asdict(POLICY.limits)
WITH_CAMERA = Policy.load(TRAIN_POLICY)
RULES = supervisor_rules(WITH_CAMERA)
ARRIVAL = Arrival(Clocks(9, 9, 9), Cause.CLEAR, initial(Kept(), 0, RULES), no_past(0))


def seeds() -> list[bytes]:
    rng = np.random.default_rng(0)
    grey, colour = (rng.integers(0, 256, shape, np.uint8) for shape in [(20, 20), (9, 16, 3)])
    maps = rng.integers(0, 256, (3, 6, 4), np.uint8)
    signs = [(label, (0.5, 0.5, 1, 1)) for label in ("Sh0", "Sh1", "Wn7")]
    return [
        build_certificate(grey, signs[:1], time_us=2),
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
    for camera_key in None, bytes(32):
        assessed = assess(data, ARRIVAL, WITH_CAMERA, RULES, camera_key)
        assert Code.INTERNAL_ERROR not in {reason.code for reason in assessed.verdict.reasons}
        assert camera_key is None or assessed.event.fault != Cause.CLEAR
        assert step(ARRIVAL.state, assessed.event, 9, RULES)[1].action == Action.STOP
