import csv
import json
import os
import re
from pathlib import Path
from urllib.parse import unquote_to_bytes

import numpy as np
import pytest

from tests.faults.pictures import picture, save

pytestmark = pytest.mark.full


@pytest.fixture
def inspect(faults, model_file, tmp_path):
    def run(*options, model=model_file, status=0):
        folder, output = tmp_path / "walk", tmp_path / "out"
        folder.mkdir(exist_ok=True)
        return faults("inspect", folder, "--model", model, "-o", output, *options, status=status)

    return run


def rows(tmp_path):
    with (tmp_path / "out/findings.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_worst_come_first_and_only_known_pictures_are_sound(inspect, tmp_path):
    save(tmp_path / "walk/a.PNG", picture(100))
    save(tmp_path / "walk/km 2/z.png", picture(0, True))
    save(tmp_path / "walk/sky.png", np.full((96, 128, 3), (0, 90, 255), np.uint8))
    (tmp_path / "walk/damaged.JPG").write_bytes(b"\xff\xd8\xff")
    (tmp_path / "walk/raw.CR3").write_bytes(b"raw")
    summary = json.loads(inspect("--json", "--lime", 1, "--confidence", 0.7, status=2).stdout)
    assert [(row["file"], row["finding"]) for row in rows(tmp_path)] == [
        ("./km 2/z.png", "defective"),
        ("./sky.png", "unsure"),
        ("./damaged.JPG", "unreadable"),
        ("./raw.CR3", "unreadable"),
        ("./a.PNG", "sound"),
    ]
    assert rows(tmp_path)[1]["note"] == "unlike the training pictures"
    assert summary["counts"] == {"defective": 1, "unsure": 1, "unreadable": 2, "sound": 1}
    assert summary["cross_validation"]["coverage"]["value"] > 0.5
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert (page.count('alt="Grad-CAM"'), page.count('alt="LIME"')) == (3, 1)
    assert "damaged.JPG" in page


def test_names_stay_text(inspect, tmp_path):
    names = ["=1+1.png", "<b>bold.png", 'a,"b"\n@c.png', "gleis-ä.png", os.fsdecode(b"\xe4.png")]
    for name in names:
        save(tmp_path / "walk" / name, picture(0, True))
    inspect("--lime", 0)
    assert {row["file"] for row in rows(tmp_path)} == {f"./{x}" for x in [*names[:4], "\\xe4.png"]}
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "&lt;b&gt;bold.png" in page and "<b>" not in page
    links = {os.fsdecode(unquote_to_bytes(x)) for x in re.findall('href="([^#"]*)"', page)}
    assert links == {f"../walk/{name}" for name in names}


def test_a_folder_of_unreadable_files_is_reported(inspect, tmp_path):
    assert "holds no pictures" in inspect(status=2).stderr
    (tmp_path / "walk/a.jpg").touch()
    assert "0 defective, 0 unsure, 1 unreadable, 0 sound" in inspect(status=2).stdout
    assert "--overwrite" in inspect(status=2).stderr


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_code(inspect, tmp_path):
    import torch

    torch.save(Touches(tmp_path / "ran"), tmp_path / "model.pt")
    assert "not a model from" in inspect(model=tmp_path / "model.pt", status=2).stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"version":1', '"version":2'),
        ("test_vit", "local-dir:elsewhere"),
        ("test_vit", "test_vit3"),
        ("[64,48]", "[64000,48000]"),
    ],
)
def test_an_altered_model_is_refused(inspect, model_file, tmp_path, old, new):
    from safetensors import safe_open
    from safetensors.torch import load_file, save_file

    with safe_open(model_file, "pt") as file:
        metadata = {key: value.replace(old, new) for key, value in file.metadata().items()}
    save_file(load_file(model_file), tmp_path / "altered", metadata)
    assert "not a model from" in inspect(model=tmp_path / "altered", status=2).stderr


def with_a_branch(model):
    from onnx import helper

    model.graph.node.append(
        helper.make_node("If", ["picture"], ["out"], then_branch=helper.make_graph([], "a", [], []))
    )


def with_weights_in_another_file(model):
    model.graph.initializer[0].external_data.add(key="location", value="elsewhere")


def with_another_output(model):
    model.graph.output[0].CopyFrom(model.graph.input[0])


@pytest.mark.parametrize(
    ("alter", "message"),
    [
        (with_a_branch, "more than arithmetic"),
        (with_weights_in_another_file, "more than arithmetic"),
        (with_another_output, "does not fit its network"),
        (lambda model: model.Clear(), "cannot be used"),
    ],
)
def test_an_altered_8_bit_backbone_is_refused(inspect, model_file, tmp_path, alter, message):
    import onnx
    import torch
    from safetensors import safe_open
    from safetensors.torch import load_file, save_file

    tensors = load_file(model_file)
    graph = onnx.load_model_from_string(tensors["eight_bit"].numpy().tobytes())
    alter(graph)
    tensors["eight_bit"] = torch.tensor(list(graph.SerializeToString()), dtype=torch.uint8)
    with safe_open(model_file, "pt") as file:
        save_file(tensors, tmp_path / "altered", file.metadata())
    assert message in inspect(model=tmp_path / "altered", status=2).stderr


def test_the_8_bit_backbone_agrees_with_the_exact_one_and_names_no_path(model_file):
    import torch

    from controller.faults.model import load_model
    from controller.faults.network import as_input

    network = load_model(model_file)[0].network
    pictures = torch.stack([as_input(picture(n, n % 2), (64, 48)) for n in range(4)])
    quick, exact = torch.stack(list(network.features(pictures))), network.extractor(pictures)
    assert 0 < (quick - exact).norm() < 0.1 * (exact - exact.mean(0)).norm()
    assert b"network.py" not in model_file.read_bytes()


@pytest.mark.parametrize("model", ["dinov2", "ecarrnet"])
def test_a_saved_model_predicts_alike_and_its_explanations_find_the_defect(
    labelled, weights, tmp_path, model
):
    from controller.faults.dataset import load_dataset
    from controller.faults.explanations import grad_cam, lime
    from controller.faults.model import load_model, save_model
    from controller.faults.network import as_input
    from tests.faults.test_training import tiny_trainer

    data = load_dataset(labelled, 512)
    preset = "small" if model == "dinov2" else "paper"
    changes = {"size": (128, 96), "epochs": 4, "batch": 8, "learning_rate": 1e-2}
    trained = tiny_trainer(data, weights, model, preset, **changes).train_on_all()
    save_model(trained, [], tmp_path / "model")
    loaded = load_model(tmp_path / "model")[0]
    left = picture(500)
    left[:, 4:40] = (90, 0, 0)
    inputs = [as_input(each, (128, 96)) for each in (left, left[:, ::-1].copy())]
    assert (loaded.predict(inputs).probability == trained.predict(inputs).probability).all()
    for explain in grad_cam, lime:
        on_left, on_right = (explain(loaded.network, each).sum(0) for each in inputs)
        assert on_left.argmax() < len(on_left) / 2 <= on_right.argmax(), explain.__name__
