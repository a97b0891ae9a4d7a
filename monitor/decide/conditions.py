"""A decision is a table of conditions, and holds when every row does (CER-6).

A row (code, numerator, denominator) says that the ratio lies in the policy's band for that code.
Bands are in millionths and ratios are cross-multiplied, so nothing is rounded.
"""

from collections.abc import Mapping, Sequence

from monitor.decide.codes import Code

ONE = 1_000_000
# Beyond every ratio that measuring can produce, for bands that are open at one end.
UNBOUNDED = ONE << 64

Ratio = tuple[int, int]
Condition = tuple[Code, int, int]
Bands = Mapping[Code, tuple[int, int]]


def all_hold(conditions: Sequence[Condition], bands: Bands) -> bool:
    held = True
    for code, numerator, denominator in conditions:
        least, most = bands[code]
        scaled = numerator * ONE
        # `&`, not `and`: the solver then sees one path, not one for each outcome.
        held &= (denominator > 0) & (least * denominator <= scaled) & (scaled <= most * denominator)
    return held
