"""The fused mask (GAT-2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from monitor.decide.gate import Voters
from monitor.measure.pixels import Pixels


class Fusion(NamedTuple):
    voters: Voters  # under MCV, the chosen version thrice
    highest_background: int

    def mask(self, maps: Sequence[Pixels]) -> Pixels:
        """1 where most of the voters say track, else 0."""
        a, b, c = (maps[voter] for voter in self.voters)
        median = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
        return (median > self.highest_background).view(np.uint8)
