"""Signs as a cab camera sees them, and boxes as a detector draws them."""

from collections.abc import Collection
from typing import NamedTuple

import cv2
import numpy as np

from controller.common.images import Pixels
from controller.training.signs.render.drawing import BAR_DEG, draw_face
from controller.training.signs.render.perturbations import choose_perturbations, perturb
from monitor.decide.sign import Label

ROLL_DEG = 5
YAW_DEG = 25
DARKEST_SHADE = 0.6
BOX_SHIFT = 0.05
BOX_SCALE = (0.92, 1.15)
JPEG_QUALITY = (50, 95)


class Box(NamedTuple):
    """Centre and size, in pixels."""

    x: float
    y: float
    width: float
    height: float

    def normalised(self, image: Pixels) -> tuple[float, float, float, float]:
        rows, columns = image.shape[:2]
        return self.x / columns, self.y / rows, self.width / columns, self.height / rows


def sign_face(rng: np.random.Generator, label: Label) -> Pixels:
    """The paper also mirrors Sh1, but a mirrored Sh1 is no Sh1."""
    face = draw_face(rng, BAR_DEG[label])
    return face[:, ::-1].copy() if label is not Label.SH1 and rng.random() < 0.5 else face


def paste_face(
    rng: np.random.Generator,
    frame: Pixels,
    face: Pixels,
    centre: tuple[float, float],
    height_px: int,
    perturbations: Collection[str] | None = None,
) -> Box:
    """Paints a BGR face into a BGR frame, perturbed, unevenly lit and turned; gives its true box.

    Half of the faces are perturbed as drawings, as in the paper, and half at the size at which
    the camera sees them, which is harder.
    """
    names = choose_perturbations(rng) if perturbations is None else perturbations
    as_drawing = rng.random() < 0.5
    if as_drawing:
        face = perturb(rng, face, names)
    width_px = max(1, round(height_px * face.shape[1] / face.shape[0]))
    face = np.asarray(cv2.resize(face, (width_px, height_px), interpolation=cv2.INTER_AREA))
    if not as_drawing:
        face = perturb(rng, face, names)
    return _project(rng, frame, _shade(rng, face), centre)


def detector_box(rng: np.random.Generator, box: Box) -> Box:
    shift_x, shift_y = rng.uniform(-BOX_SHIFT, BOX_SHIFT, 2)
    scale_x, scale_y = rng.uniform(*BOX_SCALE, 2)
    return Box(
        box.x + shift_x * box.width,
        box.y + shift_y * box.height,
        box.width * scale_x,
        box.height * scale_y,
    )


def compress(rng: np.random.Generator, frame: Pixels) -> Pixels:
    quality = int(rng.integers(*JPEG_QUALITY, endpoint=True))
    jpeg = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def _shade(rng: np.random.Generator, face: Pixels) -> Pixels:
    y, x = np.ogrid[: face.shape[0], : face.shape[1]]
    direction = rng.uniform(0, 2 * np.pi)
    ramp = (x * np.cos(direction) + y * np.sin(direction)).astype(np.float32)
    light = 1 - rng.uniform(0, 1 - DARKEST_SHADE) * (ramp - ramp.min()) / max(np.ptp(ramp), 1)
    return np.asarray(face * light[..., None] + 0.5, np.uint8)


def _project(
    rng: np.random.Generator, frame: Pixels, face: Pixels, centre: tuple[float, float]
) -> Box:
    roll, yaw = rng.uniform(-ROLL_DEG, ROLL_DEG), np.radians(rng.uniform(-YAW_DEG, YAW_DEG))
    turn = cv2.getRotationMatrix2D((0, 0), roll, 1)[:, :2] @ np.diag([np.cos(yaw), 1])
    face_size = np.array(face.shape[1::-1])
    size = np.abs(turn) @ face_size
    left, top = np.maximum(centre - size / 2 - 2, 0).astype(int)
    right, bottom = np.maximum(centre + size / 2 + 3, 0).astype(int)
    region = frame[top:bottom, left:right]
    if region.size:
        shift = np.subtract(centre, (left + 0.5, top + 0.5)) - turn @ (face_size - 1) / 2
        matrix, extent = np.column_stack([turn, shift]), region.shape[1::-1]
        cover = cv2.warpAffine(np.ones(face.shape[:2], np.float32), matrix, extent)
        painted = cv2.warpAffine(face, matrix, extent, borderMode=cv2.BORDER_REPLICATE)
        region[:] = cv2.blendLinear(painted, region, cover, 1 - cover)
    return Box(*centre, *size.tolist())
