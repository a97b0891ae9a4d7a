"""Track claims from real frames, real track shapes and planted faults."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from bench.data import DATA, ROOT, nordland_index
from controller.common.images import Pixels, read_image
from monitor import Policy, TrackVerdict
from monitor.judge.track import judge_track

NORDLAND = Policy.load(ROOT / "examples" / "nordland.toml")
NETWORKS = ("wcid", "unet", "segnet")
CONDITIONS = ("clean", "dark", "blur", "wiper", "glare")
MAP_SIZE = (512, 288)


class Frame(NamedTuple):
    name: str
    label: str  # `paired` or `fitted`
    image: Pixels
    truth: Pixels
    maps: Sequence[Pixels]


def judge(image: Pixels | None, maps: Sequence[Pixels], policy: Policy = NORDLAND) -> TrackVerdict:
    """The track's verdict alone, for a picture of any proportions."""
    return judge_track(maps, None if image is None else np.atleast_3d(image), policy).verdict


def maps_of(mask: Pixels) -> list[Pixels]:
    """Three confident maps that agree on every pixel, without being identical."""
    return [
        np.asarray(cv2.threshold(mask, 0, top, cv2.THRESH_BINARY)[1]) for top in (255, 250, 245)
    ]


def labelled_frames(*splits: str) -> Iterator[Frame]:
    """With maps made from the label."""
    for row in nordland_index(*splits):
        if row["label"] != "none":
            folder = DATA / "nordland"
            truth = read_image(folder / "masks" / f"{row['name']}.png", cv2.IMREAD_GRAYSCALE)
            truth = np.asarray(
                cv2.resize(truth, MAP_SIZE, interpolation=cv2.INTER_AREA) > 127, "u1"
            )
            image = read_image(folder / "images" / f"{row['name']}.jpg")
            yield Frame(row["name"], row["label"], image, truth, maps_of(truth))


def network_frames(condition: str) -> Iterator[Frame]:
    for frame in labelled_frames("test"):
        folder = DATA / "network-maps" / f"{frame.name}-{condition}"
        maps = [read_image(folder / f"{name}.png", cv2.IMREAD_GRAYSCALE) for name in NETWORKS]
        yield frame._replace(image=read_image(folder / "frame.jpg"), maps=maps)


def painted_rails(mask: Pixels) -> Pixels:
    """A picture with rails along every edge of the mask, so that only its geometry can fail."""
    picture = np.full(mask.shape, 170, np.uint8)
    contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(picture, contours, -1, (40,), 3 if len(mask) > 540 else 1)
    return picture


def track_mask(
    size: tuple[int, int] = MAP_SIZE,
    *,
    curvature: float = 0,
    offset_m: float | NDArray[np.float64] = 0,
    spacing_m: float | NDArray[np.float64] = 1.5,
    horizon_row: float = 455,
    length_m: float = 150,
) -> Pixels:
    """Level track through the Nordland camera; offset and spacing may differ by row."""
    metres = row_metres(size[1], horizon_row)
    centre = 1010 + 2000 * (0.18 + offset_m + curvature * metres**2 / 2) / metres
    columns = (np.arange(size[0]) + 0.5) * 1920 / size[0]
    inside = np.abs(columns - centre[:, None]) < (1000 * spacing_m / metres)[:, None]
    return np.asarray(inside & (metres < length_m)[:, None], np.uint8)


def row_metres(rows: int, horizon_row: float = 455) -> NDArray[np.float64]:
    below = (np.arange(rows) + 0.5) * 1080 / rows - horizon_row
    return np.asarray(2000 * 2.88 / np.maximum(below, 1))
