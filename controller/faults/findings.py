"""From a model's output to defective, sound or unsure."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Predictions(NamedTuple):
    probability: NDArray[np.float32]  # of a defect
    familiar: NDArray[np.bool_]  # resembles the training pictures

    @property
    def defective(self) -> NDArray[np.bool_]:
        """The answer where one is forced."""
        return self.probability >= 0.5

    def findings(self, confidence: float) -> NDArray[np.str_]:
        """A picture of a boot shows no defect either, so only familiar pictures are decided."""
        sure = self.familiar & (np.maximum(self.probability, 1 - self.probability) >= confidence)
        return np.where(sure, np.where(self.defective, "defective", "sound"), "unsure")
