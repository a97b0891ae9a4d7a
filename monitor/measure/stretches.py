"""What the maps (COR-3, COR-7) and the picture (COR-8) show along each stretch of the corridor."""

from collections.abc import Sequence

import cv2
import numpy as np
from cv2.typing import MatLike

from monitor.decide.codes import Code
from monitor.decide.conditions import Condition
from monitor.decide.corridor import Run, Stretch
from monitor.measure.corridor import Corridor, Integers
from monitor.measure.mask import Fusion
from monitor.measure.pixels import Pixels, grey

ROWS = 12
# Positions across the corridor, in 24ths of its width from its left edge.
VOTE_POSITIONS = np.arange(-22, 47, 4)
RAIL_POSITIONS = np.arange(-9, 34)


def measure_stretches(
    corridor: Corridor, cuts: Sequence[int], maps: Sequence[Pixels], fusion: Fusion
) -> list[Stretch]:
    starts, ends, end = cuts[:-1], np.subtract(cuts[1:], 1), cuts[-1]
    edges = np.array([corridor.lefts, corridor.lefts + corridor.widths])
    kinks = np.zeros_like(corridor.widths)
    kinks[1:-1] = np.abs(np.diff(edges, 2)).max(axis=0)
    runs = np.column_stack([corridor.rows, corridor.lefts, corridor.widths])

    places = _places(corridor, cuts, VOTE_POSITIONS, maps[0].shape, maps[0].shape)
    samples = [_sample(each, places).reshape(-1, ROWS, 18) for each in maps]
    a, b, c = (each > fusion.highest_background for each in samples)
    thirds = fusion.mask(samples).sum(axis=1).reshape(-1, 3, 6).sum(axis=2)
    figures = np.column_stack(
        [
            np.minimum.reduceat(corridor.widths[:end], starts),
            np.maximum.reduceat(corridor.widths[:end], starts),
            np.maximum.reduceat(kinks[:end], starts),
            (a | b | c).sum(axis=(1, 2)),
            (a & b & c).sum(axis=(1, 2)),
            np.maximum(thirds[:, 0], thirds[:, 2]).astype(np.int64),
            np.full(len(starts), ROWS * 6),
        ]
    )
    return [
        Stretch(Run(*near), Run(*far), *rest)
        for near, far, rest in zip(
            runs[starts].tolist(), runs[ends].tolist(), figures.tolist(), strict=True
        )
    ]


def measure_rails(
    corridor: Corridor, cuts: Sequence[int], map_shape: Sequence[int], image: Pixels
) -> list[Condition]:
    places = _places(corridor, cuts, RAIL_POSITIONS, map_shape, image.shape)
    luma = grey(_sample(image, places)).reshape(-1, ROWS, 43).astype(np.int16)
    profile = luma.sum(axis=1)
    middle = profile[:, 5:-5]
    ridge = np.zeros_like(middle)
    for d in (2, 5):
        left, right = profile[:, 5 - d : 38 - d] - middle, profile[:, 5 + d : 38 + d] - middle
        ridge = np.maximum(ridge, np.maximum(np.minimum(left, right), -np.maximum(left, right)))
    fainter_rail = np.minimum(ridge[:, :9].max(axis=1), ridge[:, -9:].max(axis=1))
    grain = np.abs(luma[:, :, 16:29] - luma[:, :, 14:27]).sum(axis=(1, 2))
    # The ridge is a sum over the rows, and the grain over the rows and 13 positions.
    return [
        (Code.TRACK_RAILS, 13 * rail, noise + 13 * ROWS)
        for rail, noise in zip(fainter_rail.tolist(), grain.tolist(), strict=True)
    ]


def _places(
    corridor: Corridor,
    cuts: Sequence[int],
    positions: Integers,
    map_shape: Sequence[int],
    shape: Sequence[int],
) -> MatLike:
    """(x, y) of each position in each sampled row, in a picture of the given shape."""
    evenly = np.outer(np.diff(cuts), np.arange(1, 2 * ROWS, 2)) // (2 * ROWS)
    visited = (np.reshape(cuts[:-1], (-1, 1)) + evenly).reshape(-1, 1)
    across = 24 * corridor.lefts[visited] + positions * corridor.widths[visited]
    places = np.empty((*across.shape, 2), np.int16)
    places[..., 0] = across * shape[1] // (24 * map_shape[1])
    places[..., 1] = (2 * corridor.rows[visited] + 1) * shape[0] // (2 * map_shape[0])
    return places


def _sample(pixels: Pixels, places: MatLike) -> MatLike:
    return cv2.remap(pixels, places, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
