"""Made-up photographs: smooth noise, with a dark gap across the defective ones."""

import cv2
import numpy as np
from PIL import Image


def picture(seed, defective=False):
    random = np.random.default_rng(seed)
    grey = cv2.resize(random.integers(130, 230, (9, 12), np.uint8), (128, 96))
    rgb = np.dstack([grey] * 3)
    if defective:
        left = random.integers(10, 80)
        rgb[:, left : left + 36] = (90, 0, 0)
    return rgb


def save(path, rgb, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(rgb).save(path, **options)
    return path


def class_folders(folder, each=12, names=("Defective", "Non defective")):
    for number in range(each):
        save(folder / names[0] / f"d{number}.png", picture(number, True))
        save(folder / names[1] / f"s{number}.png", picture(100 + number))
    return folder
