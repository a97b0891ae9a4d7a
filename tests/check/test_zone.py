import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from bench.drawn_line import CAMERA, Line
from bench.track_cases import NORDLAND
from controller.training.signs.render.scene import Box
from monitor import Policy, PolicyError
from monitor.decide import zone
from monitor.judge.zone import survey
from monitor.policy.search import Zone
from tests.check.scenes import STRAIGHT, picture, verdict
from tests.check.valid import altered, codes


def claimed(box, line=STRAIGHT, label="Sh0", policy=NORDLAND):
    return verdict(picture(box, label=label), [(label, box)], line, policy).signs[0]


def in_thousandths(box):
    half = box.height / 2
    edges = box.x - half, box.y - half, box.x + half, box.y + half
    return zone.Box(*(round(1000 * edge) for edge in edges))


def true_survey(line, certified_m, aside_m=0):
    """With marks at the true centre line, moved aside by as much as a controller could."""
    boxes = [line.box(along_m, aside_m, 0) for along_m in range(11, certified_m, 3)]
    return survey(NORDLAND, CAMERA, 1920, [(int(box.y), int(box.x)) for box in boxes])


@pytest.mark.requirement("ZON-1", "ZON-2", "ZON-3", "ZON-4")
@settings(max_examples=600)
@given(
    line=st.builds(Line, st.floats(-0.01, 0.01).map(lambda c: round(c, 5)), st.floats(431, 479)),
    certified_m=st.integers(0, 70),
    steered_m=st.floats(-0.2, 0.2),
    place=st.tuples(st.floats(4, 50), st.floats(-4, 4), st.floats(0, 6), st.floats(0.5, 2)),
    disc_share=st.floats(0.601, 0.88),
)
def test_a_sign_in_the_zone_governs_in_the_world(line, certified_m, steered_m, place, disc_share):
    box, ahead_m = line.box(*place), line.ground(*place[:2])[1]
    assume(ahead_m <= 50)
    known = true_survey(line, certified_m, steered_m)
    placed = zone.place(in_thousandths(box), round(1000 * disc_share * box.height), known)
    assert placed.governs
    assert placed.distance_mm <= 1000 * ahead_m
    assert min(place[1], 0) - 0.01 <= placed.offset_mm / 1000 <= max(place[1], 0) + 0.01


@pytest.mark.requirement("ZON-4")
@pytest.mark.parametrize("along_m", [18, 30, 48])
@pytest.mark.parametrize("aside_m", [-7, 7])
def test_a_sign_of_another_track_does_not_govern(along_m, aside_m):
    box = STRAIGHT.box(along_m, aside_m, 2)
    assert verdict(picture(box)).accepted
    sign = claimed(box)
    assert (sign.accepted, sign.governs) == (True, False)
    assert 4 < sign.offset_m * aside_m / 7 < 7


@pytest.mark.requirement("ZON-4", "FND-5")
def test_a_found_sign_that_does_not_govern_is_listed_and_needs_no_claim():
    box = STRAIGHT.box(22, 3, 2)
    judged = verdict(picture(box), policy=altered(NORDLAND, "zone", width_m=1.8))
    assert judged.accepted
    assert [(sign.governs, sign.covered) for sign in judged.found] == [(False, False)]


@pytest.mark.requirement("ZON-2", "ZON-3")
def test_where_no_track_is_certified_it_may_curve_to_the_sign():
    box = STRAIGHT.box(40, 7, 2)
    assert not claimed(box).governs
    assert claimed(box, Line(length_m=25)).governs
    assert claimed(box, line=None).governs
    gentle = altered(NORDLAND, "track", min_radius_m=100_000, max_start_offset_m=0.1)
    assert not claimed(box, line=None, policy=gentle).governs


@pytest.mark.requirement("ZON-2")
def test_maps_that_swerve_off_the_rails_do_not_take_the_zone_along():
    box = STRAIGHT.box(45, -3.5, 2)
    judged = verdict(picture(box), line=Line(1 / 300))
    assert "sign_omitted" in codes(judged)


@pytest.mark.requirement("ZON-2")
def test_the_verdict_gives_the_certified_centre_line():
    line = Line(1 / 500)
    judged = verdict(picture(line=line), line=line)
    assert len(judged.centre_line) > 10
    for row, column in judged.centre_line:
        assert column == pytest.approx(line.box(5760 / (row + 0.5 - 455), 0, 0).x, abs=4)
    assert verdict(picture(), line=None).centre_line == ()


@pytest.mark.requirement("ZON-4", "ZON-5")
def test_a_false_box_in_the_sky_does_not_govern_but_one_beside_the_track_does():
    boxes = Box(1100, 90, 36, 36), Box(1100, 480, 36, 36)
    sky, beside = verdict(picture(), [("Sh0", box) for box in boxes]).signs
    assert (sky.accepted, sky.governs, beside.accepted, beside.governs) == (False,) * 3 + (True,)
    assert beside.distance_m == pytest.approx(1000 / 36 * 0.6 / 0.73, abs=0.01)


@pytest.mark.requirement("ZON-4")
def test_a_sign_below_a_high_camera_is_not_too_high():
    low_zone = altered(NORDLAND, "zone", height_m=1)
    assert claimed(STRAIGHT.box(25, 2, 0.8), policy=low_zone).governs
    # A sign twice as large and as far away stands 1 m high.
    assert claimed(STRAIGHT.box(25, 1, 2), policy=low_zone).governs
    assert not claimed(STRAIGHT.box(25, 2, 4), policy=low_zone).governs


@pytest.mark.requirement("ZON-4")
@pytest.mark.parametrize(
    ("side", "governing"), [("both", [-3, 0, 3]), ("left", [-3, 0]), ("right", [0, 3])]
)
def test_the_policy_can_narrow_the_zone_to_one_side(side, governing):
    policy = altered(NORDLAND, "zone", side=side)
    for aside_m in (-3, 0, 3):
        box = STRAIGHT.box(30, aside_m, 3)
        assert claimed(box, policy=policy).governs == (aside_m in governing)
        assert verdict(picture(box), policy=policy).accepted == (aside_m not in governing)


@pytest.mark.requirement("ZON-5", "ZON-1")
@pytest.mark.parametrize("label", ["Sh0", "Sh1", "Wn7"])
def test_a_claims_distance_does_not_depend_on_its_box(label):
    box = STRAIGHT.box(20, 2.5, 2)
    boxes = [box._replace(width=50 * scale, height=50 * scale) for scale in (0.92, 1, 1.2)]
    signs = verdict(picture(box, label=label), [(label, each) for each in boxes]).signs
    distances = [sign.distance_m for sign in signs]
    assert all(sign.accepted for sign in signs)
    assert 14 <= min(distances) <= max(distances) <= min(20, 1.1 * min(distances))


@pytest.mark.requirement("ZON-5")
def test_a_claim_on_a_found_sign_has_its_place():
    box = STRAIGHT.box(25, 3.9, 5.9)
    judged = verdict(picture(box), [("Sh0", box._replace(width=6, height=6))])
    (sign,), (found,) = judged.signs, judged.found
    assert (sign.governs, sign.distance_m, sign.offset_m) == (
        True,
        found.distance_m,
        found.offset_m,
    )


@pytest.mark.requirement("ZON-5")
def test_a_mislabelled_sh0_is_placed_by_its_disc_too():
    box = STRAIGHT.box(30, 9, 2)
    padded = box._replace(width=42, height=42)
    true, false = verdict(picture(box), [("Sh0", box), ("Wn7", padded)]).signs
    assert (false.accepted, false.looks_like_stop) == (False, True)
    assert false.distance_m == pytest.approx(true.distance_m, rel=0.05)


@pytest.mark.requirement("ZON-5")
def test_without_a_camera_every_claim_governs():
    sign = claimed(STRAIGHT.box(30, 7, 2), policy=Policy())
    assert (sign.governs, sign.distance_m, sign.offset_m) == (True, None, None)


@pytest.mark.requirement("POL-1")
@pytest.mark.parametrize("wrong", [{"side": "up"}, {"width_m": 0}, {"height_m": float("nan")}])
def test_an_impossible_zone_is_refused(wrong):
    with pytest.raises(PolicyError, match=next(iter(wrong))):
        Policy(zone=Zone(**wrong))
