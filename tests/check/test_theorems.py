"""Runs each theorem on values around its witness, in plain CPython.

This checks the solver's model of Python against the interpreter, and lets coverage and mutation
testing count what the theorems say.
"""

import contextlib
import random
from enum import Enum

import pytest

from proofs.solver import catalogue
from proofs.theorem import THEOREMS, PremiseError


def near(rng, value, share):
    if isinstance(value, tuple):
        items = [near(rng, item, share) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    if rng.random() > share:
        return value
    if isinstance(value, Enum):
        return rng.choice(list(type(value)))
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return rng.choice(
            [value + rng.randint(-2, 2), rng.randint(-1, 3), rng.randint(0, 2 * abs(value))]
        )
    return value


@pytest.mark.parametrize(
    "name",
    [pytest.param(e.name, marks=pytest.mark.requirement(*e.requirements)) for e in catalogue()],
)
def test_the_theorem_holds_around_its_witness(name):
    theorem, rng = THEOREMS[name], random.Random(0)
    assert theorem.statement(*theorem.witness)
    for share in (0.05, 0.2, 0.6, 1) * 150:
        arguments = near(rng, theorem.witness, share)
        with contextlib.suppress(PremiseError):
            assert theorem.statement(*arguments), arguments
