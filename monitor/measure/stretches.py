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
_ODD = np.arange(1, 2 * ROWS, 2)
# Positions across the corridor, in 24ths of its width from its left edge.
VOTE_POSITIONS = np.arange(-22, 47, 4)
RAIL_POSITIONS = np.arange(-9, 34)


def measure_stretches(
    corridor: Corridor, cuts: Sequence[int], maps: Sequence[Pixels], fusion: Fusion
) -> list[Stretch]:
    starts, ends, end = np.array(cuts[:-1]), np.subtract(cuts[1:], 1), cuts[-1]
    runs = corridor.runs
    _, lefts, widths = runs
    edges = np.array([lefts, lefts + widths])
    kinks = np.zeros(len(widths), np.int64)
    kinks[1:-1] = np.abs(edges[:, :-2] - 2 * edges[:, 1:-1] + edges[:, 2:]).max(axis=0)

    places = _places(_sampled_runs(corridor, cuts), VOTE_POSITIONS, maps[0].shape, maps[0].shape)
    samples = [_sample(each, places).reshape(-1, ROWS, 18) for each in maps]
    a, b, c = (each > fusion.highest_background for each in samples)
    thirds = fusion.mask(samples).sum(axis=1).reshape(-1, 3, 6).sum(axis=2)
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


def measure_rails(
    corridor: Corridor, cuts: Sequence[int], map_shape: Sequence[int], image: Pixels
) -> list[Condition]:
    places = _places(_sampled_runs(corridor, cuts), RAIL_POSITIONS, map_shape, image.shape)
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


def _sampled_runs(corridor: Corridor, cuts: Sequence[int]) -> Integers:
    """Row, left edge and width, each as a column with ROWS entries for each stretch."""
    bounds = np.array(cuts)[:, None]
    visited = bounds[:-1] + (bounds[1:] - bounds[:-1]) * _ODD // (2 * ROWS)
    return corridor.runs[:, visited.reshape(-1, 1)]


def _places(
    runs: Integers, positions: Integers, map_shape: Sequence[int], shape: Sequence[int]
) -> MatLike:
    """(x, y) of each position in each run, in a picture of the given shape."""
    rows, lefts, widths = runs
    places = np.empty((len(rows), len(positions), 2), np.int16)
    places[..., 0] = (24 * lefts + positions * widths) * shape[1] // (24 * map_shape[1])
    places[..., 1] = (2 * rows + 1) * shape[0] // (2 * map_shape[0])
    return places


def _sample(pixels: Pixels, places: MatLike) -> MatLike:
    return cv2.remap(pixels, places, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
