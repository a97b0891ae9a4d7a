"""What every table of a policy has in common."""

from typing import Annotated

from msgspec import Meta, Struct

from monitor.decide.conditions import ONE, UNBOUNDED

Share = Annotated[float, Meta(ge=0, le=1)]
LONGEST_SIDE = 8192
Side = Annotated[int, Meta(ge=1, le=LONGEST_SIDE)]


class PolicyError(ValueError):
    pass


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, dict=True):
    """`dict` lets a section cache its integer rules for the decide layer."""


def millionths(number: float) -> int:
    """A policy's numbers count to six decimals (POL-2)."""
    return round(number * ONE)


def between(least: float, most: float) -> tuple[int, int]:
    return millionths(least), millionths(most)


def at_least(least: float) -> tuple[int, int]:
    return millionths(least), UNBOUNDED


def at_most(most: float) -> tuple[int, int]:
    return -UNBOUNDED, millionths(most)
