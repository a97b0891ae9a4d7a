"""The verdict on one sign claim (SIG-8, SIG-9)."""

import math

from monitor.decide.sign import Label, looks_like_stop, sign_conditions
from monitor.decode.certificate import SignClaim
from monitor.judge.reasons import breaches
from monitor.measure.pixels import Pixels, box_edges
from monitor.measure.sign import measure_disc
from monitor.policy import Policy
from monitor.verdict import SignVerdict


def judge_sign(claim: SignClaim, image: Pixels, policy: Policy) -> SignVerdict:
    left, top, right, bottom = box = box_edges(claim.box, image)
    width, height = right - left, bottom - top
    disc = measure_disc(image[top:bottom, left:right])
    reasons = breaches(sign_conditions(claim.label, width, height, disc), policy.signs.bands)
    # An accepted sign looks like stop exactly if it is an Sh0, as proofs/ shows.
    stop = (
        looks_like_stop(width, height, disc, policy.stop_signs.bands)
        if reasons
        else claim.label is Label.SH0
    )
    angle = math.degrees(math.atan2(disc.bar_y, disc.bar_x)) % 180 if disc else None
    return SignVerdict(claim.label, box, not reasons, reasons, stop, angle, disc)
