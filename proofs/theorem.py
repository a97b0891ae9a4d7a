"""How a theorem is stated.

A theorem is a function of typed, symbolic arguments that calls the shipped decide layer and
returns whether its claim holds. `assume` states its premises.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

Statement = TypeVar("Statement", bound=Callable[..., bool])


class Fault(NamedTuple):
    """A planted fault: `old`, which occurs once in the module's source, becomes `new`."""

    module: str
    old: str
    new: str


@dataclass(frozen=True)
class Theorem:
    statement: Callable[..., bool]
    requirements: tuple[str, ...]
    witness: tuple[object, ...]  # arguments that meet the premises
    fault: Fault  # refutes the theorem


class PremiseError(Exception):
    """The arguments lie outside the theorem."""


THEOREMS: dict[str, Theorem] = {}


def assume(premise: bool) -> None:
    if not premise:
        raise PremiseError


def implies(premise: bool, conclusion: bool) -> bool:
    """One path for the solver, where `not premise or conclusion` is two."""
    return premise <= conclusion


def theorem(
    *requirements: str, witness: tuple[object, ...], fault: Fault
) -> Callable[[Statement], Statement]:
    def register(statement: Statement) -> Statement:
        THEOREMS[statement.__name__] = Theorem(statement, requirements, witness, fault)
        return statement

    return register
