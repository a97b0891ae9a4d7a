"""Finds the places that may show an Sh0, and measures each (FND-1 to FND-4).

Each step looks more closely at fewer places: a few comparisons at every pixel of a pyramid, a
rough fit at the points that pass, and a fine fit at the best point of each place.
"""

import math
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from monitor.decide.search import MOST_PLACES, MOST_POINTS, Spot
from monitor.decide.sign import GRID, Disc
from monitor.decide.zone import MILLI, Survey, track_columns
from monitor.measure.likeness import Faces
from monitor.measure.pixels import Pixels, grey, span
from monitor.measure.sign import RIM_ALONG, measure_disc

# Every disc has a radius of 3.3 to 4.7 pixels on one level. Its housing is then at most this high.
HOUSING_PX = 14
REACH = 5  # of the comparisons and of the rough fit, from a point
# A disc outshines its bar and housing by this part of the scene's contrast, and by these levels.
STEP_SHARE, LEAST_STEP = 24, 3
ROUGH = Faces(2 * REACH + 1, 1.5, product((-0.25, 0.25), (-0.25, 0.25), (3.3, 3.75, 4.25, 4.8)))
LEAST_ROUGH_LIKENESS = 0.8
# Nearer to a better point than this many of its radii, a point shows the same place.
SAME_PLACE = 0.5
FINE = Faces(24, 2, product((-0.6, 0, 0.6), (-0.6, 0, 0.6), np.arange(7, 9.1, 0.25)))
FINE_RADIUS = 8
BOX_RADII = 2.8  # the side of the crop whose disc is measured

Floats = NDArray[np.float64]


class Level(NamedTuple):
    """The part of a shrunken picture in which a sign of the level's size can govern."""

    pixels: Pixels
    left: int  # in the picture's pixels
    top: int
    scale: float  # the picture's pixels in one of the level's


class Search(NamedTuple):
    points: int
    places: int
    spots: list[Spot]


def octaves(image: Pixels) -> list[Pixels]:
    """The picture's luma, halved again and again."""
    halved = [np.asarray(grey(image), np.uint8) if image.shape[2] > 1 else image[:, :, 0]]
    while min(halved[-1].shape) >= 4 * REACH:
        halved.append(np.asarray(cv2.resize(halved[-1], None, fx=0.5, fy=0.5), np.uint8))
    return halved


def search(pyramid: list[Pixels], survey: Survey, scene_contrast: int) -> Search:
    bands = levels(pyramid, survey)
    sheet, lefts = side_by_side(bands)
    rows, columns = find_points(sheet, max(scene_contrast // STEP_SHARE, LEAST_STEP))
    points = len(rows)
    rows, columns = rows[:MOST_POINTS], columns[:MOST_POINTS]
    patches = sliding_window_view(sheet, (ROUGH.side, ROUGH.side))[rows - REACH, columns - REACH]
    likeness = ROUGH.likeness(patches)
    best = likeness.max(axis=1)
    likely = np.flatnonzero(best >= LEAST_ROUGH_LIKENESS)
    likely = likely[np.argsort(-best[likely], kind="stable")]

    x, y, radius = np.array(ROUGH.poses)[likeness[likely].argmax(axis=1)].T
    level = np.searchsorted(lefts[1:], columns[likely], side="right")
    left, top, scale = np.reshape([band[1:] for band in bands], (-1, 3))[level].T
    x = (columns[likely] - lefts[level] + 0.5 + x) * scale + left
    y = (rows[likely] - REACH + 0.5 + y) * scale + top
    places = distinct(np.column_stack([x, y, radius * scale]))
    return Search(points, len(places), [fit(pyramid, *place) for place in places[:MOST_PLACES]])


def levels(pyramid: list[Pixels], survey: Survey) -> list[Level]:
    lens, zone, (left, right) = survey.lens, survey.zone, track_columns(survey)
    above_mm, found = max(zone.height_mm - lens.height_mm, 0), []
    for octave, shrink in product(range(1, len(pyramid)), (1, math.sqrt(2))):
        pixels, step = pyramid[octave], 2**octave
        # In thousandths of the image's pixels: a millimetre at the nearest sign, and the reach.
        unit = MILLI * step * shrink
        mm, reach = unit * HOUSING_PX / zone.sign_mm, unit * (REACH + 1)
        top = lens.horizon - lens.tolerance - above_mm * mm - reach
        bottom = lens.horizon + lens.tolerance + lens.height_mm * mm + reach
        first = left - (zone.left_mm + zone.start_mm) * mm - reach
        last = right + (zone.right_mm + zone.start_mm) * mm + reach
        rows = span((top, bottom), MILLI * step, len(pixels))
        columns = span((first, last), MILLI * step, pixels.shape[1])
        shrunk = cv2.resize(pixels[rows, columns], None, fx=1 / shrink, fy=1 / shrink)
        origin = columns.start * step, rows.start * step
        found.append(Level(np.asarray(shrunk, np.uint8), *origin, shrink * step))
    return found


def side_by_side(bands: list[Level]) -> tuple[Pixels, NDArray[np.intp]]:
    """All levels on one black sheet, which one call then searches; and where each begins."""
    lefts = np.cumsum([REACH, *(band.pixels.shape[1] for band in bands)])
    height = max((len(band.pixels) for band in bands), default=1)
    sheet = np.zeros((height + 2 * REACH, lefts[-1] + REACH + 1), np.uint8)
    for left, band in zip(lefts, bands, strict=False):
        rows, columns = band.pixels.shape
        sheet[REACH : REACH + rows, left : left + columns] = band.pixels
    return sheet, lefts


def find_points(sheet: Pixels, least_step: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where both half-discs are brighter than the bar, and than the housing on all sides."""
    sharp, smooth = sheet.ravel(), cv2.GaussianBlur(sheet, (3, 1), 0).ravel()
    width = sheet.shape[1]
    first, count = REACH * width, sheet.size - 2 * REACH * width

    def at(pixels: NDArray[np.generic], down: int, right: int = 0) -> Pixels:
        return np.asarray(pixels[first + down * width + right :][:count])

    # The housing's rim is thin, so the darkest of 3 rows, or of 2 columns, stands for it.
    ends = np.minimum(smooth[: -2 * width], smooth[2 * width :])
    np.minimum(ends, smooth[width:-width], out=ends)
    pairs = np.minimum(sharp[:-1], sharp[1:])
    sides = np.maximum(pairs[:-7], pairs[7:])
    dark = np.maximum(at(ends, -5), at(ends, 3))
    for probe in at(smooth, 0), at(sides, -2, -4), at(sides, 2, -4):
        np.maximum(dark, probe, out=dark)
    step = cv2.subtract(np.minimum(at(smooth, -2), at(smooth, 2))[None], dark[None])
    return np.divmod(first + np.flatnonzero(step >= least_step), width)


def distinct(discs: Floats) -> list[list[float]]:
    """The first disc at each place. Stops at one more than the bound."""
    places: list[list[float]] = []
    while len(discs) and len(places) <= MOST_PLACES:
        places.append(discs[0].tolist())
        discs = discs[abs(discs - discs[0]).max(axis=1) > SAME_PLACE * discs[0, 2]]
    return places


def fit(pyramid: list[Pixels], x: float, y: float, radius: float) -> Spot:
    # The smallest picture on which the disc is still as large as the fine faces.
    octave = max(int(math.log2(radius / FINE_RADIUS)), 0)
    pixels, step = pyramid[octave], 2**octave
    x, y, radius = x / step, y / step, radius / step
    crop, x, y = square(pixels, x, y, radius * FINE.side / FINE_RADIUS)
    patch = cv2.medianBlur(cv2.resize(crop, (FINE.side, FINE.side)), 3)
    likeness = FINE.likeness(np.asarray(patch))[0]
    pose, scale = FINE.poses[likeness.argmax()], len(crop) / FINE.side
    x, y, radius = x + pose.x * scale, y + pose.y * scale, pose.radius * scale
    return Spot(
        x=round(MILLI * step * x),
        y=round(MILLI * step * y),
        diameter=round(MILLI * step * 2 * radius),
        likeness=int(MILLI * likeness.max()),
        disc=measure_disc(square(pixels, x, y, BOX_RADII * radius)[0]),
    )


def square(pixels: Pixels, x: float, y: float, side: float) -> tuple[Pixels, float, float]:
    """The whole pixels nearest to a square, and their middle. The border is repeated."""
    size = round(side)
    x, y = round(x - size / 2) + size / 2, round(y - size / 2) + size / 2
    return np.asarray(cv2.getRectSubPix(pixels, (size, size), (x - 0.5, y - 0.5))), x, y


def disc_diameter(disc: Disc) -> int:
    """The longer axis of a claim's disc, in thousandths of the image's pixels."""
    along = 2 * RIM_ALONG * math.hypot(disc.bar_x, disc.bar_y) / GRID
    return round(along * MILLI / max(disc.roundness, 1))
