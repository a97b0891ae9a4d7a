"""Certificates with a true track and chosen signs, each with pixels of its own."""

from collections.abc import Sequence
from itertools import count

import cv2
import numpy as np

from bench.data import ROOT
from bench.track_cases import maps_of, painted_rails, track_mask
from controller import build_certificate
from controller.common.images import Pixels
from controller.training.signs.render.drawing import BAR_DEG, draw_face
from monitor import seal_picture
from monitor.decide.sign import Label

TRAIN_POLICY = ROOT / "examples" / "train.toml"
SNOW = "snow"
# What the sign shows (a label, or SNOW), what the controller calls it, and its column in 0..1.
Placed = tuple[str, str, float]


class Scene:
    def __init__(
        self, size: tuple[int, int], map_size: tuple[int, int], *, colour: bool = False
    ) -> None:
        self.maps = maps_of(track_mask(map_size))
        rails = painted_rails(track_mask((1920, 1080)))
        grey = cv2.resize(rails, size, interpolation=cv2.INTER_AREA)
        self._background = np.dstack([np.asarray(grey, np.uint8)] * (3 if colour else 1))
        self._shots = count(1)

    def picture(self, signs: Sequence[Placed] = ()) -> Pixels:
        pixels = self._background.copy()
        rows, columns, channels = pixels.shape
        side = rows // 8
        for shows, _, column in signs:
            face = np.full((side, side, 3), 230, np.uint8)
            if shows != SNOW:
                drawn = draw_face(np.random.default_rng(0), BAR_DEG[Label(shows)])
                face = np.asarray(cv2.resize(drawn, (side, side), interpolation=cv2.INTER_AREA))
            left = round(column * columns)
            pixels[side : 2 * side, left : left + side] = np.atleast_3d(face)[:, :, :channels]
        self.refresh(pixels)
        return pixels

    def refresh(self, pixels: Pixels) -> None:
        """Stands in for a sensor's noise."""
        pixels.reshape(-1)[:4] = list(next(self._shots).to_bytes(4))

    def claims(self, signs: Sequence[Placed]) -> list[tuple[str, list[float]]]:
        rows, columns, _ = self._background.shape
        width, height = rows // 8 / columns, rows // 8 / rows
        return [(label, [x + width / 2, 1.5 * height, width, height]) for _, label, x in signs]

    def certificate(self, signs: Sequence[Placed] = (), pixels: Pixels | None = None) -> bytes:
        pixels = self.picture(signs) if pixels is None else pixels
        return build_certificate(pixels, self.claims(signs), self.maps)

    def sealed(
        self, key: bytes, pixels: Pixels, counter: int, time_us: int, signs: Sequence[Placed] = ()
    ) -> bytes:
        seal = seal_picture(key, pixels, counter, time_us)
        claims = self.claims(signs)
        return build_certificate(
            pixels, claims, self.maps, counter=counter, time_us=time_us, seal=seal
        )
