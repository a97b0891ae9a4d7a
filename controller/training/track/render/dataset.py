"""Training scenes of every season, rendered from the track shapes of a Labels4Rails data set."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from controller.common.errors import InputError
from controller.common.images import write_image
from controller.common.progress import progress
from controller.datasets.labels4rails.dataset import DataSet
from controller.training.track.render.look import random_look
from controller.training.track.render.scene import render_scene
from controller.training.track.render.shape import Shape, labelled_shape

SIZE = (512, 288)
PAINTED_SIZE = (1024, 576)  # halving smooths the edges


def render_dataset(datasets: Sequence[DataSet], folder: Path, count: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    shapes = _shapes(rng, datasets)
    for index in progress(range(count), "Rendering", unit="scene"):
        shape, look = next(shapes), random_look(rng)
        name = f"{look.season}_{seed}_{index:06}"
        for path, painted in (
            (folder / "images" / f"{name}.jpg", render_scene(rng, shape, look)),
            (folder / "masks" / f"{name}.png", shape.mask()),
        ):
            write_image(path, np.asarray(cv2.resize(painted, SIZE, interpolation=cv2.INTER_AREA)))


def _shapes(rng: np.random.Generator, datasets: Sequence[DataSet]) -> Iterator[Shape]:
    """Every usable ego track in random order, over and over."""
    frames = [frame for dataset in datasets for frame in dataset.labelled_frames()]
    while True:
        usable = False
        for index in rng.permutation(len(frames)):
            ego = frames[index].read().ego
            if ego and (shape := labelled_shape(ego, frames[index].size(), PAINTED_SIZE)):
                usable = True
                yield shape
        if not usable:
            raise InputError("no annotation has an ego track that starts at the bottom edge")
