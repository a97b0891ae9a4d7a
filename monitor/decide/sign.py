"""Whether a measured crop shows the claimed sign (SIG-1, SIG-3 to SIG-7), or a stop (SIG-9)."""

from enum import StrEnum
from typing import NamedTuple

from monitor.decide.codes import Code
from monitor.decide.conditions import Bands, Condition, all_hold

GRID = 32  # cells to a side
GRID_HALF_CELLS = 2 * GRID * GRID
MILLI = 1000
# The face has this many probes, and so has the housing.
PROBES_PER_RING = 8
CELLS_PER_PROBE = 4
# Levels are in these parts of a grey level, so that the mean of a ring is an integer.
LEVEL = PROBES_PER_RING * CELLS_PER_PROBE


class Label(StrEnum):
    SH0 = "Sh0"
    SH1 = "Sh1"
    WN7 = "Wn7"


# The direction of each label's bar, with y up.
AXES = {Label.SH0: (1, 0), Label.SH1: (1, 1), Label.WN7: (0, 1)}


class Disc(NamedTuple):
    """The figures of SIG-2. Areas are in half cells, shape is in thousandths."""

    area_a: int
    area_b: int
    taper_a: int
    taper_b: int
    separation: int
    fill: int
    roundness: int
    bar_x: int  # with bar_y, the direction of the bar in the image, y up
    bar_y: int
    face: int  # the levels, from here on
    darkest_face: int
    housing: int
    brightest_housing: int
    brightest_bar: int
    # Stored verdicts may lack these three.
    bar_core: int = 0
    darkest_around: int = 0  # on the housing, or just past an end of the bar
    face_marks: int = 0  # how much the face varies, uneven light aside


def sign_conditions(label: Label, width: int, height: int, disc: Disc | None) -> list[Condition]:
    box = [(Code.SIGN_SIZE, min(width, height), 1), (Code.SIGN_ASPECT, width, height)]
    if disc is None:
        return [*box, (Code.SIGN_HALVES, 0, 1)]
    axis_x, axis_y = AXES[label]
    along = disc.bar_x * axis_x + disc.bar_y * axis_y
    across = disc.bar_x * axis_y - disc.bar_y * axis_x
    contrast = disc.face - disc.housing
    return [
        *box,
        (Code.SIGN_AREA, disc.area_a + disc.area_b, GRID_HALF_CELLS),
        (Code.SIGN_BALANCE, min(disc.area_a, disc.area_b), max(disc.area_a, disc.area_b)),
        (Code.SIGN_SEPARATION, disc.separation, MILLI),
        (Code.SIGN_FILL, disc.fill, MILLI),
        (Code.SIGN_LEAST_TAPER, min(disc.taper_a, disc.taper_b), MILLI),
        (Code.SIGN_MOST_TAPER, max(disc.taper_a, disc.taper_b), MILLI),
        (Code.SIGN_ROUNDNESS, disc.roundness, MILLI),
        (Code.SIGN_CONTRAST, contrast, LEVEL),
        (Code.SIGN_FACE_LEVEL, disc.darkest_face - disc.housing, contrast),
        (Code.SIGN_BAR_BRIGHTNESS, disc.brightest_bar, disc.face),
        (Code.SIGN_BAR_LEVEL, disc.brightest_bar - disc.housing, contrast),
        (Code.SIGN_HOUSING_BRIGHTNESS, disc.housing, disc.face),
        (Code.SIGN_HOUSING_LEVEL, disc.brightest_housing - disc.housing, contrast),
        *(road_sign_conditions(disc) if label is Label.SH1 else []),
        (Code.SIGN_ANGLE, abs(across), abs(along)),
    ]


def road_sign_conditions(disc: Disc) -> list[Condition]:
    """What tells an Sh1 from the road sign that ends a restriction, whose bar has its angle."""
    # That bar is striped: both pale against the face, and paler than what is around it.
    excess = disc.bar_core - disc.darkest_around
    return [
        (Code.SIGN_FACE_MARKS, disc.face_marks, disc.face),
        (Code.SIGN_BAR_PALENESS, disc.bar_core * excess, disc.face * disc.face),
    ]


def looks_like_stop(width: int, height: int, disc: Disc | None, stop_bands: Bands) -> bool:
    return all_hold(sign_conditions(Label.SH0, width, height, disc), stop_bands)


def rule_on_claim(
    label: Label, width: int, height: int, disc: Disc | None, bands: Bands, stop_bands: Bands
) -> tuple[bool, bool]:
    """Whether the claim is accepted, and whether its crop looks like stop."""
    if all_hold(sign_conditions(label, width, height, disc), bands):
        # The stop bands are the wider, and no bar suits two labels: the second table is spared.
        return True, label is Label.SH0
    return False, looks_like_stop(width, height, disc, stop_bands)
