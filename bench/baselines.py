"""The papers' methods as they describe them, to compare accuracy and speed with."""

from collections.abc import Sequence
from itertools import combinations, permutations
from typing import Any, NamedTuple

import cv2
import msgpack
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
SIDE = 206
BAR_DEG = {"Sh0": 0, "Sh1": 45, "Wn7": 90}
THETA, GAMMA = 0.46, 0.56


class Deltas(NamedTuple):
    """The sign paper publishes none of its tolerances; these suit the generated signs."""

    area: float = 0.2
    orientation: float = 0.2
    least_area: float = 0.05 * SIDE
    most_area: float = 0.3 * SIDE
    angle: float = 12 / 90
    absolute: bool = False  # condition 2 as a share of 90 degrees, not of the other contour's angle


def paper_sign(
    image: Array,
    label: str,
    box: Sequence[float],
    deltas: Deltas = Deltas(),  # noqa: B008
) -> bool:
    rows, columns = image.shape[:2]
    x, y, w, h = box
    top, left = max(0, round((y - h / 2) * rows)), max(0, round((x - w / 2) * columns))
    crop = image[top : round((y + h / 2) * rows), left : round((x + w / 2) * columns)]
    if not crop.size:
        return False
    square = cv2.resize(crop, (SIDE, SIDE))
    grey = cv2.cvtColor(square, cv2.COLOR_BGR2GRAY) if square.ndim == 3 else square
    binary = cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]
    shapes = []
    for contour in cv2.findContours(binary, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        area = cv2.contourArea(contour)
        if deltas.least_area * SIDE <= area <= deltas.most_area * SIDE:
            direction = cv2.fitLine(contour, cv2.DIST_L2, 0, 0.01, 0.01).ravel()
            shapes.append((area, float(np.degrees(np.arccos(direction[0])))))
    return any(
        abs(area_2 - area_1) <= deltas.area * area_1
        and abs(angle_2 - angle_1) <= deltas.orientation * (90 if deltas.absolute else angle_1)
        and all(abs(angle - BAR_DEG[label]) <= 90 * deltas.angle for angle in (angle_1, angle_2))
        for (area_1, angle_1), (area_2, angle_2) in permutations(shapes, 2)
    )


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
