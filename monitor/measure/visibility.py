"""Measures light, contrast and sharpness where a governing sign could stand (SGT-2)."""

import cv2
import numpy as np

from monitor.decide.conditions import Ratio
from monitor.decide.sight import STEPS, Visibility
from monitor.decide.zone import MILLI, Survey
from monitor.measure.pixels import SPECK_PX, Pixels, cut, span

ASIDE = 1.5  # in widths of the zone, since the track may curve
GROUND_MM = 400  # above and below the rails
GROUND_OCTAVE = 1  # halving the picture halves its noise, which would count as contrast
TILES_DOWN, TILES_ACROSS, TILE_SAMPLES = 3, 4, 16
TILED_PARTS = 1, 2, 4  # the zone is tiled at the full sight, and at a half and a quarter of it
WHITE = 235  # a sky this bright may be flat because it is overexposed
# An edge's slope is taken over the first number of pixels, its whole rise over the second.
SLOPE_PX, RISE_PX = 2, 16
EDGES = 16  # the strongest that count: so that no single glint decides
FILTERED_SHARE = 4, 5  # of a width that counts after the median, which removes thin lines too


def measure_visibility(pyramid: list[Pixels], survey: Survey) -> Visibility:
    lens, zone, sight_mm = survey.lens, survey.zone, survey.sight_mm
    aside_mm = ASIDE * max(zone.left_mm, zone.right_mm)

    def window(distance_mm: float, low_mm: int, high_mm: int, octave: int = 0) -> Pixels:
        """What the picture shows straight ahead between two heights, at a distance."""
        octave, scale = min(octave, len(pyramid) - 1), lens.focal / max(distance_mm, 1)
        rows = [lens.horizon + (lens.height_mm - mm) * scale for mm in (high_mm, low_mm)]
        columns = [lens.track_column + mm * scale for mm in (-aside_mm, aside_mm)]
        return cut(pyramid[octave], rows, columns, MILLI << octave)

    tiles = np.stack([_tiles(window(sight_mm / part, 0, zone.height_mm)) for part in TILED_PARTS])
    darkest, brightest = tiles.min(axis=-1), tiles.max(axis=-1)
    # Only the lowest row of tiles is sure to hold no sky; but no skyline is level throughout.
    may_be_sky = (darkest >= WHITE) & (np.arange(TILES_DOWN) < TILES_DOWN - 1)[:, None]
    luma, horizon = pyramid[0], (lens.horizon - lens.tolerance, lens.horizon)
    skyline = _contrast(luma[span(horizon, MILLI, len(luma))])
    whole, zone_ahead = _tiles(luma), window(sight_mm, -GROUND_MM, zone.height_mm)
    return Visibility(
        contrast=_contrast(zone_ahead),
        darkest_tile=int(brightest.min()),
        flattest_tile=int((brightest - darkest)[~may_be_sky].min(initial=skyline)),
        grain=MILLI * int(np.count_nonzero(np.diff(whole))) // whole.size,
        edge_widths=_edge_widths(zone_ahead) + _widths_without_specks(zone_ahead),
        ground=tuple(
            _contrast(window(sight_mm * step / STEPS, -GROUND_MM, GROUND_MM, GROUND_OCTAVE))
            for step in range(1, STEPS + 1)
        ),
    )


def _contrast(pixels: Pixels) -> int:
    darkest, brightest, _, _ = cv2.minMaxLoc(pixels)
    return int(brightest - darkest)


def _tiles(pixels: Pixels) -> Pixels:
    """The samples of each tile, by the tile's row and column."""
    size = TILES_ACROSS * TILE_SAMPLES, TILES_DOWN * TILE_SAMPLES
    samples = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST), np.uint8)
    blocks = samples.reshape(TILES_DOWN, TILE_SAMPLES, TILES_ACROSS, TILE_SAMPLES)
    return blocks.swapaxes(1, 2).reshape(TILES_DOWN, TILES_ACROSS, -1)


def _edge_widths(pixels: Pixels) -> tuple[Ratio, Ratio]:
    return _edge_width(pixels), _edge_width(np.asarray(cv2.transpose(pixels)))


def _widths_without_specks(pixels: Pixels) -> tuple[Ratio, ...]:
    """Faulty pixels are sharp however blurred the scene is."""
    filtered = np.asarray(cv2.medianBlur(pixels, SPECK_PX), np.uint8)
    part, whole = FILTERED_SHARE
    return tuple((part * rise, whole * slope) for rise, slope in _edge_widths(filtered))


def _edge_width(pixels: Pixels) -> Ratio:
    """Over how many rows the strongest edges rise. Undefined where there are none."""
    if len(pixels) <= RISE_PX:
        return 0, 0
    rise, slope = (
        int(np.sort(cv2.absdiff(pixels[rows:], pixels[:-rows]).max(axis=0))[-EDGES:][0])
        for rows in (RISE_PX, SLOPE_PX)
    )
    return rise * SLOPE_PX, slope
