"""From a model's output to defective, sound or unsure."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Caution(NamedTuple):
    confidence: float  # that a class needs
    missed: float  # the share of defects that may be called sound


class HeldOut(NamedTuple):
    """How one training picture fared in the fold that left it out."""

    defective: bool
    group: int
    fold: int
    probability: float
    familiar: bool


class Predictions(NamedTuple):
    probability: NDArray[np.float32]  # of a defect
    familiar: NDArray[np.bool_]  # resembles the training pictures

    @property
    def defective(self) -> NDArray[np.bool_]:
        """The answer where one is forced."""
        return self.probability >= 0.5


class Limits(NamedTuple):
    sound_below: float
    defective_from: float

    def finding(self, probability: float, familiar: bool) -> str:
        """A picture of a boot shows no defect either, so only familiar pictures are decided."""
        if familiar and probability >= self.defective_from:
            return "defective"
        return "sound" if familiar and probability < self.sound_below else "unsure"


def find_limits(held_out: Sequence[HeldOut], caution: Caution) -> Limits:
    """Models are too sure of themselves, so the defects that they did not see bound "sound".

    The rank is conformal prediction's: one more defect falls below it with at most that chance.
    """
    defects = sorted(x.probability if x.familiar else 1 for x in held_out if x.defective)
    rank = max(1, int(caution.missed * (len(defects) + 1)))
    return Limits(min([1 - caution.confidence, *defects[rank - 1 : rank]]), caution.confidence)


def held_out_findings(held_out: Sequence[HeldOut], caution: Caution) -> NDArray[np.str_]:
    """Each fold's limits come from the other folds, or they would meet `missed` by construction."""
    limits = {
        fold: find_limits([x for x in held_out if x.fold != fold], caution)
        for fold in {x.fold for x in held_out}
    }
    return np.array([limits[x.fold].finding(x.probability, x.familiar) for x in held_out])
