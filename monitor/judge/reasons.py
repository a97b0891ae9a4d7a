"""Says which conditions failed, with measured value and limit (CER-4)."""

from collections.abc import Sequence

from monitor.decide.conditions import ONE, Bands, Condition, all_hold
from monitor.verdict import Reason, measured


def breaches(conditions: Sequence[Condition], bands: Bands) -> tuple[Reason, ...]:
    """Empty if and only if all the conditions hold."""
    return tuple(_reason(row, bands) for row in conditions if not all_hold([row], bands))


def _reason(condition: Condition, bands: Bands) -> Reason:
    code, numerator, denominator = condition
    least, most = bands[code]
    value = measured(code, numerator, denominator)
    if value is None:
        return Reason(code, denominator, 0, "relative to a quantity that is not positive")
    too_low = numerator * ONE < least * denominator
    return Reason(code, value, measured(code, least if too_low else most, ONE))
