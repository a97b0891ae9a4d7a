"""Says which conditions failed, with measured value and limit (CER-4)."""

import math
from collections.abc import Sequence

from monitor.decide.codes import Code
from monitor.decide.conditions import ONE, Bands, Condition, all_hold
from monitor.verdict import Reason


def breaches(conditions: Sequence[Condition], bands: Bands) -> tuple[Reason, ...]:
    """Empty if and only if all the conditions hold."""
    if all_hold(conditions, bands):
        return ()
    return tuple(_reason(row, bands) for row in conditions if not all_hold([row], bands))


def _reason(condition: Condition, bands: Bands) -> Reason:
    code, numerator, denominator = condition
    least, most = bands[code]
    if code is Code.SIGN_ANGLE:
        off, limit = math.atan2(numerator, denominator), math.atan2(most, ONE)
        return Reason(code, math.degrees(off), math.degrees(limit), "degrees off")
    if denominator <= 0:
        return Reason(code, denominator, 0, "relative to a quantity that is not positive")
    limit = least if numerator * ONE < least * denominator else most
    return Reason(code, numerator / denominator, limit / ONE)
