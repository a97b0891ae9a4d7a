"""The verdict on one sign claim (SIG-8, SIG-9)."""

import math

from monitor.decide.sign import rule_on_claim, sign_conditions
from monitor.decode.certificate import SignClaim
from monitor.judge.reasons import breaches
from monitor.measure.pixels import Pixels, box_edges
from monitor.measure.sign import measure_disc
from monitor.policy import Policy
from monitor.verdict import SignVerdict

HALF_TURN_DEG = 180  # after which a bar looks the same


def judge_sign(claim: SignClaim, image: Pixels, policy: Policy) -> SignVerdict:
    left, top, right, bottom = box = box_edges(claim.box, image)
    label, width, height = claim.label, right - left, bottom - top
    disc = measure_disc(image[top:bottom, left:right])
    bands = policy.signs.bands
    accepted, stop = rule_on_claim(label, width, height, disc, bands, policy.stop_signs.bands)
    reasons = () if accepted else breaches(sign_conditions(label, width, height, disc), bands)
    angle = math.degrees(math.atan2(disc.bar_y, disc.bar_x)) % HALF_TURN_DEG if disc else None
    return SignVerdict(
        label, box, accepted, reasons, looks_like_stop=stop, angle_deg=angle, disc=disc
    )
