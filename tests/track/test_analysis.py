"""The analyses, on maps whose results can be worked out by hand."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bench.track_cases import NORDLAND, maps_of, painted_rails, track_mask
from controller.datasets.track_frames import Frame
from controller.training.track.analysis.calibration import (
    THETAS,
    Goal,
    choose_gamma,
    sweep_gamma,
    sweep_theta,
)
from controller.training.track.analysis.outcome import MCV, PMV, assess, predict
from controller.training.track.analysis.summary import summarise, upper_bound
from monitor import Policy
from monitor.policy.perception import Gate

FRAME = Frame("frame", Path("frame.png"), Path("mask.png"))
NAMES = ("a", "b", "c")


def band(left, right, value=255):
    pixels = np.zeros((40, 100), np.uint8)
    pixels[20:, left:right] = value
    return pixels


def outcome(*maps, gate=None):
    return assess(FRAME, band(0, 0), band(40, 60), maps, Policy(gate=gate or Gate()))


def test_pmv_corrects_errors_that_differ_and_mcv_follows_confidence():
    result = outcome(band(40, 62, 200), band(35, 60, 220), band(40, 50))
    assert result.iou == pytest.approx([20 / 22, 20 / 25, 0.5, 0.5, 1])
    assert result.wrong_pixels == [4000 - 340, 340, 0, 0]
    summary = summarise([result], NAMES, 0.85)
    assert summary["mcv_selection"] == {
        "rank": {"best": 0, "middle": 0, "worst": 1},
        "network": {"a": 0, "b": 0, "c": 1},
    }
    assert summary["pmv_rank"]["above_best"] == 1
    assert [each["frames"] for each in summary["failures"]] == [0, 1, 1, 0, 0, 1, 0]


def test_the_pmv_map_is_the_mean_of_the_winners():
    maps = np.array([[[200, 200, 200]], [[150, 150, 20]], [[250, 10, 40]]], np.uint8)
    assert predict(list(maps), Gate())[0][PMV].probabilities.tolist() == [[200, 175, 30]]


def test_reliability_counts_what_share_of_each_probability_is_track():
    result = outcome(band(45, 65, 204), band(40, 60), band(40, 60, 250))
    bins = summarise([result], NAMES, 0.8)["methods"]["a"]["reliability"]
    assert bins[-1] == pytest.approx({"probability": 0.8, "track_share": 0.75, "pixels": 400})


def test_the_paired_test_is_exact_and_corrected():
    results = [outcome(band(40, 61 + n), band(39 - n, 60), band(40, 60, 250)) for n in range(8)]
    tests = summarise(results, NAMES, 0.8)["pmv_against"]
    assert (tests["a"]["better"], tests["a"]["p"]) == (8, pytest.approx(4 * 2 / 2**8))
    assert (tests["c"]["better"], tests["c"]["p"]) == (0, 1)


def test_a_frame_without_a_track_counts_for_the_monitor_alone():
    good = outcome(*maps_of(band(40, 60)))
    empty = assess(FRAME, band(0, 0), band(0, 0), maps_of(band(0, 0)), Policy())
    summary = summarise([good, empty], NAMES, 0.8)
    assert (summary["frames"], summary["methods"]["pmv"]["iou"]["mean"]) == (2, 1)


def test_a_wrong_track_that_the_monitor_accepts_is_counted_in_metres():
    claimed, truth = track_mask(curvature=1 / 500), track_mask()
    result = assess(FRAME, painted_rails(claimed), truth * 255, maps_of(claimed), NORDLAND)
    assert result.offsets_m[PMV][0] == pytest.approx(30**2 / 1000, abs=0.15)
    assert summarise([result], NAMES, 0.8)["monitor"]["range"]["off"] == 1


def test_the_theta_sweep_is_the_monitors_vote_at_each_theta():
    maps = list(np.random.default_rng(0).integers(0, 256, (3, 40, 100), np.uint8))
    curves = sweep_theta([outcome(*maps)])
    for n, theta in enumerate(THETAS.tolist()):
        assert curves[:, n] == pytest.approx(outcome(*maps, gate=Gate(theta=theta)).iou[:MCV])


def gamma_for(risk, *groups):
    """Groups of (frames, confidence, IoU)."""
    base, goal = outcome(*maps_of(band(40, 60))), Goal(risk, 0.95, 0.8)
    results = [
        replace(base, confidence=[confidence] * 5, iou=[iou] * 5)
        for count, confidence, iou in groups
        for _ in range(count)
    ]
    return choose_gamma(sweep_gamma(results, PMV, goal), len(results), 0.56, goal)


def test_gamma_is_the_lowest_that_keeps_the_risk():
    assert gamma_for(0.05, (90, 0.9, 0.95), (10, 0.705, 0.3))[0] == 0.71


def test_without_a_risk_gamma_is_where_the_curves_cross():
    assert gamma_for(None, (90, 0.9, 0.95), (10, 0.705, 0.95))[0] == 0.7


def test_flawless_data_do_not_open_the_gate():
    assert gamma_for(0.05, (59, 0.9, 0.95))[0] == 0.56


def test_too_few_frames_are_said_to_be_too_few():
    gamma, finding = gamma_for(0.05, (58, 0.9, 0.95))
    assert gamma is None
    assert "needs 59" in finding


def test_confident_failures_leave_no_gamma():
    assert gamma_for(0.05, (90, 0.9, 0.95), (10, 0.95, 0.3))[0] is None


def test_the_bound_is_clopper_and_pearsons():
    assert upper_bound(0, 100) == pytest.approx(1 - 0.05**0.01)
    assert upper_bound(0, 0) == upper_bound(3, 3) == 1
