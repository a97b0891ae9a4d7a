"""Makes CrossHair take fewer paths, and each faster. The proofs trust this file.

By itself CrossHair follows every comparison in `min`, `max` and `//` both ways, which multiplies
the paths beyond reach. Here each becomes one term. tests/evidence/test_proof_patches.py holds them
against Python's own.
"""

# A symbolic value has no static type, and CrossHair's internals have no annotations.
# ruff: noqa: ANN401
# mypy: disable-error-code="no-untyped-call, method-assign"

from collections.abc import Callable
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

from crosshair import smt
from crosshair.core import proxy_for_type, register_patch
from crosshair.enforce import EnforcedConditions
from crosshair.libimpl.builtinslib import SymbolicBool, SymbolicInt
from crosshair.statespace import context_statespace
from crosshair.tracers import NoTracing

from proofs.theorem import PremiseError, assume, choose

_fields = cache(get_type_hints)
_floor_division = SymbolicInt.__floordiv__


def any_value(kind: Any, name: str) -> Any:
    """A symbolic value. CrossHair's own way to build and copy records costs more than the proof."""
    if kind in (int, bool):
        return SymbolicInt(name) if kind is int else SymbolicBool(name)
    if hasattr(kind, "_fields"):
        return kind(*[any_value(each, f"{name}.{key}") for key, each in _fields(kind).items()])
    if get_origin(kind) is tuple and ... not in get_args(kind):
        return tuple(any_value(each, f"{name}.{key}") for key, each in enumerate(get_args(kind)))
    return proxy_for_type(kind, name)


def _are_integers(*values: object) -> bool:
    """Not booleans or enums, whose type the result would lose."""
    return all(type(value) in (int, SymbolicInt) for value in values)


def _term(value: Any) -> Any:
    return smt.int_val(value) if type(value) is int else value.var


def _extreme(values: tuple[Any, ...], is_better: Callable[[Any, Any], Any]) -> Any:
    """None unless these are integers, and one of them is symbolic."""
    if not (_are_integers(*values) and SymbolicInt in map(type, values)):
        return None
    best, *others = map(_term, values)
    for other in others:
        best = smt.ite(is_better(other, best), other, best)
    return SymbolicInt(best)


def _min(*values: Any, **options: Any) -> Any:
    with NoTracing():
        least = None if options or len(values) < 2 else _extreme(values, smt.lt)
    return min(*values, **options) if least is None else least


def _max(*values: Any, **options: Any) -> Any:
    with NoTracing():
        most = None if options or len(values) < 2 else _extreme(values, smt.gt)
    return max(*values, **options) if most is None else most


def _choose(condition: Any, then: Any, otherwise: Any) -> Any:
    with NoTracing():
        if type(condition) is SymbolicBool and _are_integers(then, otherwise):
            return SymbolicInt(smt.ite(condition.var, _term(then), _term(otherwise)))
    return then if condition else otherwise


def _divide(dividend: Any, divisor: Any) -> Any:
    """For a positive divisor, the solver's division rounds down as Python's does."""
    with NoTracing():
        if type(divisor) is int and divisor > 0:
            return SymbolicInt(smt.div(dividend.var, smt.int_val(divisor)))
    return _floor_division(dividend, divisor)


def _assume(premise: Any) -> None:
    """The path on which a premise fails holds vacuously, so it need not be run."""
    with NoTracing():
        if type(premise) is SymbolicBool and context_statespace().is_possible(premise):
            context_statespace().add(premise)
            return
    if not premise:
        raise PremiseError


def install() -> None:
    register_patch(min, _min)
    register_patch(max, _max)
    register_patch(choose, _choose)
    register_patch(assume, _assume)
    SymbolicInt.__floordiv__ = _divide
    # No function here has a contract, so CrossHair need not look for one at every call.
    EnforcedConditions.wants_codeobj = lambda *_: False
