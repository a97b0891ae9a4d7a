"""The certificates that latency is measured on: typical ones, and the worst that we could make."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from bench.data import DATA
from bench.track_cases import maps_of, network_frames, painted_rails, track_mask
from controller import build_certificate
from controller.common.images import Pixels
from controller.training.signs.render.scene import paste_face, sign_face
from monitor.decide.sign import Label

PAPER_MAPS, FULL_HD, UHD, SMALL = (1920, 1056), (1920, 1080), (3840, 2160), (512, 288)
# Several certificates take turns, so that the cache does not hold the one that comes next.
VARIANTS = 8
Size = tuple[int, int]


class Case(NamedTuple):
    name: str
    certificates: list[bytes]
    camera: bool = False


def resized(pixels: Pixels, size: Size) -> Pixels:
    return np.asarray(cv2.resize(pixels, size))


def scenes() -> list[tuple[Pixels, Sequence[Pixels]]]:
    """Real frames with their networks' maps where the data are at hand, else drawn ones."""
    if DATA.is_dir():
        return [(f.image, f.maps) for f in list(network_frames("clean"))[:: 75 // VARIANTS]]
    masks = [track_mask(FULL_HD, curvature=k / 2000) for k in range(-4, 5)]
    return [(np.dstack([painted_rails(mask)] * 3), maps_of(mask)) for mask in masks]


def with_signs(
    rng: np.random.Generator, frame: Pixels, count: int, maps: Sequence[Pixels] | None = None
) -> bytes:
    frame, signs = frame.copy(), []
    height, width = frame.shape[:2]
    for k in range(count):
        label = list(Label)[rng.integers(3)]
        centre, size = ((k + 0.5) * width / count, height / 4), int(rng.integers(24, height // 5))
        box = paste_face(rng, frame, sign_face(rng, label), centre, size)
        signs.append((label, box.normalised(frame)))
    return build_certificate(frame, signs, maps)


def typical() -> Iterator[Case]:
    rng, real = np.random.default_rng(0), scenes()[:VARIANTS]

    def sized(image: Size, maps: Size) -> Iterator[tuple[Pixels, list[Pixels]]]:
        return ((resized(f, image), [resized(m, maps) for m in three]) for f, three in real)

    yield Case("one sign, small", [with_signs(rng, resized(f, SMALL), 1) for f, _ in real])
    yield Case("one sign, full HD", [with_signs(rng, resized(f, FULL_HD), 1) for f, _ in real])
    yield Case("gate", [build_certificate(maps=m) for _, m in sized(SMALL, PAPER_MAPS)])
    yield Case("track", [build_certificate(f, maps=m) for f, m in sized(FULL_HD, PAPER_MAPS)], True)
    for name, image, maps in (
        ("small", SMALL, SMALL),
        ("full HD", FULL_HD, PAPER_MAPS),
        ("4K", UHD, UHD),
    ):
        frames = list(sized(image, maps))[: 3 if image == UHD else VARIANTS]
        yield Case(f"frame, {name}", [with_signs(rng, f, 4, m) for f, m in frames], True)


def worst() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    width, height = PAPER_MAPS
    noise = rng.integers(0, 256, (FULL_HD[1], width, 3), np.uint8)
    noisy = list(rng.integers(0, 256, (3, height, width), np.uint8))
    board = np.asarray(np.indices((height, width)).sum(axis=0) % 2, np.uint8)
    full = np.ones((height, width), np.uint8)
    whole = [(Label.SH0, (0.5, 0.5, 1, 1))]
    yield Case("one sign, whole noisy frame", [build_certificate(noise, whole)])
    specks = np.zeros((32, 32), np.uint8)
    specks[::4, ::4] = 255
    yield Case("one sign, most contours", [build_certificate(specks, whole)])
    for name, maps in (("noise", noisy), ("checkerboard", maps_of(board)), ("full", maps_of(full))):
        yield Case(f"gate, {name}", [build_certificate(maps=maps)])
        yield Case(f"track, {name}", [build_certificate(noise, maps=maps)], True)
    yield Case("track, full and identical", [build_certificate(noise, maps=[full * 255] * 3)], True)
