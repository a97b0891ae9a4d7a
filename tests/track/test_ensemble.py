import shutil

import numpy as np
import pytest

from bench.track_cases import NORDLAND, judge
from controller.common.errors import InputError
from controller.datasets.track_frames import find_frames
from controller.track.ensemble import Ensemble, Model
from controller.track.model_file import SHIPPED
from controller.training.track.analysis.outcome import PMV, assess_frames
from tests.track.scenes import scene


@pytest.fixture(scope="module")
def ensemble():
    return Ensemble()


def test_the_shipped_models_are_small_enough():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.glob("*.onnx")) <= 12e6


def test_a_rendered_track_is_found_and_certified(ensemble):
    image, mask = scene(100)
    maps = ensemble.maps(image)
    for each in maps:
        assert ((each > 127) & (mask > 127)).sum() > 0.9 * ((each > 127) | (mask > 127)).sum()
    assert judge(image, maps).range_m >= 30


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (1081, 1921), (2160, 3840)])
def test_a_blank_frame_of_any_size_gives_maps_that_are_rejected(ensemble, shape):
    frame = np.full((*shape, 3), 120, np.uint8)
    maps = ensemble.maps(frame)
    assert [each.shape for each in maps] == [(288, 512)] * 3
    assert not judge(frame, maps).accepted


def test_the_shipped_models_keep_their_accuracy(data, ensemble):
    outcomes = assess_frames(find_frames(data / "nordland", "test"), ensemble, NORDLAND)
    iou = np.mean([each.iou for each in outcomes], axis=0)
    assert iou.min() >= 0.93
    assert iou[PMV] >= 0.955


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "version"),
        ("colours", "colors", "colors"),
        ("[256,192]", "[128,96]", "does not run as"),
        ('"nchw"', '"nhwc"', "does not run as"),
        ('"logits"', '"probabilities"', "no probabilities"),
        ("wcid.onnx", "absent.onnx", "absent.onnx"),
        ("mean = [0]", "mean = [0,0]", "one for each colour"),
        ("0.875", "0.1", "window"),
    ],
)
def test_a_model_file_that_does_not_fit_is_refused(tmp_path, old, new, message):
    shutil.copy(SHIPPED / "wcid.onnx", tmp_path)
    text = (SHIPPED / "wcid.toml").read_text()
    assert old in text
    (tmp_path / "wcid.toml").write_text(text.replace(old, new))
    with pytest.raises(InputError, match=message):
        Model(tmp_path / "wcid.toml")


def test_an_ensemble_is_three_models():
    assert sorted(Ensemble([SHIPPED]).names) == ["segnet", "unet", "wcid"]
    with pytest.raises(InputError, match="there are 2"):
        Ensemble([SHIPPED / "wcid.toml", SHIPPED / "unet.onnx"])
