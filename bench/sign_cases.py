"""Seeded sign claims, true and false, for tuning, tests and the accuracy report."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from bench.data import DATA, nordland_index
from controller.common.images import Pixels, list_images, read_image
from controller.training.signs.render.drawing import BAR_DEG, draw_face
from controller.training.signs.render.scene import (
    Box,
    compress,
    detector_box,
    paste_face,
    sign_face,
)
from monitor.decide.sign import Label

LABELS = list(Label)
# Mirrored Sh1, and the four angles halfway between two aspects.
FALSE_BAR_DEG = (135.0, 22.5, 67.5, 112.5, 157.5)
WHOLE_IMAGE = (0.5, 0.5, 1.0, 1.0)


class Case(NamedTuple):
    image: Pixels
    box: Sequence[float]
    truth: Label | None


def cab_frames(*splits: str) -> list[Pixels]:
    folder = DATA / "nordland" / "images"
    return [read_image(folder / f"{row['name']}.jpg") for row in nordland_index(*splits)]


def pictures(folder: str) -> dict[str, Pixels]:
    return {path.stem: read_image(path) for path in list_images(DATA / "signs" / folder)}


def sign_height(rng: np.random.Generator) -> int:
    """Mostly small, as a cab sees them; one in a hundred is large."""
    low, high = (160, 600) if rng.random() < 0.01 else (24, 160)
    return round(math.exp(math.log(low) + math.log(high / low) * rng.random()))


def on_frame(
    rng: np.random.Generator,
    frames: Sequence[Pixels],
    face: Pixels,
    truth: Label | None,
    perturbations: Collection[str] | None = None,
    height_px: int | None = None,
) -> Case:
    """Only the sign's surroundings are cut from the frame, which keeps 100,000 cases quick."""
    height_px = height_px or sign_height(rng)
    side = round(1.5 * height_px * max(1, face.shape[1] / face.shape[0]))
    frame = frames[int(rng.integers(len(frames)))]
    cut = min(side, *frame.shape[:2])
    top, left = (rng.integers(extent - cut + 1) for extent in frame.shape[:2])
    cut_out = frame[top : top + cut, left : left + cut]
    image = np.asarray(cv2.resize(cut_out, (side, side)), np.uint8)
    centre = side / 2 + rng.random(), side / 2 + rng.random()
    box = detector_box(rng, paste_face(rng, image, face, centre, height_px, perturbations))
    return Case(compress(rng, image), box.normalised(image), truth)


def true_signs(
    rng: np.random.Generator, frames: Sequence[Pixels], perturbations: Collection[str] | None = None
) -> Iterator[Case]:
    while True:
        label = LABELS[rng.integers(len(LABELS))]
        yield on_frame(rng, frames, sign_face(rng, label), label, perturbations)


def false_angles(rng: np.random.Generator, frames: Sequence[Pixels]) -> Iterator[Case]:
    while True:
        yield on_frame(rng, frames, draw_face(rng, rng.choice(FALSE_BAR_DEG)), None)


def patches(rng: np.random.Generator, frames: Sequence[Pixels]) -> Iterator[Case]:
    while True:
        frame = frames[int(rng.integers(len(frames)))]
        height = min(sign_height(rng), len(frame) - 1)
        width = height * rng.uniform(0.8, 1.2)
        x = rng.uniform(width / 2, frame.shape[1] - width / 2)
        y = rng.uniform(height / 2, frame.shape[0] - height / 2)
        yield Case(frame, Box(x, y, width, height).normalised(frame), None)


def near_misses(rng: np.random.Generator) -> dict[str, Pixels]:
    """Faces that share all but one of a sign's features, at the angle of a true sign."""
    angle = np.radians(BAR_DEG[LABELS[rng.integers(len(LABELS))]])
    y, x = (np.indices((206, 206)) - 102.5) / (103 * rng.uniform(0.66, 0.80))
    along, across = x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)
    half_bar = rng.uniform(0.19, 0.28)
    disc, no_bar = np.hypot(x, y) < 1, np.abs(across) > half_bar
    shapes = {
        "no bar": disc,
        "bar off centre": disc & (np.abs(across - 0.3) > half_bar),
        "curved bar": disc & (np.abs(across + 0.12 - 0.45 * along**2) > half_bar),
        "crossed bars": disc & no_bar & (np.abs(along) > half_bar / 2),
        "two rectangles": (np.maximum(np.abs(along), np.abs(across)) < 0.85) & no_bar,
        "two triangles": (np.abs(along) + np.abs(across) < 1.15) & no_bar,
        "two lamps": np.hypot(along, np.abs(across) - 0.6) < 0.42,
        "ring": disc & no_bar & (np.hypot(x, y) > 0.6),
        "halves slid apart": (np.hypot(along - 0.3 * np.sign(across), across) < 0.95) & no_bar,
        "inverted": ~(disc & no_bar),
        "no housing": (np.hypot(x, y) > 1.06) | (disc & no_bar),
    }
    dark, bright = rng.uniform(0, 60), rng.uniform(190, 255)
    return {
        name: np.asarray(cv2.merge([np.where(shape, bright, dark).astype(np.uint8)] * 3))
        for name, shape in shapes.items()
    }
