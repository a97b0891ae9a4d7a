"""The verdict on the track claim."""

from collections.abc import Sequence
from operator import truediv

from monitor.judge.gate import score_maps
from monitor.judge.reasons import breaches
from monitor.measure.pixels import Pixels
from monitor.policy import Policy
from monitor.verdict import TrackVerdict


def judge_track(maps: Sequence[Pixels], image: Pixels | None, policy: Policy) -> TrackVerdict:
    scores = score_maps(maps, policy.gate)
    reasons = breaches(scores.conditions, policy.gate.bands)
    return TrackVerdict(
        not reasons, reasons, truediv(*scores.confidence), truediv(*scores.agreement)
    )
