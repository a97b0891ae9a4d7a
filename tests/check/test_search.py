import cv2
import numpy as np
import pytest

from bench.drawn_line import Line
from bench.search_cases import OTHERS, RIDES, files, found_at, verdict_on
from bench.track_cases import NORDLAND
from controller import build_certificate
from controller.common.images import read_image
from controller.training.signs.render.scene import Box, paste_face
from monitor import Policy, Reason, check
from monitor.decide.search import MOST_PLACES, MOST_POINTS
from tests.check.scenes import STRAIGHT, picture, shrunk, verdict
from tests.check.valid import codes, face

SIGN = STRAIGHT.box(25, 2.5, 2)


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


@pytest.mark.requirement("FND-6")
def test_more_places_than_the_bound_certify_nothing():
    boxes = [Box(880 + 30 * (k % 9), 380 + 30 * (k // 9), 22, 22) for k in range(MOST_PLACES + 1)]
    within, beyond = verdict(picture(*boxes[1:])), verdict(picture(*boxes))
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
