"""What training tiles add to the paper's generator, so that a detector copes with other places."""

import cv2
import numpy as np
from numpy.random import Generator

from controller.common.images import Pixels
from controller.training.signs.render.look_alikes import any_colour

MOST_CLUTTER = 14


def vary_background(rng: Generator, background: Pixels, side: int, least_share: float) -> Pixels:
    """A square of any part and scale, often recoloured, grainy or cluttered."""
    rows, columns = background.shape[:2]
    cut = max(1, round(min(rows, columns) * rng.uniform(least_share, 1)))
    top, left = rng.integers(rows - cut + 1), rng.integers(columns - cut + 1)
    piece = np.rot90(background[top : top + cut, left : left + cut], rng.choice([0, 0, 0, 1, 2, 3]))
    tile = cv2.resize(piece, (side, side))
    if rng.random() < 0.6:
        gains = rng.uniform(0.4, 1.6) * rng.uniform(0.7, 1.3, 3) * rng.choice([1, 1, 1, -1])
        tile = cv2.transform(tile, np.column_stack([np.diag(gains), any_colour(rng) - gains * 128]))
    if rng.random() < 0.4:
        cells = max(2, int(side / rng.uniform(1.5, 10)))
        grain = cv2.resize(rng.integers(0, 256, (cells, cells, 1), np.uint8), (side, side))
        weight = rng.uniform(0.1, 0.8)
        tile = cv2.addWeighted(tile, 1, cv2.merge([grain] * 3), weight, -128 * weight)
    if rng.random() < 0.5:
        for _ in range(rng.integers(MOST_CLUTTER)):
            _add_clutter(rng, np.asarray(tile))
    return np.asarray(tile)


def vary_face(rng: Generator, face: Pixels) -> Pixels:
    """Other housings: tighter, wider, oblong, rimmed or with light corners; and other paint."""
    side = min(face.shape[:2])
    if rng.random() < 0.15:
        cut = round(side * rng.uniform(0.02, 0.08))
        face = face[cut : len(face) - cut, cut : face.shape[1] - cut]
    elif rng.random() < 0.25:
        rows, columns = (int(side * rng.uniform(0, 0.1)) for _ in range(2))
        face = np.asarray(
            cv2.copyMakeBorder(face, rows, rows, columns, columns, cv2.BORDER_REPLICATE)
        )
    face = face.copy()
    bottom, right = len(face) - 1, face.shape[1] - 1
    if rng.random() < 0.12:
        cv2.rectangle(
            face, (0, 0), (right, bottom), any_colour(rng), 1 + int(side * rng.uniform(0, 0.08))
        )
    if rng.random() < 0.12:
        colour, radius = any_colour(rng), int(side * rng.uniform(0.04, 0.12))
        for corner in ((0, 0), (right, 0), (0, bottom), (right, bottom)):
            cv2.circle(face, corner, radius, colour, -1)
    if rng.random() < 0.2:
        face = np.asarray(cv2.transform(face, np.diag(rng.uniform(0.7, 1, 3))))
    return face


def vary_exposure(rng: Generator, tile: Pixels) -> Pixels:
    """Dusk, haze and a soft lens."""
    if rng.random() < 0.25:
        gain = rng.uniform(0.4, 1)
        tile = np.asarray(
            cv2.convertScaleAbs(tile, alpha=gain, beta=rng.uniform(0, 200) * (1 - gain))
        )
    if rng.random() < 0.15:
        tile = np.asarray(cv2.GaussianBlur(tile, (0, 0), rng.uniform(0.5, 1.2)))
    return tile


def _add_clutter(rng: Generator, tile: Pixels) -> None:
    """Stand-ins for masts, wires, windows, lamps and lettering."""
    start = rng.integers(len(tile), size=2)
    reach = (len(tile) * rng.uniform(0.15, 0.65, 2) ** 2).astype(int) + 1
    corner, colour, pen = start.tolist(), any_colour(rng), int(rng.integers(1, 6))
    match rng.integers(5):
        case 0:
            cv2.line(
                tile, corner, rng.integers(len(tile), size=2).tolist(), colour, pen, cv2.LINE_AA
            )
        case 1:
            cv2.rectangle(
                tile, corner, (start + reach).tolist(), colour, int(rng.choice([-1, pen]))
            )
        case 2:
            cv2.ellipse(tile, corner, (reach // 2).tolist(), 0, 0, 360, colour, -1, cv2.LINE_AA)
        case 3:
            for step in np.ndindex(*rng.integers(1, 5, 2)):
                pane = start + np.array(step) * (reach // 2 + pen)
                cv2.rectangle(tile, pane.tolist(), (pane + reach // 2).tolist(), colour, -1)
        case _:
            text = "".join(chr(code) for code in rng.integers(48, 91, 5))
            cv2.putText(
                tile, text, corner, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.4, 2), colour, pen
            )
