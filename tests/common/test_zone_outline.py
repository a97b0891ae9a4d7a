import pytest

from bench.drawn_line import Line
from bench.track_cases import NORDLAND
from controller.common.zone_outline import zone_outline
from monitor import Policy
from tests.check.scenes import STRAIGHT, picture, verdict


def test_the_outline_follows_the_certified_track_and_then_widens():
    sections = zone_outline(verdict(picture(), line=Line(length_m=32)), NORDLAND, 1920)
    assert (sections[0].certified, sections[-1].certified) == (True, False)
    assert sections[-1].distance_m == 50
    for section in sections:
        low, high = STRAIGHT.box(section.distance_m, -4, 0), STRAIGHT.box(section.distance_m, 4, 6)
        assert (section.bottom, section.top) == pytest.approx((low.y, high.y), abs=0.1)
        if section.certified:
            assert (section.left, section.right) == pytest.approx((low.x, high.x), abs=12)
        else:
            assert section.left < low.x < high.x < section.right


def test_there_is_no_outline_without_a_camera():
    assert zone_outline(verdict(picture(), policy=Policy()), Policy(), 1920) == []
