"""Tags that a rule can set: straight or curve from the tracks, dark or bright from the picture."""

import cv2
import numpy as np

from controller.common.images import Pixels
from controller.datasets.labels4rails.annotation import Annotation, Track
from controller.datasets.labels4rails.rails import columns_at, rail_lines

CURVE_SAG = 0.038  # the centre line's distance from its chord, in the track's greatest width
DARK_BELOW, BRIGHT_ABOVE = 78, 140  # mean grey value


def layout_tags(annotation: Annotation) -> list[str]:
    sags = [sag for track in annotation.tracks.values() if (sag := _sag(track)) is not None]
    return sorted({"curve" if sag > CURVE_SAG else "straight" for sag in sags})


def brightness_tags(image: Pixels) -> list[str]:
    mean = cv2.mean(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))[0]
    return ["dark"] if mean < DARK_BELOW else ["bright"] if mean > BRIGHT_ABOVE else []


def _sag(track: Track) -> float | None:
    left, right = rail_lines(track)
    if min(len(left), len(right)) < 2:
        return None
    rows = np.linspace(max(left[-1, 1], right[-1, 1]), min(left[0, 1], right[0, 1]), 200)
    sides = np.array([columns_at(left, rows), columns_at(right, rows)])
    if np.isnan(sides).any():
        return None
    centre = sides.mean(axis=0)
    chord = np.linspace(centre[0], centre[-1], len(rows))
    return float(abs(centre - chord).max() / max(np.ptp(sides, axis=0).max(), 1))
