"""Brushes for BGR pictures, exact to a fraction of a pixel."""

from functools import cache

import cv2
import numpy as np

from controller.common.images import Pixels
from controller.datasets.labels4rails.camera import Floats

_SHIFT = 4  # OpenCV draws in fixed point
NOISE_PX = 512


def polygon(picture: Pixels, points: Floats, colour: Floats) -> None:
    fixed = (points * (1 << _SHIFT)).astype(np.int32)
    cv2.fillPoly(picture, [fixed], colour.tolist(), shift=_SHIFT)


def between(picture: Pixels, one: Floats, other: Floats, colour: Floats) -> None:
    polygon(picture, np.vstack([one[::3], one[-1:], other[::-3], other[:1]]), colour)


def stripe(
    picture: Pixels, one: Floats, other: Floats, colour: Floats, opacity: float | Floats = 1
) -> None:
    """Fills the last rows between two columns each. Thinner than a pixel, it fades."""
    middle, width = (one + other) / 2, np.abs(other - one)
    # A flat stripe would fall apart into dashes unless each row's piece reached the next.
    spread = np.clip(np.abs(np.gradient(middle)), width + 1e-6, width + 12)
    columns = (middle - spread / 2).astype(int)[:, None] + np.arange(int(spread.max()) + 3)
    cover = np.minimum(columns + 0.5, (middle + spread / 2)[:, None])
    cover -= np.maximum(columns - 0.5, (middle - spread / 2)[:, None])
    cover *= (opacity * width / spread)[:, None]
    shown = (cover > 0) & (columns >= 0) & (columns < picture.shape[1])
    where = np.nonzero(shown)[0] + len(picture) - len(middle), columns[shown]
    behind = picture[where]
    picture[where] = behind + cover[shown][:, None] * (np.clip(colour, 0, 255) - behind)


@cache
def noise(roughness: float) -> Pixels:
    """A tile without seams, about 128. Roughness 0 is white noise, 2 is smooth clouds."""
    white = np.random.default_rng(0).normal(size=(NOISE_PX, NOISE_PX))
    frequency = np.hypot(np.fft.fftfreq(NOISE_PX)[:, None], np.fft.rfftfreq(NOISE_PX))
    field = np.fft.irfft2(np.fft.rfft2(white) / (frequency + 0.01) ** roughness)
    return np.asarray(np.clip(128 + 40 * (field - field.mean()) / field.std(), 0, 255), np.uint8)


def noise_patch(rng: np.random.Generator, like: Pixels, roughness: float, zoom: float) -> Pixels:
    shift = rng.uniform(0, NOISE_PX, 2)
    step = np.array([[1 / zoom, 0, shift[0]], [0, 1 / zoom, shift[1]], [0, 0, 1]])
    return noise_through(step, like, roughness)


def noise_through(pixel_to_tile: Floats, like: Pixels, roughness: float) -> Pixels:
    return np.asarray(
        cv2.warpPerspective(
            noise(roughness),
            pixel_to_tile,
            like.shape[1::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP,
        )
    )


def modulate(picture: Pixels, pattern: Pixels, strength: float) -> None:
    """Brightens where the grey pattern is above 128 and darkens where it is below."""
    gain = cv2.addWeighted(pattern, strength, pattern, 0, 128 * (1 - strength))
    cv2.multiply(picture, cv2.cvtColor(gain, cv2.COLOR_GRAY2BGR), picture, 1 / 128)
