import cv2
import numpy as np
import pytest

from bench.search_cases import RIDES, files, found_at, verdict_on
from bench.track_cases import NORDLAND, row_metres
from controller.common.images import read_image
from monitor import Policy
from tests.check.scenes import STRAIGHT, picture, shrunk, verdict
from tests.check.valid import altered


def sight(image, policy=NORDLAND):
    judged = verdict(image, line=None, policy=policy)
    return judged.sight_m, judged.sight_end and str(judged.sight_end.code).removeprefix("sight_")


@pytest.mark.requirement("SGT-1", "SGT-5")
def test_the_full_sight_is_where_a_sign_is_readable():
    image = picture()
    assert sight(image) == (50, None)
    assert sight(shrunk(image, 960)) == (25, None)
    assert sight(cv2.resize(image, (2880, 1620), interpolation=cv2.INTER_NEAREST)) == (50, None)
    for table, key, value, metres in (
        ("channel", "readable_sign_px", 25, 40),
        ("channel", "readable_sign_px", 10, 50),
        ("channel", "sign_size_m", 0.8, 80),
        ("signs", "min_side_px", 40, 25),
    ):
        assert sight(image, altered(NORDLAND, table, **{key: value})) == (metres, None)


@pytest.mark.requirement("SGT-3", "SGT-4")
def test_a_dark_picture_has_no_sight():
    assert sight(picture() >> 4) == (0, "dark")
    assert sight(picture() // 8) == (0, "contrast")
    assert sight(picture() // 3) == (50, None)


@pytest.mark.requirement("SGT-3")
@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_picture_with_a_half_blanked_has_no_sight(turns, level):
    image = picture()
    half = np.rot90(image, turns)
    half[: len(half) // 2] = level
    assert sight(image)[0] == 0


@pytest.mark.requirement("SGT-3")
def test_an_overexposed_sky_hides_nothing_but_a_white_mask_down_to_the_horizon_does():
    image = picture()
    image[:440] = 255
    assert sight(image) == (50, None)
    image[:456] = 255
    assert sight(image) == (0, "blank")


@pytest.mark.requirement("SGT-3")
def test_a_drawn_picture_may_be_flat_but_not_black():
    image = STRAIGHT.picture()
    assert sight(image) == (50, None)
    image[:540] = 0
    assert sight(image) == (0, "dark")


@pytest.mark.requirement("SGT-4", "SGT-5")
def test_fog_ends_the_sight_where_it_takes_the_contrast():
    sights = []
    for visibility_m in (20, 50, 80, 300):
        passed = np.exp(-3 * row_metres(1080) / visibility_m)[:, None, None]
        grain = np.random.default_rng(0).integers(0, 3, (1080, 1920, 1))
        sights.append(sight((picture() * passed + 200 * (1 - passed) + grain).astype(np.uint8)))
    assert [end for _, end in sights] == ["contrast"] * 3 + [None]
    assert sorted({metres for metres, _ in sights}) == [metres for metres, _ in sights]


@pytest.mark.requirement("SGT-4")
@pytest.mark.parametrize("kernel", [(1, 1), (3, 3), (5, 5), (7, 7), (9, 1), (1, 9), (21, 21)])
def test_in_a_blurred_picture_a_sign_is_found_or_beyond_the_sight(kernel):
    boxes = [STRAIGHT.box(metres, 3 * (-1) ** k, 2) for k, metres in enumerate((48, 36, 24, 14))]
    judged = verdict(cv2.blur(picture(*boxes), kernel))
    within = [box for box in boxes if 1000 / box.height <= judged.sight_m]
    assert len(judged.found) >= len(within)
    assert (judged.sight_m == 50) == (max(kernel) <= 3)


@pytest.mark.requirement("SGT-2", "SGT-4")
@pytest.mark.parametrize("share", [0.001, 0.05])
def test_faulty_pixels_do_not_make_a_blurred_picture_sharp(share):
    boxes = [STRAIGHT.box(metres, 3 * (-1) ** k, 2) for k, metres in enumerate((48, 36, 24, 14))]
    sharp = picture(*boxes)
    blurred = cv2.GaussianBlur(sharp, (0, 0), 4)
    chance = np.random.default_rng(0).random((1080, 1920))
    for image in sharp, blurred:
        image[chance < share / 2], image[chance > 1 - share / 2] = 0, 255
    assert sight(sharp) == (50, None)
    judged = verdict(blurred, line=None)
    assert judged.sight_end.code == "sight_blur"
    assert all(found_at(judged, box) for box in boxes if 1000 / box.height <= judged.sight_m)


@pytest.mark.requirement("SGT-5")
def test_a_short_sight_is_no_rejection():
    image = picture()
    image[:440] = 0
    judged = verdict(image)
    assert (judged.accepted, judged.sight_m) == (True, 0)


@pytest.mark.requirement("SGT-2", "SGT-3", "SGT-4")
@pytest.mark.parametrize("name", ["netherlands", "sydney"])
def test_daylight_rides_have_the_full_sight(data, name):
    pattern, policy_file = RIDES[name]
    for file in files(pattern, tuning=True)[::8]:
        assert verdict_on(read_image(file), (), Policy.load(policy_file)).sight_end is None
