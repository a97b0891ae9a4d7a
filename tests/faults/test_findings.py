import numpy as np
import pytest

from controller.faults.findings import Caution, HeldOut, find_limits, held_out_findings

DEFAULT = Caution(confidence=0.9, missed=0.05)


def defects(probabilities, fold=0, familiar=True):
    return [HeldOut(True, 0, fold, each, familiar) for each in probabilities]


def test_few_new_defects_are_called_sound_however_sure_the_model_is():
    random = np.random.default_rng(0)
    shares = []
    for _ in range(300):
        seen, new = random.uniform(0, 0.2, (2, 99))
        limits = find_limits(defects(seen), DEFAULT)
        shares.append(np.mean([limits.finding(each, True) == "sound" for each in new]))
    assert np.mean(shares) == pytest.approx(0.05, abs=0.007)


@pytest.mark.parametrize(
    "held_out",
    [[], defects([0.7, 0.99]), defects([0.001], familiar=False), [HeldOut(False, 0, 0, 0, True)]],
)
def test_the_confidence_holds_where_no_defect_asks_for_more(held_out):
    assert find_limits(held_out, DEFAULT) == pytest.approx((0.1, 0.9))


def test_of_few_defects_none_would_be_called_sound():
    limits = find_limits(defects([0.02, 0.05, 0.99]), DEFAULT)
    assert [limits.finding(each, True) for each in (0.01, 0.02, 0.9)] == [
        "sound",
        "unsure",
        "defective",
    ]


def test_a_fold_does_not_set_its_own_limit():
    held_out = defects([0.01], fold=0) + defects([0.05], fold=1)
    assert held_out_findings(held_out, DEFAULT).tolist() == ["sound", "unsure"]
