"""The papers' methods as they describe them, to compare accuracy and speed with."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from controller.training.signs.analysis.paper import paper_sign

Array = NDArray[Any]
THETA, GAMMA = 0.46, 0.56


def plain_gate(maps: Sequence[Array]) -> float:
    """Equations 1 to 9 with PMV, one line of float32 numpy for each."""
    p = np.stack(maps).astype(np.float32) / 255
    votes = p > THETA
    count = votes.sum(axis=0, dtype=np.float32)
    track = count >= 2
    p_track = (p * votes).sum(axis=0) / np.maximum(count, 1)
    p_background = (p * ~votes).sum(axis=0) / np.maximum(3 - count, 1)
    combined = np.where(track, p_track, p_background)
    cs_track = ((combined[track] - THETA) / (1 - THETA)).mean()
    cs_background = ((THETA - combined[~track]) / THETA).mean()
    ious = [(a & b).sum() / (a | b).sum() for a, b in combinations(votes, 2)]
    return float((cs_track + cs_background) / 2 * np.mean(ious))


def lean_gate(maps: Sequence[Array]) -> float:
    """The same in float32 with the fewest passes: no stack, no selection, sums by dot products."""
    p = [each.ravel().astype(np.float32) for each in maps]
    theta = np.float32(THETA * 255)
    votes = [each > theta for each in p]
    count = votes[0].view(np.uint8) + votes[1].view(np.uint8) + votes[2].view(np.uint8)
    track = count >= 2
    winners = [vote == track for vote in votes]
    combined = p[0] * winners[0]
    combined += p[1] * winners[1]
    combined += p[2] * winners[2]
    combined /= (winners[0] & winners[1] & winners[2]).view(np.uint8) + np.uint8(2)
    pixels, track_sum = np.count_nonzero(track), combined @ track.astype(np.float32)
    cs_track = (track_sum / pixels - theta) / (255 - theta)
    cs_background = (theta - (combined.sum() - track_sum) / (track.size - pixels)) / theta
    ious = [np.count_nonzero(a & b) / np.count_nonzero(a | b) for a, b in combinations(votes, 2)]
    return float((cs_track + cs_background) / 2 * np.mean(ious))


def paper_check(data: bytes, lean: bool = False) -> bool:
    """A certificate through both papers' monitors, decoding included."""
    certificate = msgpack.unpackb(data)
    accepted = True
    if "signs" in certificate:
        image = certificate["image"]
        pixels = np.frombuffer(image["data"], np.uint8).reshape(image["height"], image["width"], -1)
        for sign in certificate["signs"]:
            accepted &= paper_sign(pixels, sign["label"], sign["box"])
    if "track" in certificate:
        track = certificate["track"]
        shape = track["height"], track["width"]
        maps = [np.frombuffer(each, np.uint8).reshape(shape) for each in track["maps"]]
        accepted &= (lean_gate if lean else plain_gate)(maps) >= GAMMA
    return accepted
