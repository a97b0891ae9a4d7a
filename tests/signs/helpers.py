import cv2
import numpy as np
from click.testing import CliRunner

from controller.cli import railcert
from controller.common.images import write_image
from controller.training.signs.render.scene import paste_face, sign_face


def cli(*arguments):
    return CliRunner().invoke(railcert, [str(each) for each in arguments], catch_exceptions=False)


def scenery(seed, size=(320, 180)):
    patches = np.random.default_rng(seed).integers(60, 220, (9, 16, 3), np.uint8)
    return cv2.resize(patches, size)


def write_backgrounds(folder, count=6):
    for seed in range(count):
        write_image(folder / f"view{seed}.png", scenery(seed))
    return folder


def frame_with_signs(labels, size=(640, 360), height_px=40, seed=0):
    """Unperturbed signs along the diagonal, and their true boxes."""
    rng, frame = np.random.default_rng(seed), scenery(seed, size)
    truth = []
    for index, label in enumerate(labels, 1):
        centre = tuple(np.multiply(size, index / (len(labels) + 1)))
        box = paste_face(rng, frame, sign_face(rng, label), centre, height_px, [])
        truth.append((label, box.normalised(frame)))
    return frame, truth


def generate(output, backgrounds, *options, counts=(4, 2, 2)):
    splits = [f"--{split}={n}" for split, n in zip(("train", "val", "test"), counts, strict=True)]
    return cli(
        "signs",
        "generate",
        "-o",
        output,
        "--backgrounds",
        backgrounds,
        "--size",
        640,
        360,
        *splits,
        *options,
    )
