"""One frame of an export."""

from typing import NamedTuple

import cv2
import numpy as np

from controller.datasets.labels4rails.annotation import Annotation, Box, Sign, Size, Switch
from controller.datasets.labels4rails.camera import Floats
from controller.datasets.labels4rails.dataset import Frame

TOLERANCE_PX = 0.25


class Item(NamedTuple):
    frame: Frame
    name: str  # unique in the export
    size: Size

    @property
    def image_name(self) -> str:
        return self.name + (self.frame.image.suffix if self.frame.image else ".png")

    def boxes(self, annotation: Annotation) -> list[tuple[str, Switch | Sign, Box]]:
        """Every switch and sign that has a box, under the name that marks it as model-labelled."""
        found: dict[str, Switch | Sign] = {
            f"switches/{k}": s for k, s in annotation.switches.items()
        }
        found |= {f"signs/{key}": sign for key, sign in annotation.extras.signs.items()}
        return [(key, each, box) for key, each in found.items() if (box := each.box(self.size))]


def simplified(line: Floats, *, closed: bool) -> Floats:
    """A dense line with only as many points as it needs, for formats that have no splines."""
    kept = cv2.approxPolyDP(line.astype(np.float32), TOLERANCE_PX, closed)
    return kept.reshape(-1, 2).astype(np.float64).round(2)
