"""The patches to CrossHair must confirm what is true of Python, and refute what is not."""

from typing import NamedTuple

import pytest

from proofs import solver
from proofs.theorem import UNBOUNDED, Kind, Theorem, assume, choose


class Pair(NamedTuple):
    first: int
    rest: tuple[int, bool]


def least(a: int, b: int):
    m = min(a, 7, b)
    return m <= a and m <= b and m <= 7 and m in (a, b, 7)


def most(a: int, b: int):
    m = max(7, a, b)
    return m >= a and m >= b and m >= 7 and m in (a, b, 7)


def by_key(a: int, b: int):
    return min(a, b, key=abs) == (b if abs(b) < abs(a) else a) and max([a, b]) >= a


def chosen(condition: bool, a: int):
    return choose(condition, a, 3) == (a if condition else 3)


def rounded_down(a: int):
    return 7 * (a // 7) <= a < 7 * (a // 7) + 7 and -7 * (a // -7) >= a


def assumed(a: int):
    assume(a > 3)
    return a >= 4


def assumed_too_little(a: int):
    assume(a > 3)
    return a >= 5


def assumed_on_one_path(a: int):
    if a < 0:
        assume(a > 0)
    return a != 5


def rounded_to_zero(a: int):
    return -a // 7 == -(a // 7)


def always_first(a: int, b: int):
    return min(a, b) == a


def fields_alike(a: Pair):
    return a.first == a.rest[0]


def records_alike(a: Pair, b: Pair):
    return a.rest[1] == b.rest[1]


def solve(statement):
    return solver._solve(Theorem(statement, (), Kind.FORMULA, UNBOUNDED, (), {}))


@pytest.mark.parametrize("statement", [least, most, by_key, chosen, rounded_down, assumed])
def test_what_is_true_is_confirmed(statement):
    assert solve(statement).message == solver.CONFIRMED


@pytest.mark.parametrize(
    "statement",
    [
        assumed_too_little,
        assumed_on_one_path,
        rounded_to_zero,
        always_first,
        fields_alike,
        records_alike,
    ],
)
def test_what_is_false_is_refuted(statement):
    assert solve(statement).refuted
