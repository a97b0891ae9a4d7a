"""What the maps (COR-3, COR-7) and the picture (COR-8) show along each stretch of the corridor."""

from collections.abc import Sequence

import cv2
import numpy as np
from cv2.typing import MatLike

from monitor.decide.corridor import ROWS, Rails, Run, Stretch
from monitor.measure.corridor import Corridor, Integers
from monitor.measure.mask import Fusion
from monitor.measure.pixels import Pixels, grey

_ODD = np.arange(1, 2 * ROWS, 2)
# Positions across the corridor are in these parts of its width. Each row is shifted by one more
# part than the last, so that a thin rail cannot lie between the positions of all rows.
PARTS = 24 * ROWS
_SHIFTS = np.arange(ROWS)[:, None] - ROWS // 2
VOTE_POSITIONS = ROWS * np.arange(-22, 47, 4) + _SHIFTS
RAIL_POSITIONS = ROWS * np.arange(-10, 35) + _SHIFTS


def measure_stretches(
    corridor: Corridor, cuts: Sequence[int], maps: Sequence[Pixels], fusion: Fusion
) -> list[Stretch]:
    starts, ends, end = np.array(cuts[:-1]), np.subtract(cuts[1:], 1), cuts[-1]
    runs = corridor.runs
    _, lefts, widths = runs
    edges = np.array([lefts, lefts + widths])
    kinks = np.zeros_like(widths)
    kinks[1:-1] = np.abs(edges[:, :-2] - 2 * edges[:, 1:-1] + edges[:, 2:]).max(axis=0)

    places = _places(corridor, cuts, VOTE_POSITIONS, corridor.map_width, corridor.map_height)
    samples = [_sample(each, places) for each in maps]
    a, b, c = (each > fusion.highest_background for each in samples)
    thirds = fusion.mask(samples).sum(axis=1).reshape(len(a), 3, 6).sum(axis=2)
    return list(
        map(
            Stretch,
            map(Run, *runs[:, starts].tolist()),
            map(Run, *runs[:, ends].tolist()),
            np.minimum.reduceat(widths[:end], starts).tolist(),
            np.maximum.reduceat(widths[:end], starts).tolist(),
            np.maximum.reduceat(kinks[:end], starts).tolist(),
            (a | b | c).sum(axis=(1, 2)).tolist(),
            (a & b & c).sum(axis=(1, 2)).tolist(),
            np.maximum(thirds[:, 0], thirds[:, 2]).tolist(),
        )
    )


def measure_rails(corridor: Corridor, cuts: Sequence[int], image: Pixels) -> list[Rails]:
    places = _places(corridor, cuts, RAIL_POSITIONS, image.shape[1], image.shape[0])
    luma = _sample(image, places).astype(np.int16)
    profile = luma.sum(axis=1)
    middle = profile[:, 6:-6]
    ridge = np.zeros_like(middle)
    for d in (3, 6):
        left, right = profile[:, 6 - d : 39 - d] - middle, profile[:, 6 + d : 39 + d] - middle
        ridge = np.maximum(ridge, np.maximum(np.minimum(left, right), -np.maximum(left, right)))
    grain = np.abs(luma[:, :, 17:30] - luma[:, :, 15:28]).sum(axis=(1, 2))
    figures = ridge[:, :9].max(axis=1), ridge[:, -9:].max(axis=1), grain
    return list(map(Rails, *(each.tolist() for each in figures)))


def _places(
    corridor: Corridor,
    cuts: Sequence[int],
    positions: Integers,
    width: int,
    height: int,
) -> MatLike:
    """(x, y) of each position in each sampled row, in a picture of the given size."""
    bounds = np.array(cuts)[:, None]
    visited = bounds[:-1] + (bounds[1:] - bounds[:-1]) * _ODD // (2 * ROWS)
    rows, lefts, widths = corridor.runs[:, visited, None]
    places = np.empty((len(visited), *positions.shape, 2), np.int16)
    places[..., 0] = (PARTS * lefts + positions * widths) * width // (PARTS * corridor.map_width)
    places[..., 1] = (2 * rows + 1) * height // (2 * corridor.map_height)
    return places


def _sample(pixels: Pixels, places: MatLike) -> Pixels:
    """Grey values by stretch, row and position."""
    lines = places.reshape(len(places) * ROWS, *places.shape[2:])
    values = cv2.remap(pixels, lines, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    return grey(values).reshape(places.shape[:3]).view(np.uint8)
