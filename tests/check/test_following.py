import numpy as np
import pytest

from monitor.measure.corridor import _edges
from monitor.measure.mask import Fusion


@pytest.mark.requirement("COR-1")
def test_of_two_runs_left_of_the_middle_the_nearer_is_followed():
    rows = np.uint8([[1, 1, 1, 1, 1, 1, 1, 1], [1, 0, 1, 0, 0, 0, 0, 0]])
    assert _edges([rows] * 3, 8, Fusion((0, 1, 2), 0)) == [0, 8, 2, 3]
