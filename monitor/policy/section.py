"""What every table of a policy has in common."""

from typing import Annotated

from msgspec import Meta, Struct

from monitor.decide.conditions import ONE

Share = Annotated[float, Meta(ge=0, le=1)]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, dict=True):
    """`dict` lets a section cache its integer rules for the decide layer."""


def millionths(number: float) -> int:
    """A policy's numbers count to six decimals (POL-2)."""
    return round(number * ONE)
