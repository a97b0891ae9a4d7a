"""Tracks drawn as masks."""

import cv2
import numpy as np
from numpy.typing import NDArray

from controller.images import Pixels
from controller.labels.annotation import Annotation
from controller.labels.camera import Floats
from controller.labels.rails import rail_lines

Size = tuple[int, int]  # width, height
_SHIFT = 4  # OpenCV draws in fixed point


def ego_mask(annotation: Annotation, labelled_size: Size, size: Size | None = None) -> Pixels:
    """255 between the centre lines of the ego track's rails; all 0 without an ego track."""
    mask = np.zeros(labelled_size[::-1], np.uint8)
    if annotation.ego:
        left, right = rail_lines(annotation.ego)
        if len(left) and len(right):
            cv2.fillPoly(mask, [_fixed(np.vstack([left, right[::-1]]))], 255, shift=_SHIFT)
    if size in (None, labelled_size):
        return mask
    covered = cv2.resize(mask, size, interpolation=cv2.INTER_AREA)
    return (covered > 127) * np.uint8(255)


def _fixed(points: Floats) -> NDArray[np.int32]:
    return np.rint(points * (1 << _SHIFT)).astype(np.int32)
