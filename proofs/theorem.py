"""How a theorem is stated.

A theorem is a function of typed, symbolic arguments that calls the shipped decide layer and
returns whether its claim holds. `assume` states its premises.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from types import ModuleType
from typing import NamedTuple, TypeVar

Statement = TypeVar("Statement", bound=Callable[..., bool])

# The bounds of a theorem that fixes no value and no length.
UNBOUNDED = "Unbounded: all values that meet the premises."


class Kind(StrEnum):
    """How much a theorem says. In doubt, choose the weaker kind."""

    # Something harmful never happens, said without repeating how the code prevents it.
    SAFETY = "safety"
    # The code equals a formula or table that is written a second time, or obeys an arithmetic
    # lemma. A mistake that both copies share goes unseen.
    FORMULA = "formula"
    # Most inputs are fixed, so it says as much as a test.
    CASES = "cases"


class Fault(NamedTuple):
    """A planted fault: `old`, which occurs once in the module's source, becomes `new`."""

    module: str
    old: str
    new: str


@dataclass(frozen=True)
class Theorem:
    statement: Callable[..., bool]
    requirements: tuple[str, ...]
    kind: Kind
    bounds: str  # in words: the lengths of lists, the sizes of tables, and what is fixed
    witness: tuple[object, ...]  # arguments that meet the premises
    faults: Mapping[str, Fault]  # by what goes wrong; each alone must refute the theorem


class PremiseError(Exception):
    """The arguments lie outside the theorem."""


THEOREMS: dict[str, Theorem] = {}


def assume(premise: bool) -> None:
    if not premise:
        raise PremiseError


def implies(premise: bool, conclusion: bool) -> bool:
    """One path for the solver, where `not premise or conclusion` is two."""
    return premise <= conclusion


def no(claim: bool) -> bool:
    """One path for the solver, where `not claim` is two."""
    return claim ^ True


def choose(condition: bool, then: int, otherwise: int) -> int:
    """One path for the solver, by patches.py."""
    return then if condition else otherwise


@contextmanager
def standing_in(module: ModuleType, **functions: Callable[..., object]) -> Iterator[None]:
    """Replaces functions for one call, so that a theorem holds for whatever they may return."""
    shipped = {name: getattr(module, name) for name in functions}
    vars(module).update(functions)
    try:
        yield
    finally:
        vars(module).update(shipped)


def theorem(
    *requirements: str,
    kind: Kind,
    bounds: str,
    witness: tuple[object, ...],
    faults: Mapping[str, Fault],
) -> Callable[[Statement], Statement]:
    def register(statement: Statement) -> Statement:
        name = statement.__name__
        if not (bounds and faults):
            raise ValueError(f"{name} needs its bounds and at least one planted fault")
        if name in THEOREMS:
            raise ValueError(f"two theorems are called {name}")
        THEOREMS[name] = Theorem(statement, requirements, kind, bounds, witness, faults)
        return statement

    return register
