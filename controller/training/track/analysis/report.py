"""An evaluation as JSON and as one HTML page that needs no other file."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import msgspec
import numpy as np

from controller.common.images import Pixels
from controller.common.pages import figure_url, jpeg_url, render
from controller.common.progress import progress
from controller.datasets.track_frames import Frame
from controller.track.ensemble import Ensemble
from controller.training.track.analysis.outcome import VOTINGS, Outcome, predict
from controller.training.track.analysis.plots import analyses_figure
from controller.training.track.analysis.summary import OFF_M, Summary, summarise
from monitor import Policy

VERSION = 1
WORST_OF_ALL, WORST_OF_TAG = 6, 2
TILE_WIDTH = 384


def evaluation(
    outcomes: Sequence[Outcome], networks: Sequence[str], policy: Policy, min_iou: float
) -> Summary:
    methods = [*networks, *VOTINGS]
    return {
        "version": VERSION,
        "gate": msgspec.to_builtins(policy.gate),
        "min_iou": min_iou,
        "all": summarise(outcomes, networks, min_iou),
        "tags": {
            tag: summarise(group, networks, min_iou) for tag, group in _by_tag(outcomes).items()
        },
        "frames": [
            {
                "name": each.frame.name,
                "tags": each.frame.tags,
                "has_track": each.has_track,
                "iou": dict(zip(methods, each.iou, strict=True)),
                "confidence": dict(zip(methods, each.confidence, strict=True)),
                "verdict": msgspec.to_builtins(each.verdict),
                "offset_in_range_m": each.offset_in_range_m,
            }
            for each in outcomes
        ],
    }


def text(results: Summary) -> str:
    summary = results["all"]
    monitor, ranges = summary["monitor"], summary["monitor"]["range"]
    means = (f"{name} {each['iou']['mean']:.3f}" for name, each in summary["methods"].items())
    lines = [
        f"Mean IoU of {summary['frames_with_track']} frames: {', '.join(means)}",
        f"The monitor accepts {monitor['accepted']} of {summary['frames']}, "
        f"{monitor['accepted_below_min_iou']} of them with an IoU under {results['min_iou']}",
    ]
    if ranges:
        lines.append(
            f"Median range {ranges['metres']['median']:.0f} m; {ranges['to_30_m']} reach 30 m; "
            f"{ranges['off']} are over {OFF_M} m off inside their range"
        )
    return "\n".join(lines)


def page(results: Summary, outcomes: Sequence[Outcome], ensemble: Ensemble, policy: Policy) -> str:
    @cache
    def heat_maps(frame: Frame) -> list[str]:
        image, label = frame.read()
        predictions = predict(ensemble.maps(image), policy.gate)[0]
        return [jpeg_url(_heat_map(image, label, each.probabilities)) for each in predictions]

    def pictures(summary: Summary, group: Sequence[Outcome], worst: int) -> Summary:
        if not summary["frames_with_track"]:
            return {}
        tracks = [each for each in group if each.has_track]
        lowest = heapq.nsmallest(worst, tracks, key=lambda each: each.voted_iou)
        return {
            "figure": figure_url(analyses_figure(summary, group)),
            "worst": [(each, heat_maps(each.frame)) for each in lowest],
        }

    groups = progress(_by_tag(outcomes).items(), "Drawing", unit="tag")
    return render(
        Path(__file__).with_name("report.html"),
        results=results,
        methods=[*ensemble.names, *VOTINGS],
        all_pictures=pictures(results["all"], outcomes, WORST_OF_ALL),
        tag_pictures={
            tag: pictures(results["tags"][tag], group, WORST_OF_TAG) for tag, group in groups
        },
    )


def _by_tag(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        for tag in set(outcome.frame.tags):
            groups[tag].append(outcome)
    return {tag: groups[tag] for tag in sorted(groups)}


def _heat_map(image: Pixels, label: Pixels, probabilities: Pixels) -> Pixels:
    size = TILE_WIDTH, max(1, TILE_WIDTH * image.shape[0] // image.shape[1])
    picture, truth, heat = (
        cv2.resize(each, size, interpolation=cv2.INTER_AREA)
        for each in (image, label, probabilities)
    )
    opacity = np.minimum(heat / np.float32(100), np.float32(0.6))
    tile = cv2.blendLinear(
        cv2.applyColorMap(heat, cv2.COLORMAP_TURBO), picture, opacity, 1 - opacity
    )
    outline = cv2.findContours((truth > 127).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(cv2.drawContours(tile, outline[0], -1, (0, 255, 0)))
