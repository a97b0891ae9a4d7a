import pytest

from controller.signs.detector import Detection
from controller.training.signs.analysis.scoring import Outcome, iou, match, score
from monitor.decide.sign import Label

BOX = (0.5, 0.5, 0.2, 0.2)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (BOX, 1),
        ((0.6, 0.5, 0.2, 0.2), 1 / 3),
        ((0.5, 0.5, 0.1, 0.1), 0.25),
        ((0.1, 0.1, 0.1, 0.1), 0),
    ],
)
def test_iou(other, expected):
    assert iou(BOX, other) == iou(other, BOX) == pytest.approx(expected)


def test_a_true_positive_has_the_right_label_and_place_and_comes_first():
    claims = [
        (Label.SH1, BOX),
        (Label.SH0, (0.6, 0.5, 0.2, 0.2)),
        (Label.SH0, BOX),
        (Label.SH0, BOX),
    ]
    outcomes = match([Detection(*claim, 0.9) for claim in claims], [(Label.SH0, BOX)])
    assert outcomes == [Outcome.FALSE, Outcome.FALSE, Outcome.TRUE, Outcome.REPEAT]


def test_the_papers_table_1_gives_its_table_2():
    result = score([Outcome.TRUE] * 25514 + [Outcome.FALSE] * 4597, signs=43638)
    assert result.detected == 30111
    assert [round(x, 2) for x in (result.precision, result.recall, result.f1)] == [0.85, 0.58, 0.69]


def test_no_rate_is_made_up_from_nothing():
    result = score([], signs=0)
    assert result.precision is result.recall is result.f1 is None
