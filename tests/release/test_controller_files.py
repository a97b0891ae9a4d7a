import json

import numpy as np
import pytest

from controller.track.ensemble import Ensemble


@pytest.fixture
def exported(stored, command):
    formats = ["-f", "coco", "-f", "labels4rails", "--unconfirmed"]
    command("railcert", "labels", "export", stored / "labels", "-o", stored / "out", *formats)
    return stored / "out"


def test_an_annotation_gives_every_label_also_from_its_side_file(exported):
    coco = json.loads((exported / "coco.json").read_text())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    assert [image["file_name"] for image in coco["images"]] == ["resaved.png", "whole.png"]
    for image in coco["images"]:
        shapes = [each for each in coco["annotations"] if each["image_id"] == image["id"]]
        assert {names[each["category_id"]]: each["bbox"] for each in shapes} == {
            "track-ego": [265, 180, 110, 180],
            "fork-left": [280, 200, 80, 40],
            "Sh1": [400, 100, 40, 40],
        }
        tags = {group: tags for group, tags in image["tags"].items() if tags}
        assert tags == {"weather": ["cloudy", "snow"], "time_of_day": ["day"]}
        assert (image["width"], image["height"]) == (640, 360)
        assert image["model_labelled"] == ["signs/0"]


def test_an_annotation_keeps_its_points_and_foreign_keys(stored, exported):
    name = "annotations/whole.json"
    before, after = (
        json.loads((root / name).read_text()) for root in (stored / "labels", exported)
    )
    assert after == before
    assert after["another tool's key"] == [1, 2]


def test_the_camera_file_gives_the_size_without_pictures(stored, command):
    for picture in (stored / "labels" / "images").iterdir():
        picture.unlink()
    options = ["-o", stored / "out", "-f", "coco", "--unconfirmed"]
    command("railcert", "labels", "export", stored / "labels", *options)
    images = json.loads((stored / "out" / "coco.json").read_text())["images"]
    assert [(image["width"], image["height"]) for image in images] == [(640, 360)] * 2


def test_the_track_model_is_fed_and_read_as_it_was(stored):
    blue, red = 0.2, 0.8
    frame = np.full((90, 160, 3), (255 * blue, 0, 255 * red), np.uint8)
    outside, inside = np.hsplit(Ensemble([stored / "track.toml"] * 3).maps(frame)[0], 2)
    assert not outside.any()
    assert np.abs(inside - 255 / (1 + np.exp(-(4 * red - 2 * blue - 1)))).max() <= 1


@pytest.mark.full
def test_the_fault_model_predicts_as_it_did(stored, command):
    folder = stored / "faults"
    options = ["--model", folder / "model.safetensors", "-o", stored / "inspection", "--json"]
    now = json.loads(command("railcert", "faults", "inspect", folder / "walk", *options))
    then = json.loads((folder / "inspection.json").read_text())
    probabilities = [
        {each["file"]: each["probability"] for each in run["pictures"]} for run in (now, then)
    ]
    # Processors differ in their 8-bit and 16-bit arithmetic.
    assert probabilities[0] == pytest.approx(probabilities[1], abs=0.05)
    assert now["limits"] == pytest.approx(then["limits"])
    assert now["cross_validation"]["coverage"]["value"] == pytest.approx(5 / 48)
