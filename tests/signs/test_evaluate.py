import json
from itertools import pairwise

import numpy as np
import pytest

from controller.common.images import read_image, write_image
from controller.datasets.yolo.dataset import DataSet
from controller.signs.detector import Detection
from controller.training.signs.analysis.checks import OURS, PAPER, SLACKS, loosen, sign_checks
from controller.training.signs.analysis.evaluate import evaluate
from monitor import Policy
from monitor.decide.sign import Label
from tests.signs.helpers import cli, frame_with_signs, generate, write_backgrounds


class ScriptedDetector:
    threshold = 0.5

    def __init__(self, detections):
        self.detections = detections

    def detect(self, frame):
        return [each for each in self.detections if each.score > self.threshold]


@pytest.fixture
def scripted(tmp_path):
    """Three signs: one found twice, one mislabelled, one found faintly; and 40 boxes on nothing."""
    frame, truth = frame_with_signs(Label, height_px=60)
    write_image(tmp_path / "images/test/a.png", frame)
    (tmp_path / "labels/test").mkdir(parents=True)
    np.savetxt(tmp_path / "labels/test/a.txt", [(n, *box) for n, (_, box) in enumerate(truth)])
    (tmp_path / "data.yaml").write_text("test: images/test\nnames: [Sh0, Sh1, Wn7]")
    detections = [
        Detection(*truth[0], 0.9),
        Detection(*truth[0], 0.8),
        Detection(Label.WN7, truth[1][1], 0.7),
        Detection(*truth[2], 0.45),
        *(Detection(Label.SH1, (0.8, 0.2, 0.1, 0.17), n / 100) for n in range(40, 0, -1)),
    ]
    return DataSet.load(tmp_path), "test", ScriptedDetector(detections)


def counts(score):
    return score.true_positives, score.false_positives, score.repeats


def test_counts_with_and_without_the_monitor_at_both_thresholds(scripted):
    result = evaluate(*scripted, sign_checks(Policy()), false_positives=36)
    assert (result.pictures, result.signs) == (1, 3)
    assert counts(result.usual.unchecked) == (1, 1, 1)
    assert counts(result.usual.checked[OURS][0]) == (1, 0, 1)
    assert result.lowered.threshold == 0.06
    assert counts(result.lowered.unchecked) == (2, 36, 1)
    assert counts(result.lowered.checked[OURS][0]) == (2, 0, 1)


def test_a_check_that_lets_everything_through_is_shown_up(scripted):
    lax = {"lax": {0: lambda _, detections: [True] * len(detections)}}
    result = evaluate(*scripted, lax, false_positives=1000)
    assert counts(result.lowered.checked["lax"][0]) == (2, 41, 1)


def test_slack_widens_every_tolerance_step_by_step():
    bands = [loosen(Policy(), slack).signs.bands for slack in SLACKS]
    assert bands[SLACKS.index(0)] == Policy().signs.bands
    for narrow, wide in pairwise(bands):
        assert narrow != wide
        assert all(
            wide[code][0] <= low <= high <= wide[code][1] for code, (low, high) in narrow.items()
        )


def test_the_command_reports_and_plots(tmp_path):
    generate(tmp_path / "set", write_backgrounds(tmp_path / "views"), counts=(0, 0, 8))
    arguments = "signs", "evaluate", tmp_path / "set", "--false-positives=20"
    report = json.loads(cli(*arguments, "--json", "--plot", tmp_path / "plot.png").stdout)
    assert report["lowered"]["unchecked"]["false_positives"] >= 20
    assert report["lowered"]["checked"][OURS]["0.0"]["false_positives"] == 0
    assert report["usual"]["checked"][OURS]["0.0"]["recall"] >= 0.9
    assert read_image(tmp_path / "plot.png").std() > 10
    text = cli(*arguments).stdout
    assert all(words in text for words in ("no monitor", PAPER, OURS, "not public"))
    assert "the split val has no pictures" in cli(*arguments, "--split=val").stderr
