"""Full-HD pictures of a drawn line with signs beside it, for the search, the zone and the sight."""

from functools import cache

import cv2
import numpy as np

from bench.drawn_line import Line
from bench.track_cases import NORDLAND
from controller import build_certificate
from controller.training.signs.render.scene import paste_face
from monitor import check
from tests.check.valid import face

STRAIGHT = Line()


@cache
def _background(line):
    grain = np.random.default_rng(0).integers(0, 9, (1080, 1920, 1), np.uint8)
    return line.picture() + grain


def picture(*boxes, label="Sh0", line=STRAIGHT, degrees=None):
    image = _background(line).copy()
    for box in boxes:
        sign = face(label, degrees)
        paste_face(np.random.default_rng(0), image, sign, box[:2], round(box.height), [])
    return image


def verdict(image, claims=(), line=STRAIGHT, policy=NORDLAND):
    signs = [(label, box.normalised(image)) for label, box in claims]
    return check(build_certificate(image, signs, line.maps() if line else None), policy)


def shrunk(image, width):
    return cv2.resize(image, (width, width * 9 // 16), interpolation=cv2.INTER_AREA)
