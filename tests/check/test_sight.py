import cv2
import numpy as np
import pytest
from msgspec import to_builtins

from bench.channel_cases import Scene
from bench.search_cases import RIDES, files, found_at, verdict_on
from bench.track_cases import NORDLAND, row_metres
from controller.common.images import read_image
from monitor import Policy
from spec.reference import search as reference_search
from spec.reference import sight as reference
from spec.reference.zone import Geometry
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


def landscape(width=960):
    """Patches with sharp edges, from the ground to the picture's top."""
    patches = np.random.default_rng(0).integers(20, 250, (27, 48), np.uint8)
    return cv2.resize(patches, (width, width * 9 // 16), interpolation=cv2.INTER_NEAREST)


def spoilt(image, side, spoil):
    rows, columns = len(image) // 2, image.shape[1] // 2
    part = {"top": image[:rows], "left": image[:, :columns], "right": image[:, columns:]}[side]
    part[:] = np.clip(spoil(part) + np.random.default_rng(0).normal(0, 2, part.shape), 0, 255)
    return image


LARGE_SIGNS = altered(NORDLAND, "channel", sign_size_m=1)
HALVES = {
    "near black": (lambda part: 20, "shade", "cover"),
    "grey": (lambda part: 128, "skyline", "cover"),
    "dim": (lambda part: 0.08 * part, "shade", "cover"),
    "hazy": (lambda part: 0.04 * part + 180, "skyline", "cover"),
    "blurred": (lambda part: cv2.GaussianBlur(part, (0, 0), 4), "blur", "blur"),
}


@pytest.mark.requirement("SGT-4", "SGT-6")
@pytest.mark.parametrize("kind", HALVES)
@pytest.mark.parametrize("side", ["top", "left", "right"])
def test_one_clear_half_does_not_vouch_for_the_other(kind, side):
    spoil, above, beside = HALVES[kind]
    assert sight(landscape(), LARGE_SIGNS) == (50, None)
    image = spoilt(landscape(), side, spoil)
    compressed = cv2.imdecode(cv2.imencode(".jpg", image)[1], cv2.IMREAD_GRAYSCALE)
    for metres, end in sight(image, LARGE_SIGNS), sight(compressed, LARGE_SIGNS):
        assert (metres <= 25, end) == (True, above if side == "top" else beside)


@pytest.mark.requirement("SGT-2", "SGT-4", "SGT-6")
@pytest.mark.parametrize("kind", [*HALVES, None])
@pytest.mark.parametrize("side", ["top", "right"])
def test_the_sight_of_a_half_spoilt_picture_is_the_references(kind, side):
    policy = altered(NORDLAND, "channel", sign_size_m=2.5)
    image = spoilt(landscape(384), side, HALVES[kind][0] if kind else lambda part: part)
    octaves, geometry = (
        reference_search.octaves(image.tolist()),
        Geometry(to_builtins(policy), 384, []),
    )
    wanted = reference.sight(octaves, geometry, to_builtins(policy.sight))
    assert sight(image, policy)[0] == wanted
    assert (wanted == 50) == (kind is None)


@pytest.mark.requirement("SGT-6")
def test_a_drawn_picture_with_noise_may_be_flat_but_not_dark_in_a_part():
    assert sight(spoilt(picture(), "top", lambda part: 170)) == (50, None)
    assert sight(spoilt(picture(), "top", lambda part: 20)) == (0, "shade")


@pytest.mark.requirement("SGT-6")
def test_a_faint_skyline_passes_unless_the_policy_asks_for_more():
    image, policy = Scene().picture(), altered(NORDLAND, "channel", sign_size_m=2)
    assert sight(image, policy) == (40, None)
    assert sight(image, altered(policy, "sight", min_skyline=0.2)) == (0, "skyline")


@pytest.mark.requirement("SGT-5")
@pytest.mark.parametrize(("horizon_row", "wanted"), [(149, (50, None)), (148, (0, "view"))])
def test_the_top_of_the_zone_must_be_in_the_picture(horizon_row, wanted):
    """At 50 m it lies 124.8 rows above the horizon, which may be 24 rows higher."""
    assert sight(landscape(), altered(LARGE_SIGNS, "camera", horizon_row=horizon_row)) == wanted


@pytest.mark.requirement("SGT-5")
def test_a_sight_that_ends_where_high_signs_have_left_the_picture_is_none():
    image = spoilt(landscape(), "left", HALVES["blurred"][0])
    assert sight(image, LARGE_SIGNS)[0] > 0
    assert sight(image, altered(LARGE_SIGNS, "camera", horizon_row=200)) == (0, "blur")


@pytest.mark.requirement("SGT-2")
@pytest.mark.parametrize("width", [2, 16])
def test_a_picture_too_small_to_show_an_edge_has_no_sight(width):
    judged = verdict(landscape(width), line=None)
    assert (judged.sight_m, judged.sight_end.requirement[:3]) == (0, "SGT")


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
