"""The sign paper's check as the paper describes it, to compare ours with."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import cv2
import numpy as np

from controller.common.images import Pixels

SIDE = 206
BAR_DEG = {"Sh0": 0, "Sh1": 45, "Wn7": 90}


class Deltas(NamedTuple):
    """The sign paper publishes none of its tolerances; these suit the generated signs."""

    area: float = 0.2
    orientation: float = 0.2
    least_area: float = 0.05 * SIDE
    most_area: float = 0.3 * SIDE
    angle: float = 12 / 90
    absolute: bool = False  # condition 2 as a share of 90 degrees, not of the other contour's angle


def paper_sign(
    image: Pixels,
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
