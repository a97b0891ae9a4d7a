"""Training batches. Each depends on the seed and its step alone, so a run resumes exactly."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from controller.common.images import Pixels
from controller.datasets.track_frames import Frame
from controller.training.track.augment import change_appearance, random_view
from controller.training.track.recipe import Recipe

CACHE_BYTES = 1 << 29


class Batches(Dataset[tuple[Tensor, Tensor]]):
    """Every data set is drawn from equally often, however many frames it has."""

    def __init__(self, datasets: Sequence[Sequence[Frame]], recipe: Recipe) -> None:
        self._datasets, self._recipe = datasets, recipe
        self._cache: dict[Frame, tuple[Pixels, Pixels]] = {}
        self._cached_bytes = 0

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor]:
        recipe = self._recipe
        rng = np.random.default_rng([recipe.seed, step])
        images, masks = [], []
        for index in range(step * recipe.batch, (step + 1) * recipe.batch):
            frames = self._datasets[index % len(self._datasets)]
            image, mask = self._read(frames[int(rng.integers(len(frames)))])
            image, mask = random_view(rng, image, mask, recipe.window, recipe.size)
            image = change_appearance(rng, image, recipe.network)
            images.append(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
            masks.append(mask)
        return torch.from_numpy(np.stack(images)), torch.from_numpy(np.stack(masks))

    def _read(self, frame: Frame) -> tuple[Pixels, Pixels]:
        if frame in self._cache:
            return self._cache[frame]
        image, mask = frame.read()
        # Warping skips pixels unless the frame is near the size at which the network sees it.
        extent = np.subtract(self._recipe.window[2:], self._recipe.window[:2])
        needed = np.divide(self._recipe.size, extent).astype(int)
        if image.shape[1] > 2 * needed[0]:
            image, mask = (
                np.asarray(
                    cv2.resize(each, needed.tolist(), interpolation=cv2.INTER_AREA), np.uint8
                )
                for each in (image, mask)
            )
        if self._cached_bytes < CACHE_BYTES:
            self._cache[frame] = image, mask
            self._cached_bytes += image.nbytes + mask.nbytes
        return image, mask
