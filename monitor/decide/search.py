"""Whether a measured place is an Sh0 (FND-4), and whether a claim covers it (FND-5 to FND-7)."""

from typing import NamedTuple

from monitor.decide.codes import Code
from monitor.decide.conditions import Bands, Condition, all_hold
from monitor.decide.sign import GRID, LEVEL, Disc, Label, sign_conditions
from monitor.decide.zone import MILLI, Box

# About twice the most that a real frame has shown.
MOST_POINTS, MOST_PLACES = 5000, 20
USUAL_DISC_SHARE = 730  # of its housing


class Spot(NamedTuple):
    """The figures of FND-3. All but the disc's are in thousandths."""

    x: int
    y: int
    diameter: int
    likeness: int
    disc: Disc | None


def is_stop_sign(spot: Spot, scene_contrast: int, bands: Bands) -> bool:
    """Only shapes and shares count, which neither dusk nor haze changes."""
    if spot.disc is None:
        return False
    shape = [row for row in sign_conditions(Label.SH0, GRID, GRID, spot.disc) if row[0] in bands]
    likeness = (Code.FOUND_LIKENESS, spot.likeness, MILLI)
    contrast = (Code.FOUND_CONTRAST, spot.disc.face - spot.disc.housing, LEVEL * scene_contrast)
    return all_hold([*shape, likeness, contrast], bands)


def housing(spot: Spot) -> Box:
    half = spot.diameter * MILLI // (2 * USUAL_DISC_SHARE)
    return Box(spot.x - half, spot.y - half, spot.x + half, spot.y + half)


def holds_middle(outer: Box, inner: Box) -> bool:
    x, y = inner.left + inner.right, inner.top + inner.bottom
    across = (2 * outer.left <= x) & (x <= 2 * outer.right)
    return across & (2 * outer.top <= y) & (y <= 2 * outer.bottom)


def same_place(a: Box, b: Box) -> bool:
    return holds_middle(a, b) & holds_middle(b, a)


def covers(claim: Box, looks_like_stop: bool, governs: bool, found: Box) -> bool:
    return looks_like_stop & governs & same_place(claim, found)


def is_omitted(governs: bool, covered: bool) -> bool:
    return governs and not covered


def clutter_conditions(points: int, places: int) -> list[Condition]:
    return [(Code.SIGN_CLUTTER, points, MOST_POINTS), (Code.SIGN_CLUTTER, places, MOST_PLACES)]


def proportions_condition(width: int, height: int, full_width: int, full_height: int) -> Condition:
    """By how many pixels the image's shorter side misses the camera's proportions."""
    excess = abs(width * full_height - height * full_width)
    return Code.IMAGE_PROPORTIONS, excess, max(full_width, full_height)


def claimed_diameter(box: Box, measured: int, accepted: bool, looks_like_stop: bool) -> int:
    """Where the crop shows no sign, its disc means nothing, and the box stands for a housing."""
    if accepted | looks_like_stop:
        return measured
    return max(box.right - box.left, box.bottom - box.top) * USUAL_DISC_SHARE // MILLI
