"""Certificates from numpy arrays."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from controller.common.errors import InputError
from monitor.decide.sign import Label

LABELS = {label.casefold(): label for label in Label}


class Sign(NamedTuple):
    label: str
    box: Sequence[float]  # YOLO's xywhn: centre and size, as fractions of the image


def build_certificate(
    image: ArrayLike | None = None,
    signs: Iterable[tuple[str, Sequence[float]]] | None = None,
    maps: Iterable[ArrayLike] | None = None,
    *,
    counter: int | None = None,
    time_us: int | None = None,
    seal: bytes | None = None,
) -> bytes:
    """`signs=[]` says that the detector found none, `signs=None` that it did not look.

    `time_us` is when the picture was taken, as UTC since 1970. By default it is now.
    """
    certificate: dict[str, Any] = {"v": 1}
    stamp = {"counter": counter, "time_us": time_us, "seal": seal}
    stamp = {key: value for key, value in stamp.items() if value is not None}
    if image is not None:
        now = {"time_us": time.time_ns() // 1000}
        certificate["image"] = _image(np.asarray(image)) | now | stamp
    elif signs is not None or stamp:
        raise InputError("signs, and a camera's counter, time and seal, need an image")
    if signs is not None:
        certificate["signs"] = [_sign(*sign) for sign in signs]
    if maps is not None:
        certificate["track"] = _track([quantise_map(each) for each in maps])
    return msgspec.msgpack.encode(certificate)


def parse_label(name: str) -> Label:
    if name.casefold() not in LABELS:
        raise InputError(f"unknown sign {name!r}: expected Sh0, Sh1 or Wn7")
    return LABELS[name.casefold()]


def match_labels(source: Path, names: list[str]) -> list[Label | None]:
    """The sign that each class is. Further classes are None: the monitor cannot check them."""
    labels = [LABELS.get(name.strip().casefold()) for name in names]
    if missing := [label for label in Label if label not in labels]:
        raise InputError(
            f"{source}: no class is named {' or '.join(missing)}; "
            f"its classes are {', '.join(names[:10])}{', ...' * (len(names) > 10)}"
        )
    return labels


def quantise_map(probabilities: ArrayLike) -> NDArray[np.uint8]:
    """One map as uint8, from uint8, uint16, bool, or floats in 0..1."""
    values = np.asarray(probabilities)
    if values.ndim > 2:
        values = values.squeeze()
    if values.ndim != 2 or not values.size:
        raise InputError(f"a map needs the shape (height, width), not {np.shape(probabilities)}")
    if values.dtype == np.uint8:
        return np.ascontiguousarray(values)
    if values.dtype == np.uint16:
        values = values / 65535
    if values.dtype.kind not in "fb":
        raise InputError(f"a map must be uint8, uint16, bool or float, not {values.dtype}")
    if not 0 <= values.min() <= values.max() <= 1:
        raise InputError(
            f"a map's probabilities must lie in 0..1, not {values.min()}..{values.max()}; "
            "logits need a sigmoid first"
        )
    return np.ascontiguousarray(np.rint(values * np.float32(255)), np.uint8)


def _image(pixels: NDArray[Any]) -> dict[str, Any]:
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (3,)):
        raise InputError(f"an image must be uint8, grey or BGR, not {pixels.dtype} {pixels.shape}")
    if not pixels.size:
        raise InputError("the image is empty")
    height, width = pixels.shape[:2]
    channels = pixels.size // (height * width)
    data = np.ascontiguousarray(pixels).data
    return {"width": width, "height": height, "channels": channels, "data": data}


def _sign(label: str, box: Sequence[float]) -> dict[str, Any]:
    numbers = [float(number) for number in box]
    if len(numbers) != 4 or not np.isfinite(numbers).all() or min(numbers[2:]) < 0:
        raise InputError(f"a box is four finite numbers, x y width height, not {numbers}")
    return {"label": parse_label(label), "box": numbers}


def _track(maps: Sequence[NDArray[np.uint8]]) -> dict[str, Any]:
    shapes = [each.shape for each in maps]
    if len(maps) != 3 or len(set(shapes)) != 1:
        raise InputError(f"a track claim is three maps of one size, not {shapes}")
    height, width = shapes[0]
    return {"width": width, "height": height, "maps": [each.data for each in maps]}
