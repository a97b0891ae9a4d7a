"""How far a picture is good enough to certify that it shows no further Sh0 (SGT-1 to SGT-6)."""

from typing import NamedTuple

from monitor.decide.codes import Code
from monitor.decide.conditions import Bands, Condition, Ratio, all_hold
from monitor.decide.zone import MILLI

STEPS = 10  # the sight shortens by tenths
SMALLEST_SIGN_PX = 20  # that the search finds
# The blur allowed grows with a sign's size between these: every lens has some, and an edge wider
# than suits the largest cannot be measured.
LEAST_BLUR_SIZE_PX, MOST_BLUR_SIZE_PX = 32, 64
# A camera's picture changes from most samples to the next; a drawn one from hardly any.
LEAST_GRAIN = 125  # in thousandths
# Averaging leaves a landscape its texture, even if half is covered; and a drawing with noise none.
LEAST_TEXTURE = 80  # in thousandths


class Visibility(NamedTuple):
    """The figures of SGT-2, in grey levels unless noted."""

    contrast: int  # of the zone at the full sight
    darkest_tile: int
    flattest_tile: int
    grain: int  # in thousandths
    dimmest_row: int
    flattest_column: int
    skyline: int  # its contrast after averaging
    texture: int  # in thousandths
    edge_widths: tuple[Ratio, ...]  # in pixels: down, across, both without specks, the softest part
    ground: tuple[int, ...]  # the contrast at each step, from the nearest
    top_rows: tuple[int, ...]  # of the zone at each step; negative above the picture


def readable_px(readable_sign_px: int, min_side_px: int) -> int:
    return max(readable_sign_px, min_side_px, SMALLEST_SIGN_PX)


def full_sight_mm(focal: int, sign_mm: int, sign_px: int) -> int:
    return focal * sign_mm // (MILLI * sign_px)


def picture_conditions(seen: Visibility) -> list[Condition]:
    dark, blank = (Code.SIGHT_DARK, seen.darkest_tile, 1), (Code.SIGHT_BLANK, seen.flattest_tile, 1)
    return [dark, blank] if seen.grain >= LEAST_GRAIN else [dark]


def part_conditions(seen: Visibility) -> list[Condition]:
    """The search measures a sign against the zone's contrast, so no part may fall far below it."""
    shade = Code.SIGHT_SHADE, seen.dimmest_row, seen.contrast
    cover = Code.SIGHT_COVER, seen.flattest_column, seen.contrast
    skyline = Code.SIGHT_SKYLINE, seen.skyline, seen.contrast
    return [shade, cover, skyline] if seen.texture >= LEAST_TEXTURE else [shade]


def step_conditions(seen: Visibility, step: int, sign_px: int) -> list[Condition]:
    """For the distance of `step` tenths of the full sight."""
    size_px = min(max(sign_px * STEPS // step, LEAST_BLUR_SIZE_PX), MOST_BLUR_SIZE_PX)
    blur = [(Code.SIGHT_BLUR, rise, slope * size_px) for rise, slope in seen.edge_widths]
    return [(Code.SIGHT_CONTRAST, seen.ground[step - 1], 1), *blur]


def sight(
    full_mm: int, sign_px: int, seen: Visibility, clutter: list[Condition], bands: Bands
) -> tuple[int, list[Condition]]:
    """The sight in mm, and the conditions of which one ends it."""
    table = clutter + picture_conditions(seen) + part_conditions(seen)
    if not all_hold(table, bands):
        return 0, table
    clear = 0
    for step in range(1, STEPS + 1):
        table = step_conditions(seen, step, sign_px)
        if not all_hold(table, bands):
            break
        clear = step
    # A high sign that is above the picture at the end of the sight stays above it as it nears.
    view = [(Code.SIGHT_VIEW, seen.top_rows[clear - 1], 1)] if clear else []
    return full_mm * clear // STEPS if all_hold(view, bands) else 0, table + view
