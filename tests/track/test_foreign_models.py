"""Models that others trained, with every convention that a model file can state."""

import numpy as np
import pytest

from controller.common.errors import InputError
from controller.track.ensemble import Ensemble

pytestmark = pytest.mark.full

PIXEL = (51, 102, 204)  # blue 0.2, green 0.4, red 0.8


def echo(folder, lines, dtype="FLOAT"):
    """A model whose output is its input, which shows what it was fed."""
    import onnx
    from onnx import helper

    kind = getattr(onnx.TensorProto, dtype)
    ends = [[helper.make_tensor_value_info(name, kind, list("nabc"))] for name in "xy"]
    graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "echo", *ends)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, folder / "echo.onnx")
    keys = ["version = 1", 'onnx = "echo.onnx"', "size = [8, 4]", *lines.split("; ")]
    (folder / "echo.toml").write_text("\r\n".join(keys), "utf-8-sig")
    return Ensemble([folder / "echo.toml"] * 3).maps(np.full((90, 160, 3), PIXEL, np.uint8))[0]


def softmax(*logits):
    return np.exp(logits) / np.exp(logits).sum()


RGB = 'colours = "rgb"; output = "probabilities"; '
LOGITS = 'colours = "rgb"; output = "logits"; '


@pytest.mark.parametrize(
    ("lines", "probability"),
    [
        (RGB + "track_classes = [0]", 0.8),
        (RGB + "track_classes = [1, 2]", 0.6),
        (RGB + 'track_classes = [0]; layout = "NHWC"', 0.8),
        (RGB + "track_classes = [0]; divisor = 510", 0.4),
        (RGB.replace("rgb", "bgr") + "track_classes = [0]", 0.2),
        (RGB.replace("rgb", "grey"), 0.299 * 0.8 + 0.587 * 0.4 + 0.114 * 0.2),
        (LOGITS + "track_classes = [0]", softmax(0.8, 0.4, 0.2)[0]),
        (LOGITS + "track_classes = [1]; mean = [0.5, 0.2, 0]; std = [0.1]", softmax(3, 2, 2)[1]),
    ],
)
def test_the_model_is_fed_and_read_as_its_file_says(tmp_path, lines, probability):
    assert np.abs(echo(tmp_path, lines) - 255 * probability).max() <= 1


@pytest.mark.parametrize(
    ("dtype", "divisor", "value"),
    [("FLOAT16", 255, 204), ("DOUBLE", 255, 204), ("UINT8", 200, 255)],
)
def test_the_input_has_the_models_own_type(tmp_path, dtype, divisor, value):
    lines = f"{RGB}track_classes = [0]; divisor = {divisor}"
    assert np.all(echo(tmp_path, lines, dtype) == value)


def test_outside_its_window_a_model_claims_nothing(tmp_path):
    result = echo(tmp_path, RGB + "track_classes = [0]; window = [0.5, 0.25, 1, 1]")
    assert np.all(result[72:, 256:] == 204)
    assert np.count_nonzero(result) == 216 * 256


@pytest.mark.parametrize("classes", ["[]", "[3]", "[0, 1, 2]"])
def test_the_track_class_is_never_guessed(tmp_path, classes):
    with pytest.raises(InputError, match="track_classes"):
        echo(tmp_path, f"{LOGITS}track_classes = {classes}")
