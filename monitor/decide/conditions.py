"""A decision is a table of conditions, and holds when every row does.

A row (code, numerator, denominator, least, most) says that the ratio lies in least..most, both
given in millionths. Ratios are cross-multiplied, so nothing is rounded. 0/0 meets no condition.
"""

from collections.abc import Sequence

from monitor.decide.codes import Code

ONE = 1_000_000
# Above every ratio that measuring can produce, for rows that have no upper limit.
UNBOUNDED = ONE << 64

Condition = tuple[Code, int, int, int, int]


def all_hold(conditions: Sequence[Condition]) -> bool:
    held = True
    for _, numerator, denominator, least, most in conditions:
        scaled = numerator * ONE
        # `&`, not `and`: the solver then sees one path, not one for each outcome.
        held &= (denominator > 0) & (least * denominator <= scaled) & (scaled <= most * denominator)
    return held
