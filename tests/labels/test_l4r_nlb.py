"""The real L4R_NLB annotations."""

import json

import cv2
import pytest

from bench.data import nordland_index
from bench.labels_assist import score_layout, score_switches
from bench.labels_data import l4r_nlb
from controller.datasets.labels4rails import storage
from controller.datasets.labels4rails.dataset import find_datasets
from controller.datasets.labels4rails.raster import ego_mask
from tests.labels.helpers import frame, report


@pytest.fixture(scope="module")
def seasons(data):
    with l4r_nlb() as folder:
        yield folder


@pytest.fixture(scope="module")
def frames(seasons):
    return {each.name: each for dataset in find_datasets([seasons]) for each in dataset.frames()}


def test_stats_are_those_of_tables_5_and_6(seasons):
    counts = report("stats", seasons)
    assert counts["frames"] == 10_253
    assert list(counts["switches"].values()) == [1415, 150, 162, 274, 185, 214, 430]
    with_ = ["switches", "merges", "forks", "several_tracks", "several_tracks_and_switches"]
    assert [counts["frames_with"][each] for each in with_] == [960, 666, 446, 1793, 937]
    assert counts["frames_with"]["straight_and_curve"] == 735
    assert {group: list(tags.values()) for group, tags in counts["tags"].items()} == {
        "track_layout": [2991, 7734, 281, 556, 257],
        "weather": [2522, 7252, 1249, 3273, 21, 421],
        "light": [9947, 217, 8355, 1165, 1155, 929, 57, 10_253],
        "time_of_day": [8781, 958, 172, 342],
        "environment": [9453, 940, 629, 547, 0],
        "additional_attributes": [547, 0],
    }


def test_check_names_the_odd_files(seasons):
    findings = report("check", seasons, status=1)["findings"]
    codes = [each["code"] for each in findings]
    assert [codes.count(code) for code in ("no-ego", "short-rail", "no-box")] == [278, 32, 5]
    assert {"repeated-point", "outside-image", "unlisted-tag"} <= set(codes)
    (overflowed,) = {each["file"] for each in findings if each["code"] == "overflow"}
    assert overflowed.endswith("nlb_winter_001102.json")


def test_the_odd_files_stop_no_export(seasons, frames, tmp_path):
    (tmp_path / "odd/annotations").mkdir(parents=True)
    (tmp_path / "odd/camera").symlink_to(seasons / "L4R_NLB_fall/camera")
    for name in ("winter_001102", "summer_000257", "fall_001095", "summer_004399", "winter_001327"):
        (tmp_path / f"odd/annotations/{name}.json").symlink_to(frames[f"nlb_{name}"].path)
    formats = [f"--format={name}" for name in ("masks", "yolo", "coco", "openlabel")]
    result = report("export", tmp_path / "odd", "-o", tmp_path / "out", *formats)
    assert result["exported"] == 5
    assert any("-2147483648" in line for line in result["problems"])
    assert 0.04 < (cv2.imread(str(tmp_path / "out/masks/winter_001102.png")) > 0).mean() < 0.06


def test_masks_agree_with_those_of_nordland(data, frames):
    overlaps = []
    for row in nordland_index("test"):
        if row["annotation"]:
            truth = cv2.imread(str(data / f"nordland/masks/{row['name']}.png"), 0) > 0
            ours = ego_mask(frames[row["annotation"]].read(), (1920, 1080), truth.shape[::-1]) > 0
            overlaps.append((ours & truth).sum() / (ours | truth).sum())
    # Those were drawn with straight lines between the points.
    assert min(overlaps) > 0.9
    assert sorted(overlaps)[len(overlaps) // 2] > 0.99


def test_the_rules_keep_their_scores_on_a_held_out_season(frames):
    winter = [each.read() for name, each in frames.items() if "winter" in name]
    switches = score_switches(winter, 0.3)
    assert min(switches["recall"], switches["precision"]) > 0.7
    assert score_layout(winter)["both right"] > 0.85


def test_every_file_survives_load_and_save(frames, tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _descriptor: None)  # 10,253 waits for the disk
    copy = frame(tmp_path)
    for each in frames.values():
        storage.save(copy, storage.load(each).document, storage.NO_FILE)
        assert json.loads(copy.path.read_bytes()) == json.loads(each.path.read_bytes())
        copy.path.unlink()
