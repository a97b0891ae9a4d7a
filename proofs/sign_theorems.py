"""Theorems on the sign decision, for any integer measurements and any valid policy."""

from typing import NamedTuple, get_args

from monitor.decide.codes import Code
from monitor.decide.conditions import Bands, all_hold
from monitor.decide.sign import (
    Disc,
    Label,
    looks_like_stop,
    road_sign_conditions,
    rule_on_claim,
    sign_conditions,
)
from monitor.policy.perception import Angle, Signs
from proofs.condition_theorems import Pair, in_band
from proofs.theorem import UNBOUNDED, Fault, Kind, assume, implies, theorem

MODULE = "monitor.decide.sign"
# Read from the policy's own validation, so that relaxing it breaks the theorems.
WIDEST_ANGLE = Signs(angle_tolerance_deg=get_args(Angle)[1].le).bands[Code.SIGN_ANGLE][1]


class Limits(NamedTuple):
    """Any bands at all, named as their codes."""

    size: Pair
    aspect: Pair
    area: Pair
    balance: Pair
    separation: Pair
    fill: Pair
    least_taper: Pair
    most_taper: Pair
    roundness: Pair
    contrast: Pair
    face_level: Pair
    bar_brightness: Pair
    bar_level: Pair
    housing_brightness: Pair
    housing_level: Pair
    face_marks: Pair
    bar_paleness: Pair
    angle: Pair


CODES = [Code(f"sign_{name}") for name in Limits._fields]
BANDS = Signs().bands
DEFAULTS = Limits(*(BANDS[code] for code in CODES))
SH0 = Disc(220, 220, 330, 330, 6300, 11800, 990, 1000, 0, 7000, 6900, 300, 400, 400, 300, 250, 50)


def bands(limits: Limits) -> Bands:
    halves = {Code.SIGN_HALVES: BANDS[Code.SIGN_HALVES]}
    return halves | dict(zip(CODES, limits, strict=True))


def passes(label: Label, box: Pair, disc: Disc | None, limits: Limits) -> bool:
    return all_hold(sign_conditions(label, *box, disc), bands(limits))


def angle_passes(label: Label, x: int, y: int, band: Pair) -> bool:
    """The angle's row alone. A sign passes only if it does, by the first theorem."""
    row = sign_conditions(label, 40, 40, SH0._replace(bar_x=x, bar_y=y))[-1]
    return all_hold([row], {Code.SIGN_ANGLE: band})


def required(label: Label, box: Pair, disc: Disc, limits: Limits) -> bool:
    """SIG-1 and SIG-3 to SIG-7, as spec/ states them."""
    small, large = sorted((disc.area_a, disc.area_b))
    blunt, pointed = sorted((disc.taper_a, disc.taper_b))
    f, h, x, y = disc.face, disc.housing, disc.bar_x, disc.bar_y
    c, d = disc.bar_core, disc.darkest_around
    tangent = {Label.SH0: (y, x), Label.SH1: (y - x, y + x), Label.WN7: (x, y)}[label]
    return (
        in_band(min(box), 1, limits.size)
        & in_band(*box, limits.aspect)
        & in_band(small + large, 2048, limits.area)
        & in_band(small, large, limits.balance)
        & in_band(disc.separation, 1000, limits.separation)
        & in_band(disc.fill, 1000, limits.fill)
        & in_band(blunt, 1000, limits.least_taper)
        & in_band(pointed, 1000, limits.most_taper)
        & in_band(disc.roundness, 1000, limits.roundness)
        & in_band(f - h, 32, limits.contrast)
        & in_band(disc.darkest_face - h, f - h, limits.face_level)
        & in_band(disc.brightest_bar, f, limits.bar_brightness)
        & in_band(disc.brightest_bar - h, f - h, limits.bar_level)
        & in_band(h, f, limits.housing_brightness)
        & in_band(disc.brightest_housing - h, f - h, limits.housing_level)
        & implies(label is Label.SH1, in_band(disc.face_marks, f, limits.face_marks))
        & implies(label is Label.SH1, in_band(c * (c - d), f * f, limits.bar_paleness))
        & in_band(abs(tangent[0]), abs(tangent[1]), limits.angle)
    )


@theorem(
    *("SIG-1", "SIG-3", "SIG-4", "SIG-5", "SIG-6", "SIG-7"),
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(Label.SH0, (40, 40), SH0, DEFAULTS),
    faults={
        "the fill is ignored": Fault(MODULE, "(Code.SIGN_FILL, disc.fill, MILLI),", ""),
        "marks are ignored": Fault(MODULE, "MARKS, disc.face_marks", "MARKS, 0"),
        "paleness rejects a stop": Fault(MODULE, "label is Label.SH1", "label is not Label.WN7"),
    },
)
def a_sign_passes_iff_it_meets_the_ontology(
    label: Label, box: Pair, disc: Disc, limits: Limits
) -> bool:
    """A claim is accepted if and only if its measurements meet SIG-1 and SIG-3 to SIG-7."""
    return passes(label, box, disc, limits) == required(label, box, disc, limits)


@theorem(
    "SIG-3",
    kind=Kind.SAFETY,
    bounds=UNBOUNDED,
    witness=(Label.SH0, (40, 40), DEFAULTS),
    faults={
        "missing halves pass": Fault(MODULE, "(Code.SIGN_HALVES, 0, 1)", "(Code.SIGN_HALVES, 1, 1)")
    },
)
def no_sign_passes_without_two_halves(label: Label, box: Pair, limits: Limits) -> bool:
    """A crop in which no two halves were found is never accepted."""
    missing = sign_conditions(label, *box, None)[-1] == (Code.SIGN_HALVES, 0, 1)
    return missing & implies(passes(label, box, None, limits), False)


@theorem(
    "SIG-8",
    kind=Kind.SAFETY,
    bounds="The angle's row alone, for any bar and any tolerance that a policy allows.",
    witness=(Label.SH0, Label.SH1, 1000, 0, DEFAULTS.angle, DEFAULTS.angle),
    faults={"a policy may allow 23 degrees": Fault("monitor.policy.perception", "le=22", "le=23")},
)
def no_measurement_passes_as_two_signs(
    a: Label, b: Label, x: int, y: int, band_a: Pair, band_b: Pair
) -> bool:
    """No bar suits two labels under valid tolerances; admitting 23 degrees would refute this."""
    assume(a is not b)
    assume((band_a[1] <= WIDEST_ANGLE) & (band_b[1] <= WIDEST_ANGLE))
    return implies(angle_passes(a, x, y, band_a) & angle_passes(b, x, y, band_b), False)


@theorem(
    "SIG-8",
    kind=Kind.SAFETY,
    bounds="The angle's row alone, for any bar and any tolerance that a policy allows.",
    witness=(1000, -1000, DEFAULTS.angle),
    faults={
        "the bar is mirrored": Fault(
            MODULE, "= AXES[label]", "= AXES[label]; disc = disc._replace(bar_y=-disc.bar_y)"
        )
    },
)
def a_mirrored_sh1_never_passes(x: int, y: int, band: Pair) -> bool:
    """A bar that falls to the right is never an Sh1."""
    assume((band[1] <= WIDEST_ANGLE) & (((x > 0) & (y < 0)) | ((x < 0) & (y > 0))))
    return implies(angle_passes(Label.SH1, x, y, band), False)


@theorem(
    "SIG-3",
    kind=Kind.FORMULA,
    bounds="A box of 40 by 40 pixels.",
    witness=(Label.SH0, SH0),
    faults={
        "only the first half's taper counts": Fault(
            MODULE, "min(disc.taper_a, disc.taper_b)", "disc.taper_a"
        )
    },
)
def the_order_of_contours_does_not_matter(label: Label, disc: Disc) -> bool:
    """Swapping the halves, which also reverses the bar, gives the same table of conditions."""
    swapped = Disc(
        disc.area_b,
        disc.area_a,
        disc.taper_b,
        disc.taper_a,
        *disc[4:7],
        -disc.bar_x,
        -disc.bar_y,
        *disc[9:],
    )
    return sign_conditions(label, 40, 40, disc) == sign_conditions(label, 40, 40, swapped)


@theorem(
    "SIG-9",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=((40, 40), SH0, DEFAULTS),
    faults={
        "the wrong label": Fault(MODULE, "sign_conditions(Label.SH0,", "sign_conditions(Label.WN7,")
    },
)
def a_crop_looks_like_stop_iff_it_is_an_sh0_by_the_stop_table(
    box: Pair, disc: Disc, limits: Limits
) -> bool:
    """With wider bands, an accepted Sh0 therefore looks like stop, and no other accepted sign."""
    return looks_like_stop(*box, disc, bands(limits)) == required(Label.SH0, box, disc, limits)


@theorem(
    "SIG-9",
    kind=Kind.SAFETY,
    bounds="Any measurements whose first half has the lesser area and taper, any bands, "
    "and any stop bands that a policy allows with them.",
    witness=(Label.SH1, (40, 40), SH0, DEFAULTS, DEFAULTS),
    faults={
        "an accepted Sh0 is no stop": Fault(MODULE, "True, label is Label.SH0", "True, False"),
        "a rejected claim is taken at its word": Fault(
            MODULE, "False, looks_like_stop(", "False, label is Label.SH0 and looks_like_stop("
        ),
        "the narrow bands decide": Fault(MODULE, "disc, stop_bands)", "disc, bands)"),
        "the stop bands accept": Fault(MODULE, "disc), bands):", "disc), stop_bands):"),
    },
)
def no_label_hides_a_stop(
    label: Label, box: Pair, disc: Disc, limits: Limits, stop_limits: Limits
) -> bool:
    """Whatever is claimed, accepted or not, the ruling says stop iff the crop looks like stop."""
    assume((disc.area_a <= disc.area_b) & (disc.taper_a <= disc.taper_b))
    valid = stop_limits.angle[1] <= WIDEST_ANGLE
    for (least, most), (stop_least, stop_most) in zip(limits, stop_limits, strict=True):
        valid &= (stop_least <= least) & (most <= stop_most)
    assume(valid)
    accepted, stop = rule_on_claim(label, *box, disc, bands(limits), bands(stop_limits))
    looks = looks_like_stop(*box, disc, bands(stop_limits))
    return (accepted == passes(label, box, disc, limits)) & (stop == looks)


@theorem(
    "SIG-6",
    kind=Kind.SAFETY,
    bounds="Any levels, in a disc of fixed shape and a box of 40 by 40; the default policy.",
    witness=(6400, 2000, 3200, 2200),
    faults={
        "Sh1 is not asked": Fault(MODULE, "label is Label.SH1", "label is Label.WN7"),
        "the mean housing": Fault(MODULE, "- disc.darkest_around", "- disc.housing"),
        "a lax default": Fault("monitor.policy.perception", "= 0.038", "= 0.05"),
    },
)
def a_pale_bar_before_something_darker_is_no_sh1(
    face: int, housing: int, core: int, darkest: int
) -> bool:
    """No Sh1 has a bar of 0.4 of its face or more, and 0.1 of its face above its surroundings."""
    assume((10 * core >= 4 * face) & (10 * (core - darkest) >= face))
    levels = face, face, housing, housing, core, core, darkest
    disc = Disc(*SH0[:7], 1000, 1000, *levels)
    return implies(passes(Label.SH1, (40, 40), disc, DEFAULTS), False)


@theorem(
    "SIG-6",
    kind=Kind.FORMULA,
    bounds="The rows for Sh1 alone, for a plain face and any levels of a grid; the default policy.",
    witness=(6400, 1000, 0),
    faults={"brightness alone": Fault(MODULE, "bar_core * excess", "bar_core * disc.bar_core")},
)
def a_dark_bar_or_an_even_one_is_never_too_pale(face: int, core: int, darkest: int) -> bool:
    """A bar of at most 0.19 of the face passes, and so does one no paler than what is around it."""
    assume((face > 0) & (face <= 255 * 32) & (core >= 0) & (darkest >= 0) & (darkest <= 255 * 32))
    assume((100 * core <= 19 * face) | (core <= darkest))
    disc = SH0._replace(face=face, bar_core=core, darkest_around=darkest, face_marks=0)
    return all_hold(road_sign_conditions(disc), BANDS)
