import dataclasses
import json

import numpy as np
import pytest
from msgspec.structs import replace

from controller.faults.recipes import RECIPES
from tests.faults.pictures import class_folders

pytestmark = pytest.mark.full


def tiny_trainer(data, weights, model, preset, **changes):
    from controller.faults.training import Trainer

    backbone = "test_vit" if model == "dinov2" else "test_resnet"
    recipe = replace(RECIPES[model][preset], backbone=backbone, size=(64, 48), copies=2, epochs=2)
    if model == "ecarrnet":
        recipe = replace(recipe, autoencoder_filters=8, autoencoder_steps=5, lstm_units=8)
    return Trainer(data, replace(recipe, **changes), weights[backbone], 0)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    from controller.faults.dataset import load_dataset

    folder = class_folders(tmp_path_factory.mktemp("unbalanced"), 10)
    for number in range(3):
        (folder / "Defective" / f"d{number}.png").unlink()
    return load_dataset(folder, 512)


@pytest.mark.parametrize(
    ("model", "preset"),
    [("dinov2", "small"), ("ecarrnet", "small"), ("ecarrnet", "paper"), ("xception", "small")],
)
def test_nothing_of_a_held_out_fold_reaches_its_model(dataset, weights, model, preset):
    folds = np.arange(len(dataset.names)) % 2
    changed = np.isin(np.arange(len(folds)), [0, 8, 10])
    other = dataclasses.replace(
        dataset,
        pictures=[255 - x if c else x for x, c in zip(dataset.pictures, changed, strict=True)],
        defective=dataset.defective ^ changed,
    )
    before, after = (
        tiny_trainer(each, weights, model, preset).cross_validate(folds).predictions.probability
        for each in (dataset, other)
    )
    untouched = (folds == 0) & ~changed
    assert (before[untouched] == after[untouched]).all()
    assert (before[folds == 1] != after[folds == 1]).any()


def test_ecarrnet_has_the_papers_layers_and_all_of_them_count():
    import torch
    from torch import nn

    from controller.faults.network import Network

    network = Network(replace(RECIPES["ecarrnet"]["paper"], backbone="test_resnet"), False)
    convolutions = [x for x in network.extractor.autoencoder.modules() if isinstance(x, nn.Conv2d)]
    assert [x.out_channels for x in convolutions] == [128, 64, 64, 64, 128, 1]
    assert [x.kernel_size[0] for x in convolutions] == [6, 4, 4, 6, 6, 6]
    assert (network.head.lstm.hidden_size, network.head.lstm.bidirectional) == (2900, True)
    assert [x.out_features for x in network.head.dense if isinstance(x, nn.Linear)] == [100, 100, 1]
    network(torch.randint(256, (2, 48, 64, 3))).sum().backward()
    assert convolutions[0].weight.grad.any()
    assert network.head.lstm.weight_hh_l0.grad.any()  # zero if there were one time step


def test_the_autoencoder_learns_to_reproduce_a_picture(dataset):
    import torch

    from controller.faults.ecarrnet import Autoencoder
    from controller.faults.fitting import fit_autoencoder
    from controller.faults.network import as_planes

    torch.manual_seed(0)
    pictures, autoencoder = [torch.tensor(each) for each in dataset.pictures], Autoencoder(16)
    fit_autoencoder(autoencoder, pictures[1:], 100)
    planes = as_planes(pictures[0][None])
    grey = planes.mean(1, keepdim=True)
    assert (autoencoder(planes) - grey).square().mean() < grey.var() / 3


def test_smote_balances_the_classes_with_new_points():
    import torch

    from controller.faults.fitting import oversample

    inputs, labels = oversample(torch.arange(10.0)[:, None], torch.arange(10) < 3)
    assert labels.sum() == (~labels).sum() == 7
    assert len(inputs[labels].unique()) == 7 and inputs[labels].max() == 2


@pytest.mark.parametrize("model", ["dinov2", "inception-v3"])
def test_evaluate_learns_a_plain_defect(faults, labelled, tiny, tmp_path, model):
    page = tmp_path / "new" / "report.html"
    result = faults("evaluate", labelled, *tiny(model), "--folds", 3, "--json", "--report", page)
    results = json.loads(result.stdout)
    pictures = results["pictures"]
    right = [(x["probability"] >= 0.5) == (x["label"] == "defective") for x in pictures]
    assert results["accuracy"] == np.mean(right) > 0.9
    assert len(pictures) == 48 and len(results["curves"]) == 3
    assert page.read_text("utf-8").count("data:image/png") == 2


def test_parts_get_a_report_where_there_are_enough(faults, tiny, tmp_path):
    class_folders(tmp_path / "Rail", 10)
    class_folders(tmp_path / "Fasteners", 2)
    output = faults("evaluate", tmp_path, *tiny(), "--folds", 2, "--copies", 1).stdout
    assert "all: 24 pictures" in output and "rail: 20 pictures" in output
    assert "fastener: too few for a report (2 defective and 2 sound" in output


def test_the_report_agrees_with_a_count_by_hand():
    from controller.faults.findings import Limits, Predictions
    from controller.faults.scores import classification_report, unsure_report

    truth = np.arange(10) < 4
    probability = np.array([0.99, 0.95, 0.6, 0.01, 0.7, 0.6, 0.02, 0.02, 0.02, 0.02])
    predictions, groups = Predictions(probability, np.arange(10) != 9), np.arange(10)
    report = classification_report(truth, predictions, groups)
    assert report["confusion"] == [[3, 1], [2, 4]]
    values = [report["defective"][name]["value"] for name in ("precision", "recall", "f1")]
    assert values == pytest.approx([3 / 5, 3 / 4, 2 / 3])
    findings = np.array(list(map(Limits(0.1, 0.9).finding, *predictions)))
    unsure = unsure_report(truth, findings, groups)
    values = [unsure[name]["value"] for name in ("coverage", "error", "defects_called_sound")]
    assert values == pytest.approx([6 / 10, 1 / 6, 1 / 4])


def test_intervals_widen_when_pictures_fail_together_and_are_never_a_point():
    from controller.faults.scores import share

    hits, every = np.arange(200) >= 40, np.ones(200, bool)
    apart, together = (share(hits, every, np.arange(200) // size) for size in (1, 20))
    assert together["low"] < apart["low"] - 0.1
    assert share(every, every, np.arange(200))["low"] < 0.99


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--folds", 30], "30 folds need each class in 30 groups"),
        (["--preset", "paper"], "dinov2 has no preset paper"),
        (["--size", 5000, 10], "--size"),
        (["--backbone", "test_nothing"], "timm has no such model"),
        (["--backbone", "test_resnet"], "needs a vision transformer"),
        (["--weights", __file__], "not weights for test_vit"),
    ],
)
def test_bad_options_name_their_cause(faults, labelled, tiny, options, message):
    assert message in faults("evaluate", labelled, *tiny(), *options, status=2).stderr


def test_weights_that_cannot_be_had_are_named(faults, labelled, monkeypatch):
    def refuse(*_, **__):
        raise OSError("403")

    monkeypatch.setattr("timm.create_model", refuse)
    message = faults("evaluate", labelled, "--network", "xception", status=2).stderr
    assert "xception41.tf_in1k: its weights could not be had" in message


def test_a_model_file_is_not_overwritten(faults, labelled, model_file):
    assert "--overwrite" in faults("train", labelled, "-o", model_file, status=2).stderr


def test_an_unreadable_picture_is_left_out_and_gives_2_after_the_work(faults, tiny, tmp_path):
    folder, model = class_folders(tmp_path / "labelled", each=6), tmp_path / "model.safetensors"
    (folder / "Defective/cut.jpg").write_bytes(b"\xff\xd8\xff")
    result = faults("train", folder, *tiny(), "--no-validation", "-o", model, status=2)
    assert "cut.jpg" in result.stderr
    assert model.exists()


@pytest.mark.parametrize("model", ["dinov2", "ecarrnet", "xception"])
def test_every_head_trains_on_a_processor_without_bfloat16(dataset, weights, monkeypatch, model):
    monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: False)
    folds = np.arange(len(dataset.names)) % 2
    validation = tiny_trainer(dataset, weights, model, "small").cross_validate(folds)
    assert np.ptp(validation.predictions.probability) > 0
