"""POL-2 and CER-6: a policy's numbers, and ratios that may be undefined."""

from collections.abc import Sequence
from fractions import Fraction


def exact(number: float) -> Fraction:
    return Fraction(f"{number:.6f}")


def ratio(numerator: Fraction | int, denominator: Fraction | int) -> Fraction | None:
    return Fraction(numerator) / denominator if denominator > 0 else None


def at_least(value: Fraction | None, limit: float) -> bool:
    return value is not None and value >= exact(limit)


def at_most(value: Fraction | None, limit: float) -> bool:
    return value is not None and value <= exact(limit)


def within(value: Fraction | None, interval: Sequence[float]) -> bool:
    return at_least(value, interval[0]) and at_most(value, interval[1])
