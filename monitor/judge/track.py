"""The verdict on the track claim: the gate, the corridor, and its range (COR-10, COR-11)."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import truediv

from monitor.decide.codes import Code
from monitor.decide.conditions import Bands, Condition, all_hold
from monitor.decide.corridor import (
    Rails,
    Walk,
    advance,
    fork_distance_mm,
    outline_conditions,
    rail_conditions,
    range_m,
    soundness,
)
from monitor.judge.gate import score_maps
from monitor.judge.reasons import breaches
from monitor.measure.corridor import Corridor, cuts, follow
from monitor.measure.mask import Fusion
from monitor.measure.pixels import Pixels
from monitor.measure.stretches import measure_rails, measure_stretches
from monitor.policy import Policy
from monitor.policy.camera import Camera
from monitor.policy.perception import Track
from monitor.verdict import Reason, TrackVerdict

ENDS = Reason(Code.TRACK_ENDS, detail="the corridor, or the policy's greatest range, ends here")


def judge_track(maps: Sequence[Pixels], image: Pixels | None, policy: Policy) -> TrackVerdict:
    scores = score_maps(maps, policy.gate)
    camera, bands = policy.camera, policy.track.bands
    corridor = follow(maps, scores.fusion, 576 if camera else 48)
    conditions = outline_conditions(corridor.outline(), corridor.map_height, scores.track_pixels)
    metres, end, row = 0, None, None
    if image is None:
        conditions.append((Code.TRACK_NO_IMAGE, int(camera is not None), 1))
    elif camera is None:
        conditions.append((Code.TRACK_NEAR_RAILS, _near_rails(corridor, image, bands), 1))
    else:
        metres, end, row = _range(corridor, maps, scores.fusion, image, camera, policy.track)
        conditions.append((Code.TRACK_RANGE, metres, 1))
    reasons = breaches(scores.conditions, policy.gate.bands) + breaches(conditions, bands)
    if reasons:
        metres, row = 0, None
    if end and any(reason.code is Code.TRACK_RANGE for reason in reasons):
        reasons += (end,)
    confidence, agreement = truediv(*scores.confidence), truediv(*scores.agreement)
    return TrackVerdict(
        not reasons, reasons, confidence, agreement, metres if camera else None, end, row
    )


def _near_rails(corridor: Corridor, image: Pixels, bands: Bands) -> int:
    rows = corridor.runs.shape[1] // 8
    if not rows:
        return 0
    rails = measure_rails(corridor, range(0, 5 * rows, rows), image)
    return _walk(lambda _: [], rails, bands)


def _range(
    corridor: Corridor,
    maps: Sequence[Pixels],
    fusion: Fusion,
    image: Pixels,
    camera: Camera,
    track: Track,
) -> tuple[int, Reason, int | None]:
    """The range in metres, why it ends, and the last row of the maps that it covers."""
    view = camera.view(corridor.map_width, corridor.map_height, image.shape[1])
    counts = cuts(corridor, view, track.max_range_m * 1000)
    if len(counts) < 2:
        return 0, ENDS, None
    stretches = measure_stretches(corridor, counts, maps, fusion)
    fork_mm = fork_distance_mm(stretches, view, track.bands)
    table = partial(soundness, stretches, view=view, fork_mm=fork_mm)
    rails = measure_rails(corridor, counts, image)
    certified = _walk(table, rails, track.bands)
    end = ENDS
    if certified < len(stretches):
        end = breaches(table(certified) + rail_conditions(rails[certified]), track.bands)[0]
    if not certified:
        return 0, end, None
    far = stretches[certified - 1].far
    return range_m(far, view), end, far.row


def _walk(table: Callable[[int], list[Condition]], rails: Sequence[Rails], bands: Bands) -> int:
    walk = Walk()
    for i, rail in enumerate(rails):
        walk = advance(walk, all_hold(table(i), bands), all_hold(rail_conditions(rail), bands))
        if walk.ended:
            break
    return walk.certified
