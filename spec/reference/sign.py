"""SIG-1 and SIG-3 to SIG-7: which requirements a crop's figures breach."""

import math
from collections.abc import Mapping
from fractions import Fraction as Q
from typing import Any

from spec.reference.numbers import at_least, at_most, exact, ratio, within
from spec.reference.sign_measure import Figures

AXES = {"Sh0": (1, 0), "Sh1": (1, 1), "Wn7": (0, 1)}


def breaches(
    label: str, width: int, height: int, disc: Figures | None, table: Mapping[str, Any]
) -> set[str]:
    holds = {
        "SIG-1": min(width, height) >= table["min_side_px"]
        and within(ratio(width, height), table["aspect"]),
        "SIG-3": disc is not None
        and within(ratio(sum(disc.areas), 32 * 32), table["area"])
        and at_least(ratio(min(disc.areas), max(disc.areas)), table["min_balance"]),
    }
    if disc is not None:
        face, housing = Q(sum(disc.face), 8), Q(sum(disc.housing), 8)

        def level(probe: int) -> Q | None:
            return ratio(probe - housing, face - housing)

        core, darkest = Q(sum(disc.core), 2), min(disc.housing + disc.ends)
        paleness = ratio(core * (core - darkest), face * face)
        opposite = [disc.face[a] + disc.face[b] for a, b in ((0, 6), (1, 5), (2, 4), (3, 7))]
        marks = ratio(max(opposite) - min(opposite), 2 * face)
        (x, y), (axis_x, axis_y) = disc.direction, AXES[label]
        tangent = ratio(abs(x * axis_y - y * axis_x), abs(x * axis_x + y * axis_y))
        holds |= {
            "SIG-4": within(disc.separation, table["separation"])
            and disc.fill >= exact(table["min_fill"])
            and all(within(taper, table["taper"]) for taper in disc.tapers)
            and disc.roundness >= exact(table["min_roundness"]),
            "SIG-5": (face - housing) / 4 >= exact(table["min_contrast"])
            and at_least(level(min(disc.face)), table["min_face_level"])
            and (label != "Sh1" or at_most(marks, table["max_face_marks"])),
            "SIG-6": at_most(ratio(max(disc.bar), face), table["max_bar_brightness"])
            and at_most(level(max(disc.bar)), table["max_bar_level"])
            and at_most(ratio(housing, face), table["max_housing_brightness"])
            and at_most(level(max(disc.housing)), table["max_housing_level"])
            and (label != "Sh1" or at_most(paleness, table["max_bar_paleness"])),
            "SIG-7": at_most(tangent, math.tan(math.radians(table["angle_tolerance_deg"]))),
        }
    return {name for name, held in holds.items() if not held}
