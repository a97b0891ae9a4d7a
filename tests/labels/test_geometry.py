from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from controller.common.errors import InputError
from controller.common.images import read_image
from controller.datasets.labels4rails.annotation import view
from controller.datasets.labels4rails.camera import read_camera, write_camera
from controller.datasets.labels4rails.rails import STEPS, distances, fit_knots, rail_lines, spline
from controller.datasets.labels4rails.raster import draw_mask, ego_mask
from tests.labels.helpers import CAMERA, SIZE, document, frame, make_dataset, points, track

KNOTS = np.array([[940, 1076], [959, 756], [994, 596], [1058, 520], [1136, 491]], float)


def test_the_spline_is_barry_and_goldmans_centripetal_one():
    p = KNOTS[:4]
    t = np.append(0, np.sqrt(np.linalg.norm(np.diff(p, axis=0), axis=1)).cumsum())
    u = np.linspace(t[1], t[2], STEPS + 1)[:, None]

    def blend(a, b, start, end):
        return ((end - u) * a + (u - start) * b) / (end - start)

    a = [blend(p[i], p[i + 1], t[i], t[i + 1]) for i in range(3)]
    b = [blend(a[i], a[i + 1], t[i], t[i + 2]) for i in range(2)]
    assert spline(KNOTS)[STEPS : 2 * STEPS + 1] == pytest.approx(blend(*b, t[1], t[2]))
    assert spline(KNOTS)[::STEPS] == pytest.approx(KNOTS)


def test_order_repeats_and_overflowed_points_do_not_change_a_rail():
    odd = track()
    rail = odd["left rail"]["points"]
    odd["left rail"]["points"] = [*points((-(2**31), -(2**31))), *rail[::-1], rail[0]]
    assert np.array_equal(rail_lines(view(document(odd)).ego), rail_lines(view(document()).ego))


def test_fitted_knots_are_few_and_follow_even_a_corner():
    assert len(fit_knots(spline(KNOTS), 2)) <= 10
    corner = np.array([[0, 900], [10, 300], [400, 280]], float)
    assert distances(spline(fit_knots(corner, 1)), corner).max() < 1.5


coordinates = st.one_of(st.integers(-100_000, 100_000), st.integers(0, 9), st.floats(-1e300, 1e300))
any_rail = st.lists(st.tuples(coordinates, coordinates), max_size=5)


@pytest.mark.filterwarnings("error")
@given(any_rail, any_rail)
def test_any_rails_can_be_drawn(left, right):
    rails = {"left rail": {"points": points(*left)}, "right rail": {"points": points(*right)}}
    assert set(np.unique(draw_mask(view(document(track() | rails)), (64, 36)))) <= {0, 255}


def test_a_smaller_ego_mask_covers_the_same_share():
    annotation = view(document())
    area = (109 + 10) / 2 * 198 / (640 * 360)
    for size in (SIZE, (256, 256), (1280, 720)):
        assert (ego_mask(annotation, SIZE, size) > 0).mean() == pytest.approx(area, rel=0.03)


def test_the_camera_gives_the_rails_spacing_and_survives_writing(tmp_path):
    camera = frame(make_dataset(tmp_path)).dataset.camera
    pixels = np.array([[300.0, 340], [100, 200]])
    assert camera.across(pixels, 1500) == pytest.approx(np.array([[400, 340], [130, 200]]), abs=0.2)
    bent = replace(camera, roll_deg=3.0, yaw_deg=-2.0, distortion=np.array([-0.2, 1e-7, 0, 0, 0]))
    assert bent.across(bent.across(pixels, 1500), -1500) == pytest.approx(pixels, abs=0.05)
    write_camera(tmp_path / "again.yaml", bent)
    assert repr(read_camera(tmp_path / "again.yaml")) == repr(bent)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "OpenCV YAML"),
        (CAMERA.replace("width: 640.", ""), "`width`"),
        (CAMERA.replace("640.", "1e9"), "from 1 to"),
        (CAMERA.replace("-2.827", "down"), "`pitch`"),
        (CAMERA.replace("800., 0, 319.5,", ""), "`camera_matrix`"),
    ],
)
def test_a_bad_camera_is_explained(tmp_path, text, cause):
    (tmp_path / "camera.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_camera(tmp_path / "camera.yaml")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_a_turned_picture_has_the_size_it_is_shown_at(tmp_path, suffix):
    (tmp_path / "images").mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "images" / f"a.{suffix}", exif=exif)
    assert frame(tmp_path).size() == read_image(frame(tmp_path).image).shape[1::-1]
