"""The checks that `signs evaluate` compares, each over a range of tolerances."""

from collections.abc import Callable, Sequence
from functools import partial

import msgspec
import numpy as np

from controller.certificate import build_certificate
from controller.common.errors import InputError
from controller.common.images import Pixels
from controller.signs.detector import Detection
from controller.training.signs.analysis.paper import Deltas, paper_sign
from monitor import Policy, check
from monitor.policy.perception import Signs

Check = Callable[[Pixels, Sequence[Detection]], list[bool]]

OURS, PAPER, PAPER_ABSOLUTE = "our monitor", "paper's monitor", "paper's, absolute angles"
# Slack 0 is a method's own tolerances. For ours, 1 is the policy's [stop_signs], its widest;
# for the paper's, each step of 0.5 doubles its three relative tolerances.
SLACKS = (-0.3, -0.2, -0.1, 0.0, 0.2, 0.4, 0.7, 1.0)


def sign_checks(policy: Policy) -> dict[str, dict[float, Check]]:
    """By method and slack."""
    return {
        PAPER: {slack: _papers(slack, absolute=False) for slack in SLACKS},
        PAPER_ABSOLUTE: {slack: _papers(slack, absolute=True) for slack in SLACKS},
        OURS: {slack: partial(_ours, loosen(policy, slack)) for slack in SLACKS},
    }


def loosen(policy: Policy, slack: float) -> Policy:
    """Moves every tolerance of [signs] that share of the way to [stop_signs]."""
    if not slack:
        return policy
    fields = {}
    for name, own in msgspec.structs.asdict(policy.signs).items():
        widest = getattr(policy.stop_signs, name, own)  # some limits are for Sh1 alone
        fields[name] = np.maximum(0, own + slack * np.subtract(widest, own)).round(6).tolist()
    fields["min_side_px"] = policy.signs.min_side_px
    return msgspec.structs.replace(policy, signs=msgspec.convert(fields, Signs))


def _ours(policy: Policy, frame: Pixels, detections: Sequence[Detection]) -> list[bool]:
    accepted = []
    most = max(1, policy.limits.signs)
    for start in range(0, len(detections), most):
        signs = [(each.label, each.box) for each in detections[start : start + most]]
        verdict = check(build_certificate(frame, signs), policy)
        if not verdict.signs:
            raise InputError(f"the monitor refused a whole certificate: {verdict.reasons[0]}")
        accepted += [sign.accepted for sign in verdict.signs]
    return accepted


def _papers(slack: float, absolute: bool) -> Check:
    deltas = Deltas(absolute=absolute)
    names = "area", "orientation", "angle"
    deltas = deltas._replace(**{name: getattr(deltas, name) * 4**slack for name in names})
    return lambda frame, detections: [
        paper_sign(frame, each.label, each.box, deltas) for each in detections
    ]
