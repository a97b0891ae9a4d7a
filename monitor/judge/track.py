"""The verdict on the track claim: the gate, the corridor, and its range (COR-10, COR-11)."""

from collections.abc import Sequence
from operator import truediv
from typing import NamedTuple

from monitor.decide.codes import Code
from monitor.decide.corridor import MILLI, Run, outline_conditions
from monitor.decide.track import (
    NO_REACH,
    Reach,
    certify,
    picture_condition,
    walk_near_rails,
    walk_range,
)
from monitor.judge.gate import score_maps
from monitor.judge.reasons import breaches
from monitor.measure.corridor import OUTLINE_ROWS, RANGE_ROWS, Corridor, cuts, follow, near_cuts
from monitor.measure.mask import Fusion
from monitor.measure.pixels import Pixels
from monitor.measure.stretches import measure_rails, measure_stretches
from monitor.policy import Policy
from monitor.policy.camera import Camera
from monitor.policy.perception import Track
from monitor.verdict import Reason, TrackVerdict

ENDS = Reason(Code.TRACK_ENDS, detail="the corridor, or the policy's greatest range, ends here")


class JudgedTrack(NamedTuple):
    verdict: TrackVerdict
    # The farthest run of each certified stretch, from the nearest, in the maps' pixels.
    certified: tuple[Run, ...]


def judge_track(maps: Sequence[Pixels], image: Pixels | None, policy: Policy) -> JudgedTrack:
    camera, bands = policy.camera, {**policy.gate.bands, **policy.track.bands}
    scores = score_maps(maps, policy.gate)
    corridor = follow(maps, scores.fusion, RANGE_ROWS if camera else OUTLINE_ROWS)
    near, reach, end = 0, NO_REACH, None
    if image is not None and camera is not None:
        reach, end = _range(corridor, maps, scores.fusion, image, camera, policy.track)
    elif image is not None:
        near = walk_near_rails(measure_rails(corridor, near_cuts(corridor), image), bands)

    conditions = [
        *scores.conditions,
        *outline_conditions(corridor.outline(), corridor.map_height, scores.track_pixels),
        picture_condition(image is not None, camera is not None, near, reach),
    ]
    accepted, certified = certify(conditions, bands, reach)
    reasons = () if accepted else breaches(conditions, bands)
    if end and any(reason.code is Code.TRACK_RANGE for reason in reasons):
        reasons += (end,)
    verdict = TrackVerdict(
        accepted=accepted,
        reasons=reasons,
        confidence=truediv(*scores.confidence),
        agreement=truediv(*scores.agreement),
        range_m=certified.range_m if camera else None,
        range_end=end,
        range_row=certified.ends[-1].row if certified.ends else None,
    )
    return JudgedTrack(verdict, certified.ends)


def _range(
    corridor: Corridor,
    maps: Sequence[Pixels],
    fusion: Fusion,
    image: Pixels,
    camera: Camera,
    track: Track,
) -> tuple[Reach, Reason]:
    """How far the walk gets, and why no farther."""
    view = camera.view(corridor.map_width, corridor.map_height, image.shape[1])
    counts = cuts(corridor, view, track.max_range_m * MILLI)
    stretches = measure_stretches(corridor, counts, maps, fusion)
    rails = measure_rails(corridor, counts, image)
    reach, beyond = walk_range(stretches, rails, view, track.bands)
    return reach, breaches(beyond, track.bands)[0] if beyond else ENDS
