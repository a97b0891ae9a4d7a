"""Cases in which one operand alone decides, and that whole pictures do not reach."""

import numpy as np
import pytest

from monitor.decide.search import MOST_PLACES
from monitor.measure.search import distinct


@pytest.mark.requirement("FND-6")
def test_places_are_counted_to_one_past_the_bound_and_no_further():
    discs = np.array([[100.0 * k, 0, 10] for k in range(2 * MOST_PLACES)])
    assert distinct(discs.T) == discs[: MOST_PLACES + 1].tolist()
