"""How far a picture certifies that no Sh0 was missed."""

from monitor.decide.search import MOST_PLACES, MOST_POINTS, clutter_conditions
from monitor.decide.sight import Visibility, full_sight_mm, readable_px, sight
from monitor.policy.search import Sight
from proofs.theorem import UNBOUNDED, Fault, Kind, assume, implies, theorem

MODULE = "monitor.decide.sight"
BANDS = Sight().bands
PerEdge = tuple[int, int, int, int, int]
PerStep = tuple[int, int, int, int, int, int, int, int, int, int]
CLEAR = Visibility(240, 100, 40, 900, 150, 150, 200, 500, ((200, 80),) * 5, (200,) * 10, (9,) * 10)


def sight_mm(seen: Visibility, points: int = 0, places: int = 0) -> int:
    return sight(50_000, 20, seen, clutter_conditions(points, places), BANDS)[0]


@theorem(
    "SGT-1",
    kind=Kind.SAFETY,
    bounds=UNBOUNDED,
    witness=(2_000_000, 500, 20, 18, 40_000),
    faults={
        "the search's limit does not count": Fault(MODULE, "px, SMALLEST_SIGN_PX)", "px, 1)"),
        "the claims' limit does not count": Fault(MODULE, "px, min_side_px, S", "px, S"),
        "rounds up": Fault(MODULE, "(MILLI * sign_px)", "(MILLI * sign_px) + 1"),
    },
)
def every_sign_within_the_full_sight_is_readable(
    focal: int, sign_mm: int, readable: int, min_side: int, distance_mm: int
) -> bool:
    """It has the policy's readable size, the least size of a claim, and 20 pixels."""
    assume(0 < distance_mm <= full_sight_mm(focal, sign_mm, readable_px(readable, min_side)))
    size, pixel = focal * sign_mm, 1000 * distance_mm
    return (size >= readable * pixel) & (size >= min_side * pixel) & (size >= 20 * pixel)


@theorem(
    *("FND-6", "SGT-3"),
    kind=Kind.SAFETY,
    bounds="The default policy, and a picture that is otherwise clear.",
    witness=(300, 2, 100, 40, 900),
    faults={
        "clutter does not count": Fault(MODULE, "clutter + picture", "picture"),
        "places are unbounded": Fault("monitor.decide.search", "R, places, MOST", "R, 0, MOST"),
        "points are unbounded": Fault("monitor.decide.search", "R, points, MOST", "R, 0, MOST"),
        "a drawn picture may be black": Fault(MODULE, "else [dark]", "else []"),
        "a camera's may be flat": Fault(MODULE, "[dark, blank] if", "[dark] if"),
    },
)
def a_cluttered_dark_or_blanked_picture_has_no_sight(
    points: int, places: int, darkest: int, flattest: int, grain: int
) -> bool:
    """And any other clear one has the full sight."""
    assume((points >= 0) & (places >= 0) & (darkest <= 255) & (flattest >= 0) & (flattest <= 255))
    seen = CLEAR._replace(darkest_tile=darkest, flattest_tile=flattest, grain=grain)
    cluttered = (points > MOST_POINTS) | (places > MOST_PLACES)
    blind = cluttered | (darkest < 16) | ((flattest == 0) & (8 * grain >= 1000))
    reach = sight_mm(seen, points, places)
    return (blind == (reach == 0)) & (blind != (reach == 50_000))


@theorem(
    "SGT-6",
    kind=Kind.SAFETY,
    bounds="The default policy, and a picture that is otherwise clear.",
    witness=(240, 150, 150, 200, 500),
    faults={
        "the parts do not count": Fault(MODULE, " + part_conditions(seen)", ""),
        "a drawn picture may be shaded": Fault(MODULE, "else [shade]", "else []"),
        "a side may be covered": Fault(MODULE, "[shade, cover, skyline]", "[shade, skyline]"),
        "the top may be covered": Fault(MODULE, "[shade, cover, skyline]", "[shade, cover]"),
    },
)
def a_picture_with_a_dim_or_covered_part_has_no_sight(
    contrast: int, dimmest: int, flattest: int, skyline: int, texture: int
) -> bool:
    """And any other clear one has the full sight."""
    assume((contrast > 0) & (dimmest <= 255) & (flattest <= 255) & (skyline <= 255))
    seen = CLEAR._replace(contrast=contrast, dimmest_row=dimmest, flattest_column=flattest)
    reach = sight_mm(seen._replace(skyline=skyline, texture=texture))
    covered = (10 * flattest < contrast) | (100 * skyline < 7 * contrast)
    blind = (5 * dimmest < contrast) | (covered & (texture >= 80))
    return (blind == (reach == 0)) & (blind != (reach == 50_000))


@theorem(
    "SGT-5",
    kind=Kind.SAFETY,
    bounds="The default policy, a full sight of 50 m, and rows up to a million.",
    witness=((200,) * 10, (9,) * 10),
    faults={
        "the view does not count": Fault(MODULE, "if all_hold(view, bands) else", "if True else"),
        "only the full sight's counts": Fault(MODULE, "top_rows[clear - 1]", "top_rows[-1]"),
    },
)
def a_sight_ends_where_the_top_of_the_zone_is_in_the_picture(
    ground: PerStep, top_rows: PerStep
) -> bool:
    """And where it is, the view takes nothing from the sight."""
    for level, row in zip(ground, top_rows, strict=True):
        assume((level <= 255) & (row <= 1_000_000))
    seen = CLEAR._replace(ground=ground)
    clear_mm, reach = sight_mm(seen), sight_mm(seen._replace(top_rows=top_rows))
    shown = top_rows[clear_mm // 5000 - 1] >= 0
    return implies(shown, reach == clear_mm) & (shown | (reach == 0))


@theorem(
    *("SGT-4", "SGT-5"),
    kind=Kind.FORMULA,
    bounds="The default policy, and a full sight of 50 m.",
    witness=((200,) * 10, (200,) * 5, (80,) * 5),
    faults={
        "counts the step that fails": Fault(
            MODULE, "full_mm * clear //", "full_mm * (clear + 1) //"
        ),
        "reads another step's ground": Fault(MODULE, "ground[step - 1]", "ground[0]"),
        "blur counts one way only": Fault(
            MODULE, "in seen.edge_widths]", "in seen.edge_widths[:1]]"
        ),
        "specks count as edges": Fault(MODULE, "in seen.edge_widths]", "in seen.edge_widths[:2]]"),
        "a part may be blurred": Fault(MODULE, "in seen.edge_widths]", "in seen.edge_widths[:4]]"),
        "any blur suits a near sign": Fault(MODULE, "= 32, 64", "= 32, 640"),
    },
)
def the_sight_reaches_a_step_iff_all_up_to_it_are_clear(
    ground: PerStep, rises: PerEdge, slopes: PerEdge
) -> bool:
    """A step is clear if its ground has contrast, and edges are narrow for a sign there."""
    for level in ground:
        assume(level <= 255)
    widths = tuple(zip(rises, slopes, strict=True))
    for rise, slope in widths:
        assume((rise >= 0) & (slope > 0))
    seen = CLEAR._replace(ground=ground, edge_widths=widths)
    reach, clear, agrees = sight_mm(seen), True, True
    for step, size in enumerate((64, 64, 64, 50, 40, 33, 32, 32, 32, 32), 1):
        clear &= ground[step - 1] >= 30
        for rise, slope in widths:
            clear &= 100 * rise <= 13 * size * slope
        agrees &= clear == (reach >= 5000 * step)
    return agrees & implies(reach > 50_000, False)
