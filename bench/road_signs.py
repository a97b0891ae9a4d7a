"""The "end of restriction" road sign, which is Sh1's closest look-alike before dark trees."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from bench.data import DATA
from bench.sign_cases import Case, on_frame, pictures
from controller.common.images import Pixels, list_images, read_image
from controller.training.signs.render.drawing import FACE_PX
from controller.training.signs.render.scene import sign_face
from monitor.decide.sign import GRID, Label
from monitor.measure.sign import find_halves, sample_grid

# From the white face's edge to that of the thin black rim around it.
RIM = 1.08
DISC_OF_BOX = (0.66, 0.88)
FACE_GREY = (70, 255)
TREES_OF_FACE = (0.1, 0.5)
# The crops' black lies at about 15, and cameras differ in how much of that they take off.
BLACK_LEVEL = (0, 15)
# A steeper tone curve darkens the bar, from 0.57 of the face down to 0.45.
GAMMA = (1.0, 1.4)
PATCH_PX = (40, 160)

_MIDDLE = slice(GRID // 4, 3 * GRID // 4)
_RADIUS = np.hypot(*np.indices((FACE_PX, FACE_PX), np.float32) - (FACE_PX - 1) / 2)


def crops(tuning: bool) -> dict[str, Pixels]:
    """Split by physical sign. Names end in class, sign and frame; all signs are even."""
    return {
        name: crop
        for name, crop in pictures("other").items()
        if name.startswith("gtsrb_end_") and (int(name.split("_")[-2]) % 4 == 0) == tuning
    }


def cut_out(crop: Pixels) -> Pixels | None:
    """The square around the disc and its rim; None where no bright disc stands out."""
    grid = sample_grid(crop)
    halves = find_halves(grid)
    against_the_light = grid[_MIDDLE, _MIDDLE].mean() < grid.mean()
    if len(halves) < 2 or against_the_light:
        return None
    hull = cv2.convexHull(np.vstack(halves))
    (x, y), radius = cv2.minEnclosingCircle(hull)
    if cv2.contourArea(hull) < 0.75 * np.pi * radius**2 or radius < GRID / 4:
        return None
    side = round(2 * RIM * (radius + 0.5) * FACE_PX / GRID)
    centre = (x + 0.5) * FACE_PX / GRID, (y + 0.5) * FACE_PX / GRID
    enlarged = cv2.resize(crop, (FACE_PX, FACE_PX), interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.getRectSubPix(enlarged, (side, side), centre))


def foliage(ride: str) -> list[Pixels]:
    """Patches of a ride that are greener than they are blue or red, and not smooth."""
    rng, patches = np.random.default_rng(0), []
    for path in list_images(DATA / "rides" / ride)[::8]:
        frame = read_image(path)
        for side in rng.integers(*PATCH_PX, 40):
            top, left = (rng.integers(extent - side) for extent in frame.shape[:2])
            patch = frame[top : top + side, left : left + side]
            (blue, green, red), spread = cv2.meanStdDev(patch)
            if green > max(1.05 * blue, red) and spread.mean() > 0.1 * green:
                patches.append(np.asarray(cv2.resize(patch, (FACE_PX, FACE_PX)), np.uint8))
    return patches


def _darkened(rng: np.random.Generator, trees: Sequence[Pixels], white: float) -> Pixels:
    patch = trees[int(rng.integers(len(trees)))]
    gain = white * rng.uniform(*TREES_OF_FACE) / patch.mean()
    return np.asarray(cv2.convertScaleAbs(patch, alpha=gain))


def before_trees(
    rng: np.random.Generator, discs: Sequence[Pixels], trees: Sequence[Pixels]
) -> Iterator[Case]:
    """Each disc takes the place of a true sign's, with the trees in that of its housing."""
    while True:
        side = 2 * round(rng.uniform(*DISC_OF_BOX) * RIM * FACE_PX / 2)
        disc = cv2.resize(discs[int(rng.integers(len(discs)))], (side, side))
        disc = np.maximum(disc - rng.uniform(*BLACK_LEVEL), 0) ** rng.uniform(*GAMMA)
        white = rng.uniform(*FACE_GREY)
        disc = cv2.convertScaleAbs(disc, alpha=white / float(np.percentile(disc.mean(axis=2), 80)))
        margin = (FACE_PX - side) // 2
        disc = cv2.copyMakeBorder(disc, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
        behind = _darkened(rng, trees, white)
        face = np.where((side / 2 > _RADIUS)[..., None], disc, behind)
        yield on_frame(rng, [behind], face, None)


def true_before_trees(rng: np.random.Generator, trees: Sequence[Pixels]) -> Iterator[Case]:
    """Sh1 whose housing hardly stands out from what lies behind it."""
    while True:
        face = sign_face(rng, Label.SH1)
        yield on_frame(rng, [_darkened(rng, trees, float(face.max()))], face, Label.SH1)
