"""The face of a shunting sign: a bright disc in a dark housing, crossed by a dark bar."""

import cv2
import numpy as np

from controller.common.images import Pixels
from monitor.decide.sign import Label

BAR_DEG = {Label.SH0: 0.0, Label.SH1: 45.0, Label.WN7: 90.0}
FACE_PX = 206
DISC_OF_HOUSING = (0.66, 0.80)
BAR_OF_DISC = (0.19, 0.28)

_Y, _X = np.indices((FACE_PX, FACE_PX), np.float32) - np.float32((FACE_PX - 1) / 2)
_RADIUS = np.hypot(_X, _Y)


def draw_face(rng: np.random.Generator, bar_deg: float) -> Pixels:
    """A BGR face of random proportions and paint. Angles rise to the right."""
    radius = rng.uniform(*DISC_OF_HOUSING) * FACE_PX / 2
    half_bar = rng.uniform(*BAR_OF_DISC) * radius
    angle = np.radians(bar_deg)
    from_bar = np.abs(_X * np.float32(np.sin(angle)) + _Y * np.float32(np.cos(angle)))
    disc = np.clip(radius - _RADIUS + 0.5, 0, 1)
    bar = np.clip(half_bar - from_bar + 0.5, 0, 1)

    housing = rng.uniform(0, 30) if rng.random() < 0.5 else rng.uniform(30, 90)
    bar_grey = housing if rng.random() < 0.5 else rng.uniform(0, housing)
    white = rng.uniform(190, 255)
    grey = housing + disc * (white - housing + bar * (bar_grey - white))
    return np.asarray(
        cv2.merge([cv2.convertScaleAbs(grey, alpha=tint) for tint in rng.uniform(0.92, 1, 3)])
    )
