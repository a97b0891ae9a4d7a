"""The ego track as a few points, from the ensemble's three maps."""

from collections.abc import Sequence

import cv2
import numpy as np

from controller.images import Pixels
from controller.labels.annotation import Size, Track
from controller.labels.documents import as_rail
from controller.labels.rails import fit_knots

MOST_POINTS = 8
TOLERANCE = 0.0015  # of the picture's width
LEAST_WIDTH = 0.008  # of the picture's width: narrower than this, the maps only show a blunt tip
NEAR_END = 0.75  # of the picture's height: the ego track starts below this
LEAST_ROWS = 8


def trace_ego(maps: Sequence[Pixels], theta: float, size: Size) -> Track | None:
    """Follows the largest patch on which most of the networks agree."""
    middle = np.sort(maps, axis=0)[len(maps) // 2]
    mask = (cv2.resize(middle, size) > theta * 255).astype(np.uint8)
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(mask)
    lowest = boxes[1:, cv2.CC_STAT_TOP] + boxes[1:, cv2.CC_STAT_HEIGHT]
    areas = boxes[1:, cv2.CC_STAT_AREA] * (lowest > NEAR_END * size[1])
    if not areas.any():
        return None
    patch = patches == 1 + areas.argmax()
    rows = np.flatnonzero(patch.sum(axis=1) >= LEAST_WIDTH * size[0])[::-1]
    if len(rows) < LEAST_ROWS:
        return None
    sides = patch[rows].argmax(axis=1), size[0] - 1 - patch[rows, ::-1].argmax(axis=1)
    tolerance = max(TOLERANCE * size[0], 1)
    left, right = (
        as_rail(fit_knots(np.column_stack([side, rows]).astype(float), tolerance, MOST_POINTS))
        for side in sides
    )
    return Track("ego", left, right)
