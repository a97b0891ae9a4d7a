"""The perturbations of the sign paper's section 4.2, with its levels."""

from collections.abc import Callable, Collection

import cv2
import numpy as np

from controller.common.images import Pixels


def salt_and_pepper(rng: np.random.Generator, pixels: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    hits = rng.choice(height * width, round(rng.choice([0.05, 0.075]) * height * width), False)
    noisy = pixels.copy()
    noisy.reshape(height * width, -1)[hits] = rng.integers(0, 2, (len(hits), 1)) * 255
    return noisy


def rescale(rng: np.random.Generator, pixels: Pixels) -> Pixels:
    side = int(rng.choice([50, 100, 213, 416, 832]))
    return np.asarray(cv2.resize(cv2.resize(pixels, (side, side)), pixels.shape[1::-1]))


def blur(rng: np.random.Generator, pixels: Pixels) -> Pixels:
    """A box filter, but none wider than the narrowest bar, which it would erase."""
    kernel = int(rng.choice([k for k in (3, 5, 7) if k == 3 or k <= len(pixels) / 8]))
    return np.asarray(cv2.blur(pixels, (kernel, kernel)))


def brightness(rng: np.random.Generator, pixels: Pixels) -> Pixels:
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=rng.choice([0.5, 1.5])))


PERTURBATIONS: dict[str, Callable[[np.random.Generator, Pixels], Pixels]] = {
    "noise": salt_and_pepper,
    "scaling": rescale,
    "blur": blur,
    "brightness": brightness,
}


def choose_perturbations(rng: np.random.Generator) -> list[str]:
    """Every combination is as likely as any other, the empty one too."""
    return [name for name in PERTURBATIONS if rng.random() < 0.5]


def perturb(rng: np.random.Generator, pixels: Pixels, names: Collection[str]) -> Pixels:
    for name, perturbation in PERTURBATIONS.items():
        if name in names:
            pixels = perturbation(rng, pixels)
    return pixels
