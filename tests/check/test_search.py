import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.drawn_line import Line
from bench.search_cases import OTHERS, RIDES, files, found_at, verdict_on
from bench.track_cases import NORDLAND
from controller import build_certificate
from controller.common.images import read_image
from controller.training.signs.render.scene import Box, paste_face
from monitor import Policy, Reason, check
from monitor.decide import zone
from monitor.decide.search import MOST_PLACES, MOST_POINTS, Spot, is_stop_sign, same_place
from monitor.policy.camera import Camera
from monitor.policy.search import FOUND_BANDS, Zone
from proofs.sign_theorems import SH0
from tests.check.scenes import STRAIGHT, picture, shrunk, verdict
from tests.check.valid import altered, codes, face

SIGN = STRAIGHT.box(25, 2.5, 2)
SMALL_CERTIFICATE = build_certificate(
    shrunk(picture(SIGN._replace(height=200)), 320), [("Sh0", (0.5, 0.5, 0, 0))], STRAIGHT.maps()
)
DISC = SH0._replace(area_b=200, face=2000, darkest_face=1900, housing=1000, brightest_housing=1100)


@pytest.mark.requirement("FND-5", "CER-4")
def test_an_sh0_that_no_claim_covers_rejects_the_certificate():
    assert verdict(picture()).accepted
    omitted = verdict(picture(SIGN))
    assert (omitted.accepted, codes(omitted)) == (False, ["sign_omitted"])
    assert omitted.track.accepted
    (found,) = omitted.found
    assert (found.governs, found.covered) == (True, False)
    edges = np.tile(SIGN[:2], 2) + np.array([-1, -1, 1, 1]) * SIGN.height / 2
    assert found.box == pytest.approx(edges, abs=3)


@pytest.mark.requirement("FND-5")
def test_the_search_needs_a_camera_and_an_image_but_no_claim():
    image = picture(SIGN)
    bare = check(build_certificate(image), NORDLAND)
    assert (codes(bare), len(bare.found), bare.sight_m) == (["no_claim", "sign_omitted"], 1, 50)
    for data, policy in (
        (build_certificate(image, [], STRAIGHT.maps()), Policy()),
        (build_certificate(maps=STRAIGHT.maps()), NORDLAND),
    ):
        assert (check(data, policy).found, check(data, policy).sight_m) == ((), None)


@pytest.mark.requirement("FND-5")
def test_maps_that_are_rejected_hide_no_sign():
    maps = [np.roll(each, -150, axis=1) for each in STRAIGHT.maps()]
    rejected = check(build_certificate(picture(SIGN), [], maps), NORDLAND)
    assert not rejected.track.accepted
    assert "sign_omitted" in codes(rejected)


@pytest.mark.requirement("FND-5")
@pytest.mark.parametrize(
    ("label", "box", "covered"),
    [
        ("Sh0", SIGN, True),
        ("Sh1", SIGN, True),
        ("Sh0", SIGN._replace(width=400, height=400), False),
        ("Sh0", SIGN._replace(width=8, height=8), False),
        ("Sh0", SIGN._replace(x=SIGN.x + 30), False),
    ],
    ids=["true", "mislabelled", "padded", "shrunken", "beside"],
)
def test_only_a_claim_that_restricts_covers(label, box, covered):
    judged = verdict(picture(SIGN), [(label, box)])
    assert (judged.found[0].covered, "sign_omitted" in codes(judged)) == (covered, not covered)
    assert judged.accepted == (covered and label == "Sh0")


@pytest.mark.requirement("FND-5")
def test_boxes_are_at_the_same_place_if_each_holds_the_others_middle():
    box = zone.Box(0, 0, 10, 10)
    for right, down in (1, 0), (-1, 0), (0, 1), (0, -1):
        for shift, same in (5, True), (6, False):
            moved = zone.Box(*np.add(box, shift * np.tile((right, down), 2)).tolist())
            assert same_place(box, moved) == same
    vast = zone.Box(0, 0, 100, 100)
    assert (same_place(box, vast), same_place(vast, box)) == (False, False)


@pytest.mark.requirement("FND-4")
@pytest.mark.parametrize(
    ("field", "within", "beyond"),
    [
        ("likeness", 880, 879),
        ("face", 1922, 1921),
        ("area_a", 120, 119),
        ("taper_a", 120, 119),
        ("taper_b", 500, 501),
        ("roundness", 770, 769),
        ("darkest_face", 1500, 1499),
        ("brightest_housing", 1330, 1331),
        ("bar_y", 249, 250),
        ("disc", DISC, None),
    ],
)
def test_each_limit_alone_decides_what_is_found(field, within, beyond):
    def found(value):
        spot = Spot(0, 0, 0, 950, DISC._replace(**{field: value} if field in DISC._fields else {}))
        spot = spot._replace(**{field: value} if field in Spot._fields else {})
        return is_stop_sign(spot, 240, FOUND_BANDS)

    assert (found(within), found(beyond)) == (True, False)


@pytest.mark.requirement("FND-5")
def test_a_claim_covers_its_own_sign_alone():
    other = SIGN._replace(x=SIGN.x + 44)
    judged = verdict(picture(SIGN, other), [("Sh0", SIGN)])
    assert (found_at(judged, SIGN).covered, found_at(judged, other).covered) == (True, False)
    assert codes(judged) == ["sign_omitted"]


@pytest.mark.requirement("FND-1", "FND-2", "FND-3", "FND-4", "ZON-1")
@pytest.mark.parametrize("size_px", [round(20 * 1.17**k) for k in range(24)])
def test_an_sh0_is_found_once_at_every_size(size_px):
    distance_m = 1000 / size_px
    box = STRAIGHT.box(distance_m, 0, 2.8)._replace(x=1100)
    (found,) = verdict(picture(box)).found
    assert 0.7 * distance_m <= found.distance_m <= distance_m


@pytest.mark.requirement("FND-1")
@pytest.mark.parametrize("horizon_row", [432, 478])
@pytest.mark.parametrize("along_m", [49, 36, 26, 19])
def test_the_corners_of_the_zone_are_searched(horizon_row, along_m):
    line = Line(1 / 400, horizon_row)
    boxes = [line.box(along_m, aside, height) for aside in (-4, 4) for height in (0.25, 6)]
    judged = verdict(picture(*boxes, line=line), line=line)
    assert all(found_at(judged, box).governs for box in boxes)


@pytest.mark.requirement("FND-1")
def test_a_sign_at_the_pictures_edge_is_found_and_boxed_within_it():
    (found,) = verdict(picture(Box(1920 - 96, 96, 200, 200))).found
    assert found.box[1:3] == (0, 1920)


@pytest.mark.requirement("FND-4")
@pytest.mark.parametrize("degrees", [22, 45, 90, 135, 158])
def test_no_other_aspect_is_found(degrees):
    boxes = [STRAIGHT.box(50 / 1.25**k, 3 * (-1) ** k, 1.5 + k % 3) for k in range(8)]
    assert verdict(picture(*boxes, degrees=degrees)).found == ()


def drawn(shape):
    canvas = np.full((120, 120, 3), 20, np.uint8)
    shape(canvas)
    image = picture()
    paste_face(np.random.default_rng(0), image, canvas, SIGN[:2], 40, [])
    return image


WHITE = (240, 240, 240)
LOOK_ALIKES = {
    "two windows": lambda c: [cv2.rectangle(c, (24, y), (96, y + 30), WHITE, -1) for y in (20, 70)],
    "two lamps": lambda c: [cv2.circle(c, (60, y), 20, WHITE, -1) for y in (32, 88)],
    "a disc": lambda c: cv2.circle(c, (60, 60), 44, WHITE, -1),
    "an eight": lambda c: [cv2.circle(c, (60, y), 22, WHITE, 9) for y in (36, 84)],
}


@pytest.mark.requirement("FND-4")
@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_no_look_alike_is_found(name):
    assert verdict(drawn(LOOK_ALIKES[name])).found == ()


@pytest.mark.requirement("FND-4")
def test_a_faint_pattern_in_a_bright_scene_is_no_sign_but_a_sign_at_dusk_is():
    faint = picture()
    paste_face(np.random.default_rng(0), faint, face() // 16 + 150, SIGN[:2], 40, [])
    assert verdict(faint).found == ()
    assert len(verdict(picture(SIGN) // 10).found) == 1


@pytest.mark.requirement("FND-3")
def test_the_hardest_sign_is_found_in_most_frames_of_an_approach():
    """It is dim, against a white sky, and its bar is black in a thin grey housing."""
    y, x = np.indices((200, 200)) - 99.5
    dim = np.where(np.hypot(x, y) < 76, np.where(abs(y) < 20, 0, 95), 44).astype(np.uint8)
    rng, found = np.random.default_rng(0), 0
    for size_px in np.linspace(20, 24, 12):
        image = picture()
        image[:440] = 250
        centre = rng.uniform((1100, 400), (1102, 402))
        paste_face(rng, image, np.dstack([dim] * 3), centre, round(size_px), [])
        found += len(verdict(image).found)
    assert found >= 8


@pytest.mark.requirement("FND-6")
def test_more_places_than_the_bound_certify_nothing():
    boxes = [Box(880 + 30 * (k % 9), 380 + 30 * (k // 9), 22, 22) for k in range(MOST_PLACES + 2)]
    within, beyond = verdict(picture(*boxes[2:])), verdict(picture(*boxes))
    assert (len(within.found), within.sight_m) == (MOST_PLACES, 50)
    assert "sign_clutter" not in codes(within)
    assert (beyond.sight_m, beyond.sight_end.code, codes(beyond)[-1]) == (0, *["sign_clutter"] * 2)


@pytest.mark.requirement("FND-6")
def test_more_points_than_the_bound_certify_nothing():
    image = picture()
    y, x = np.indices((420, 1920))
    image[120:540] = 255 * ((y % 8 >= 4) & (x % 14 < 6))[..., None]
    cluttered = verdict(image, line=None)
    assert cluttered.sight_m == 0
    assert Reason("sign_clutter", cluttered.sight_end.value, 1) in cluttered.reasons
    assert cluttered.sight_end.value > 1 + 100 / MOST_POINTS


@pytest.mark.requirement("FND-7")
@pytest.mark.parametrize(
    ("size", "judged"),
    [
        ((1920, 1020), False),
        ((960, 1080), False),
        ((1920, 1082), False),
        ((1920, 1081), True),
        ((1366, 768), True),
        ((854, 480), True),
    ],
)
def test_only_the_cameras_proportions_are_judged(size, judged):
    result = verdict(cv2.resize(picture(), size))
    assert result.accepted == judged
    if not judged:
        assert (codes(result), result.track, result.sight_m) == (["image_proportions"], None, 0)
        assert result.sight_end == result.reasons[0]


@pytest.mark.requirement("FND-1", "ZON-1")
def test_grey_and_smaller_pictures_show_the_same_sign():
    image = picture(SIGN)
    (wanted,) = verdict(image).found
    assert verdict(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)).found == (wanted,)
    (found,) = verdict(shrunk(image, 1280)).found
    assert found.distance_m == pytest.approx(wanted.distance_m, rel=0.05)


@pytest.mark.requirement("CER-5", "FND-1")
@pytest.mark.parametrize("width", [2, 16, 32, 48, 96])
def test_a_tiny_picture_is_searched_without_fault(width):
    result = verdict(shrunk(picture(), width), line=None)
    assert (codes(result), result.found) == (["no_claim"], ())
    assert result.sight_m <= 50 * width / 1920


def extremes(*values):
    return st.sampled_from(values)


@pytest.mark.requirement("CER-5")
@given(
    camera=st.builds(
        Camera,
        width=st.just(1920),
        height=st.just(1080),
        focal_px=extremes(0.001, 2000, 100_000),
        horizon_row=extremes(-100_000, 0, 455, 900),
        horizon_tolerance_px=extremes(0, 170),
        track_column=extremes(-100_000, 1049, 100_000),
        height_m=extremes(0.001, 2.88, 100_000),
        rail_spacing_m=st.just(1.5),
    ),
    limits=st.builds(Zone, width_m=extremes(1, 1000), height_m=extremes(1, 1000)),
    sign_size_m=extremes(0.01, 0.5, 10),
    readable_sign_px=extremes(1, 8192),
)
def test_no_valid_policy_breaks_the_search(camera, limits, sign_size_m, readable_sign_px):
    sizes = {"sign_size_m": sign_size_m, "readable_sign_px": readable_sign_px}
    policy = altered(Policy(camera=camera, zone=limits), "channel", **sizes)
    assert "internal_error" not in codes(check(SMALL_CERTIFICATE, policy))


@pytest.mark.requirement("FND-4")
def test_third_party_drawings_are_found(data):
    drawings = [read_image(file) for file in sorted((data / "signs" / "sh0").iterdir())]
    smooth = [each for each in drawings if len(each) >= 64]
    assert len(smooth) >= 4
    for drawing in smooth:
        image = picture()
        paste_face(np.random.default_rng(0), image, drawing, SIGN[:2], 40, [])
        assert "sign_omitted" in codes(verdict(image))


@pytest.mark.requirement("FND-4", "FND-6")
@pytest.mark.parametrize("name", [*RIDES, "tram, night"])
def test_nothing_is_found_in_real_frames(data, name):
    pattern, policy_file = (RIDES | OTHERS)[name]
    for file in files(pattern, tuning=True)[::8]:
        image = cv2.resize(read_image(file), (1920, 1080))
        result = verdict_on(image, (), Policy.load(policy_file))
        assert (result.found, codes(result)) == ((), ["no_claim"])
