"""Whether the fused map is one corridor (COR-2), and how far it is sound (COR-4 to COR-10)."""

from collections.abc import Sequence
from typing import NamedTuple

from monitor.decide.codes import Code
from monitor.decide.conditions import Bands, Condition, all_hold

MILLI, HALF = 1000, 500
NO_FORK_MM = 1 << 62
# Each stretch is sampled in this many rows.
ROWS = 12
SIDE_POSITIONS = 6
SIDE_SAMPLES = SIDE_POSITIONS * ROWS
GRAIN_POSITIONS = 13


class Outline(NamedTuple):
    rows: int
    area: int
    quarters: tuple[int, int, int, int]  # their areas, from the bottom up


class View(NamedTuple):
    """The camera, in the maps' pixels. The first three are in thousandths."""

    horizon: int
    tolerance: int
    track_column: int
    row_mm: int  # R
    width_mm: int  # C
    spacing_mm: int
    map_width: int
    image_width: int


class Run(NamedTuple):
    row: int
    left: int
    width: int


class Stretch(NamedTuple):
    near: Run
    far: Run
    narrowest: int
    widest: int
    kink: int
    any_votes: int
    all_votes: int
    beside: int  # track samples on the side that has more


class Rails(NamedTuple):
    """Sums over the sampled rows; the grain over its positions too."""

    left_ridge: int
    right_ridge: int
    grain: int


class Walk(NamedTuple):
    walked: int = 0
    certified: int = 0  # stretches, from the nearest
    ended: bool = False


def outline_conditions(outline: Outline, map_height: int, track_pixels: int) -> list[Condition]:
    first, second, third, fourth = outline.quarters
    return [
        (Code.TRACK_LENGTH, outline.rows, map_height),
        (Code.TRACK_STRAY, outline.area, track_pixels),
        (Code.TRACK_NARROWING, second, first),
        (Code.TRACK_NARROWING, third, second),
        (Code.TRACK_NARROWING, fourth, third),
    ]


def below_horizon(row: int, view: View) -> int:
    return row * MILLI + HALF - view.horizon


def horizon_distance_mm(row: int, view: View) -> int:
    """As if the horizon were as high as it may be, which makes every row as near as it may be."""
    return view.row_mm * MILLI // max(below_horizon(row, view) + view.tolerance, 1)


def range_m(far: Run, view: View) -> int:
    return min(horizon_distance_mm(far.row, view), view.width_mm // (far.width + 1)) // MILLI


def start_condition(near: Run, view: View) -> Condition:
    offset = abs(near.left * MILLI + near.width * HALF - view.track_column)
    return Code.TRACK_START, offset * view.spacing_mm, near.width * MILLI * MILLI


def bend_condition(a: Run, b: Run, c: Run, view: View) -> Condition:
    rows_ab, rows_bc, rows_ac = a.row - b.row, b.row - c.row, a.row - c.row
    middle_a, middle_b, middle_c = 2 * a.left + a.width, 2 * b.left + b.width, 2 * c.left + c.width
    # In pixels times 16 rows_ac.
    bow = 8 * abs(middle_b * rows_ac - middle_a * rows_bc - middle_c * rows_ab)
    excess = bow - (16 + b.width) * rows_ac
    scale = view.spacing_mm * view.row_mm * view.row_mm * a.width * b.width * c.width
    depth = view.width_mm * view.width_mm
    per_km = MILLI * MILLI
    return Code.TRACK_BEND, excess * scale * per_km, 8 * rows_ac * rows_ab * rows_bc * depth * depth


def stretch_conditions(stretch: Stretch, view: View, fork_mm: int) -> list[Condition]:
    far, near = below_horizon(stretch.far.row, view), below_horizon(stretch.near.row, view)
    row_scale, reach = view.row_mm * MILLI, far + view.tolerance
    coarsest_width = min(view.map_width, view.image_width)
    narrowest, widest = stretch.narrowest, stretch.widest
    return [
        (Code.TRACK_COLUMNS, narrowest * coarsest_width, view.map_width),
        (Code.TRACK_ROWS, row_scale, reach * reach),
        (Code.TRACK_FORK, fork_mm - horizon_distance_mm(stretch.far.row, view), MILLI),
        (
            Code.TRACK_TOO_NARROW,
            (narrowest + 1) * row_scale,
            (far - view.tolerance) * view.width_mm,
        ),
        (Code.TRACK_TOO_WIDE, (widest - 1) * row_scale, (near + view.tolerance) * view.width_mm),
        (Code.TRACK_JUMP, (stretch.kink - 2) * view.spacing_mm, narrowest * MILLI),
        (Code.TRACK_DISAGREEMENT, stretch.all_votes, stretch.any_votes),
    ]


def fork_distance_mm(stretches: Sequence[Stretch], view: View, bands: Bands) -> int:
    for stretch in stretches:
        if not all_hold([(Code.TRACK_BRANCH, stretch.beside, SIDE_SAMPLES)], bands):
            return horizon_distance_mm(stretch.far.row, view)
    return NO_FORK_MM


def soundness(stretches: Sequence[Stretch], i: int, view: View, fork_mm: int) -> list[Condition]:
    """Every condition on stretch i, but for the rails."""
    conditions = stretch_conditions(stretches[i], view, fork_mm)
    if i == 0:
        conditions.insert(0, start_condition(stretches[0].near, view))
    else:
        conditions.append(
            (Code.TRACK_WIDENS, stretches[i].widest - 1, stretches[i - 1].narrowest + 1)
        )
    if i >= 2:
        for a, b in ((i - 2, i - 1), (0, i // 2)):
            conditions.append(
                bend_condition(stretches[a].far, stretches[b].far, stretches[i].far, view)
            )
    return conditions


def rail_conditions(rails: Rails) -> list[Condition]:
    left, right = GRAIN_POSITIONS * rails.left_ridge, GRAIN_POSITIONS * rails.right_ridge
    noise = rails.grain + GRAIN_POSITIONS * ROWS
    return [
        (Code.TRACK_FAINTER_RAIL, min(left, right), noise),
        (Code.TRACK_CLEARER_RAIL, max(left, right), noise),
    ]


def advance(walk: Walk, sound: bool, shows_rails: bool) -> Walk:
    bridging = walk.certified < walk.walked
    if walk.ended or not sound or (bridging and not shows_rails):
        return Walk(walk.walked, walk.certified, True)
    return Walk(walk.walked + 1, walk.walked + 1 if shows_rails else walk.certified)
