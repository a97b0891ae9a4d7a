"""What is found, what covers it, and which pictures are judged."""

from monitor.decide.conditions import all_hold
from monitor.decide.search import (
    Spot,
    claimed_diameter,
    covers,
    housing,
    is_omitted,
    is_stop_sign,
    proportions_condition,
    same_place,
)
from monitor.decide.sign import Disc, Label
from monitor.decide.zone import Box
from monitor.policy.search import FOUND_BANDS, Sight
from proofs.sign_theorems import DEFAULTS, SH0, angle_passes
from proofs.theorem import UNBOUNDED, Fault, Kind, assume, implies, theorem

MODULE = "monitor.decide.search"
BANDS = Sight().bands
BOX = Box(100, 100, 140, 140)


@theorem(
    "FND-4",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(950, SH0, 240),
    faults={
        "the likeness is left out": Fault(MODULE, "*shape, likeness,", "*shape,"),
        "the shape is left out": Fault(MODULE, "*shape, likeness,", "likeness,"),
        "the contrast is left out": Fault(MODULE, "likeness, contrast]", "likeness]"),
        "a place without a disc is found": Fault(MODULE, "return False", "return True"),
    },
)
def a_place_is_found_iff_it_meets_the_table(likeness: int, disc: Disc, scene: int) -> bool:
    """And never without a disc."""
    assume((disc.area_a > 0) & (disc.area_a <= disc.area_b) & (scene > 0) & (scene <= 255))
    assume((disc.bar_x > 0) & (disc.taper_a <= disc.taper_b))
    # Far above what measuring gives, and below the open ends of the bands.
    assume((likeness <= 10**6) & (disc.roundness <= 10**6))
    for level in disc.face, disc.housing, disc.darkest_face, disc.brightest_housing:
        assume((level >= 0) & (level <= 255 * 32))
    contrast = disc.face - disc.housing
    required = (
        (likeness >= 880)
        & (100 * contrast >= 12 * 32 * scene)
        & (10 * disc.area_a >= 6 * disc.area_b)
        & (disc.taper_a >= 120)
        & (disc.taper_b <= 500)
        & (disc.roundness >= 770)
        & (2 * (disc.darkest_face - disc.housing) >= contrast)
        & (100 * (disc.brightest_housing - disc.housing) <= 33 * contrast)
        & (10**6 * abs(disc.bar_y) <= 249_328 * disc.bar_x)
    )
    with_disc, without = (
        is_stop_sign(Spot(0, 0, 0, likeness, each), scene, FOUND_BANDS) for each in (disc, None)
    )
    return (with_disc == required) & implies(without, False)


@theorem(
    "FND-4",
    kind=Kind.SAFETY,
    bounds="Any direction of the bar, and the default tolerance for claims.",
    witness=(Label.SH1, 1000, 1000),
    faults={"any bar is level": Fault("monitor.policy.search", "radians(14)", "radians(40)")},
)
def no_bar_of_a_permissive_sign_is_found(label: Label, x: int, y: int) -> bool:
    """A bar that passes for Sh1 or Wn7 is never found as an Sh0."""
    assume(label is not Label.SH0)
    spot = Spot(0, 0, 0, 1000, SH0._replace(bar_x=x, bar_y=y))
    permissive = angle_passes(label, x, y, DEFAULTS.angle)
    return implies(permissive & is_stop_sign(spot, 240, FOUND_BANDS), False)


@theorem(
    "FND-5",
    kind=Kind.SAFETY,
    bounds=UNBOUNDED,
    witness=(BOX, True, True, 120, 120, 30),
    faults={
        "any claim covers": Fault(MODULE, "looks_like_stop & governs &", "governs &"),
        "one outside the zone covers": Fault(MODULE, "& governs & same", "& same"),
        "a vast box covers": Fault(MODULE, " & holds_middle(b, a)", ""),
        "a box in another row covers": Fault(MODULE, " & (y <= 2 * outer.bottom)", ""),
        "nothing is omitted": Fault(MODULE, "governs and not covered", "False"),
    },
)
def a_governing_sh0_is_omitted_unless_a_claim_restricts_there(
    claim: Box, looks_like_stop: bool, governs: bool, x: int, y: int, diameter: int
) -> bool:
    """The claim then restricts the train, holds the disc's centre, and is centred near it."""
    assume(diameter >= 0)
    found = housing(Spot(x, y, diameter, 0, None))
    omitted = is_omitted(True, covers(claim, looks_like_stop, governs, found))
    holds = (claim.left <= x) & (x <= claim.right) & (claim.top <= y) & (y <= claim.bottom)
    near = abs(claim.left + claim.right - 2 * x) <= 2 * diameter
    return omitted | (looks_like_stop & governs & holds & near)


@theorem(
    "FND-5",
    kind=Kind.SAFETY,
    bounds=UNBOUNDED,
    witness=(BOX, 3, -2, True),
    faults={
        "no claim covers": Fault(MODULE, "& same_place(claim, found)", "& False"),
        "every sign is omitted": Fault(MODULE, "governs and not covered", "not covered"),
    },
)
def an_honest_claim_is_never_an_omission(found: Box, right: int, down: int, covered: bool) -> bool:
    """Even if its box is off by half its size; and a sign that does not govern needs no claim."""
    assume(2 * abs(right) <= found.right - found.left)
    assume(2 * abs(down) <= found.bottom - found.top)
    claim = Box(found.left + right, found.top + down, found.right + right, found.bottom + down)
    omitted = is_omitted(True, covers(claim, True, True, found)) | is_omitted(False, covered)
    return same_place(found, claim) & implies(omitted, False)


@theorem(
    "ZON-5",
    kind=Kind.SAFETY,
    bounds=UNBOUNDED,
    witness=(BOX, BOX, 29, 31, True, False),
    faults={
        "a mislabelled Sh0 is sized by its box": Fault(
            MODULE, "accepted | looks_like_stop", "accepted"
        ),
        "any disc counts": Fault(MODULE, "if accepted | looks_like_stop", "if True"),
    },
)
def no_box_changes_the_size_of_a_measured_sign(
    a: Box, b: Box, measured: int, other: int, accepted: bool, looks_like_stop: bool
) -> bool:
    """And where the crop shows no sign, what was measured in it changes nothing."""
    size = claimed_diameter(a, measured, accepted, looks_like_stop)
    if accepted or looks_like_stop:
        return size == claimed_diameter(b, measured, accepted, looks_like_stop)
    return size == claimed_diameter(a, other, accepted, looks_like_stop)


@theorem(
    "FND-7",
    kind=Kind.FORMULA,
    bounds="Cameras that are at least as wide as high.",
    witness=(854, 480, 1920, 1080),
    faults={
        "a cropped picture passes": Fault(MODULE, "excess = abs(", "excess = -("),
        "a rounded one does not": Fault(MODULE, "excess, max(", "excess, min("),
    },
)
def a_picture_is_judged_iff_its_height_is_within_a_pixel(
    width: int, height: int, full_width: int, full_height: int
) -> bool:
    """Of the height that the camera's proportions give its width."""
    assume((full_height > 0) & (full_height <= full_width))
    judged = all_hold([proportions_condition(width, height, full_width, full_height)], BANDS)
    true = width * full_height
    return judged == ((height - 1) * full_width <= true) & (true <= (height + 1) * full_width)
