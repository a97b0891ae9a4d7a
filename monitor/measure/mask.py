"""The fused mask (GAT-2)."""

from collections.abc import Sequence
from typing import NamedTuple

from monitor.measure.pixels import Pixels


class Fusion(NamedTuple):
    voters: tuple[int, int, int]  # under MCV, the chosen version thrice
    highest_background: int

    def mask(self, maps: Sequence[Pixels]) -> Pixels:
        """1 where most of the voters say track, else 0."""
        a, b, c = (maps[voter] > self.highest_background for voter in self.voters)
        return ((a & b) | ((a | b) & c)).view("uint8")
