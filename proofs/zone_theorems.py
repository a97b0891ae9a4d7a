"""Which signs govern. The premises describe the world: where a sign and the track really are."""

from monitor.decide.zone import (
    Box,
    Lens,
    Mark,
    Span,
    Survey,
    Zone,
    clearance_mm,
    least_distance_mm,
    mark,
    place,
    spans,
    too_high,
    track_columns,
    uncertified,
)
from proofs.theorem import UNBOUNDED, Fault, Kind, assume, implies, theorem

MODULE = "monitor.decide.zone"
LENS = Lens(2_000_000, 455_000, 24_000, 1_049_000, 2880)
ZONE = Zone(4000, 4000, 6000, 500, 100_000, 900)
NEAR, FAR = Mark(11_000, 12_000, 1_040_000, 250), Mark(30_000, 40_000, 1_020_000, 250)
BOX = Box(1_200_000, 480_000, 1_240_000, 520_000)


@theorem(
    "ZON-1",
    kind=Kind.SAFETY,
    bounds=UNBOUNDED,
    witness=(2_000_000, 500, 500, 25_000, 29_000),
    faults={"takes the usual disc for the least": Fault(MODULE, "SHARE = 600", "SHARE = 730")},
)
def no_sign_stands_nearer_than_its_least_distance(
    focal: int, least_mm: int, true_mm: int, distance_mm: int, diameter: int
) -> bool:
    """For any sign of at least the policy's size, if its disc measures 0.6 of it or more."""
    assume((focal > 0) & (least_mm > 0) & (least_mm <= true_mm) & (distance_mm > 0))
    assume((diameter > 0) & (10 * diameter * distance_mm >= 6 * focal * true_mm))
    lens, zone = LENS._replace(focal=focal), ZONE._replace(sign_mm=least_mm)
    return least_distance_mm(diameter, lens, zone) <= distance_mm


@theorem(
    "ZON-1",
    kind=Kind.SAFETY,
    bounds=UNBOUNDED,
    witness=(2_000_000, 500, 25_000, 29_000),
    faults={"halves the distance": Fault(MODULE, "SHARE = 600", "SHARE = 300")},
)
def the_least_distance_is_not_needlessly_short(
    focal: int, size_mm: int, distance_mm: int, diameter: int
) -> bool:
    """It is at least 70% of the truth for a sign of the policy's size, with a disc of 6/7."""
    assume((focal > 0) & (size_mm > 0) & (distance_mm > 0) & (diameter > 0))
    assume(7 * diameter * distance_mm <= 6 * focal * size_mm)
    lens, zone = LENS._replace(focal=focal), ZONE._replace(sign_mm=size_mm)
    return 10 * (least_distance_mm(diameter, lens, zone) + 1) > 7 * distance_mm


@theorem(
    "ZON-2",
    kind=Kind.SAFETY,
    bounds="Rows that lie below the horizon wherever that may be.",
    witness=(655_000, 455_000, 28_800, LENS),
    faults={
        "near ignores the tolerance": Fault(MODULE, "below + lens.tolerance", "below"),
        "far ignores the tolerance": Fault(MODULE, "below - lens.tolerance", "below"),
    },
)
def a_mark_holds_the_true_distance_of_its_row(
    row: int, horizon: int, distance_mm: int, lens: Lens
) -> bool:
    """Wherever within its tolerance the true horizon is."""
    assume((lens.horizon - lens.tolerance <= horizon) & (horizon <= lens.horizon + lens.tolerance))
    assume((row > lens.horizon + lens.tolerance) & (distance_mm > 0))
    assume(distance_mm * (row - horizon) == lens.focal * lens.height_mm)
    known = mark(row, 0, 0, lens)
    return (known.near_mm <= distance_mm) & (distance_mm <= known.far_mm)


@theorem(
    "ZON-3",
    kind=Kind.SAFETY,
    bounds="Tracks of one curvature, taken as parabolas; a mark at 30 m and distances to 60 m in "
    "steps of 5 m.",
    witness=(900, 250, 100, 100_000),
    faults={
        "the track cannot curve": Fault(MODULE, "curve_mm + lever_mm", "lever_mm"),
        "the camera is above the centre": Fault(MODULE, "apart * zone.start_mm + ", ""),
    },
)
def an_uncertified_track_stays_within_its_margin(
    aside_mm: int, error_mm: int, bend: int, start_mm: int
) -> bool:
    """For a track that passes near the camera and near the mark, and bends by `bend` of 100."""
    assume((-start_mm <= aside_mm) & (aside_mm <= start_mm) & (bend >= -100) & (bend <= 100))
    assume((-FAR.error_mm <= error_mm) & (error_mm <= FAR.error_mm))
    zone, at, within = ZONE._replace(start_mm=start_mm), FAR.near_mm, True
    scale = 200 * ZONE.radius_mm
    for z in range(0, 60_001, 5000):
        # From the ray through the mark, times `scale` and `at`.
        stray = scale * (aside_mm * (at - z) + error_mm * z) + bend * z * (z - at) * at
        margin = scale * at * uncertified(FAR, z, zone).margin_mm
        within &= (-margin <= stray) & (stray <= margin)
    return within


@theorem(
    "ZON-4",
    kind=Kind.SAFETY,
    bounds=UNBOUNDED,
    witness=(160_000, 2_000_000, 20_000, 25_000, 250, 2000),
    faults={"the margin is added": Fault(MODULE, "- span.margin_mm", "+ span.margin_mm")},
)
def a_clearance_is_never_more_than_the_true_offset(
    gap: int, focal: int, from_mm: int, distance_mm: int, margin_mm: int, offset_mm: int
) -> bool:
    """For a sign `gap` columns beyond a span, at any distance from the span's on."""
    assume((focal > 0) & (gap >= 0) & (from_mm <= distance_mm))
    assume((offset_mm + margin_mm) * focal >= gap * distance_mm)
    span = Span(from_mm, 0, 0, margin_mm)
    return clearance_mm(gap, span, LENS._replace(focal=focal)) <= offset_mm


@theorem(
    "ZON-4",
    kind=Kind.SAFETY,
    bounds=UNBOUNDED,
    witness=(BOX, 455_000, 20_000, 25_000, LENS, 6000),
    faults={
        "the horizon cannot move": Fault(MODULE, "- lens.tolerance - box.bottom", "- box.bottom"),
        "the top edge counts": Fault(MODULE, "- box.bottom", "- box.top"),
        "a low sign can be too high": Fault(MODULE, "(above > 0) & ", ""),
    },
)
def no_sign_within_the_zones_height_is_too_high(
    box: Box, horizon: int, least_mm: int, distance_mm: int, lens: Lens, height_mm: int
) -> bool:
    """Whatever its true distance from the least on, and wherever the true horizon is."""
    assume((lens.focal > 0) & (least_mm >= 0) & (least_mm <= distance_mm))
    assume(lens.horizon - lens.tolerance <= horizon)
    assume((horizon - box.bottom) * distance_mm <= (height_mm - lens.height_mm) * lens.focal)
    return implies(too_high(box, least_mm, lens, ZONE._replace(height_mm=height_mm)), False)


@theorem(
    "ZON-3",
    kind=Kind.SAFETY,
    bounds="A line of two marks, at 11 m and 30 m, in any columns.",
    witness=(20_000, 50_000, 25_000, 1_040_000, 1_020_000, 1_030_000),
    faults={
        "takes one mark's column": Fault(MODULE, "max(a.column, b.column)", "a.column"),
        "drops a stretch too early": Fault(MODULE, "<= b.far_mm", "<= b.near_mm"),
        "forgets the track under the train": Fault(MODULE, "return before + ", "return "),
        "forgets the track beyond": Fault(MODULE, "max(start_mm, survey.sight_mm)", "start_mm"),
    },
)
def the_spans_reach_wherever_a_sign_can_stand(
    near_mm: int, sight_mm: int, distance_mm: int, first: int, last: int, column: int
) -> bool:
    """They hold each certified point that is not too near, and both ends of the distances."""
    assume((near_mm >= 0) & (near_mm <= distance_mm))
    line = NEAR._replace(column=first), FAR._replace(column=last)
    track = spans(near_mm, Survey(LENS, ZONE, line, 20, sight_mm))
    between = ((first <= column) & (column <= last)) | ((last <= column) & (column <= first))
    certified = between & (NEAR.near_mm <= distance_mm) & (distance_mm <= FAR.far_mm)
    held = begins = ends = False
    for span in track:
        held |= (span.distance_mm <= distance_mm) & (span.left <= column) & (column <= span.right)
        begins |= span.distance_mm == near_mm
        ends |= span.distance_mm >= sight_mm
    return implies(certified, held) & begins & ends


@theorem(
    "ZON-4",
    kind=Kind.FORMULA,
    bounds="The Nordland camera, two marks, and a least distance of 20 m; any box and zone.",
    witness=(BOX, 4000, 4000, 6000),
    faults={
        "the far edge counts": Fault(MODULE, "box.left - span.right", "box.right - span.right"),
        "the sides are swapped": Fault(MODULE, "right_mm - left_mm", "left_mm - right_mm"),
        "one side is unbounded": Fault(MODULE, " & (left_mm <= zone.left_mm)", ""),
        "height does not count": Fault(MODULE, "beside and not high", "beside"),
    },
)
def a_sign_governs_unless_every_span_clears_it(
    box: Box, left_mm: int, right_mm: int, height_mm: int
) -> bool:
    """Or it is too high. An offset is to the side on which every span clears it."""
    assume((box.left <= box.right) & (left_mm >= 0) & (right_mm >= 0))
    zone = ZONE._replace(left_mm=left_mm, right_mm=right_mm, height_mm=height_mm)
    survey = Survey(LENS, zone, (NEAR, FAR), 20, 50_000)
    placed = place(box, 30_000, survey)
    off_right = off_left = on_right = True
    for span in spans(20_000, survey):
        off_right &= clearance_mm(box.left - span.right, span, LENS) > right_mm
        off_left &= clearance_mm(span.left - box.right, span, LENS) > left_mm
        on_right &= clearance_mm(box.left - span.right, span, LENS) > 0
    outside = off_right | off_left | too_high(box, 20_000, LENS, zone)
    return (placed.governs != outside) & ((placed.offset_mm > 0) == on_right)


@theorem(
    "FND-1",
    kind=Kind.SAFETY,
    bounds="The Nordland camera, marks at 11 m and 30 m in any columns, and a sight of 50 m.",
    witness=(1_040_000, 1_020_000),
    faults={
        "only the certified track is searched": Fault(
            MODULE, "max(survey.sight_mm, last.near_mm)", "last.near_mm"
        )
    },
)
def the_searched_columns_hold_the_track_to_the_end_of_the_sight(first: int, last: int) -> bool:
    """Both marks, and at each metre beyond them wherever the track may have curved to."""
    line = NEAR._replace(column=first), FAR._replace(column=last)
    left, right = track_columns(Survey(LENS, ZONE, line, 20, 50_000))
    held = (left <= first) & (first <= right)
    for z in range(FAR.near_mm, 50_001, 1000):
        margin = uncertified(line[-1], z, ZONE).margin_mm * LENS.focal
        held &= ((last - left) * z >= margin) & ((right - last) * z >= margin)
    return held
