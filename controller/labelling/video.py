"""Frames taken from a video, as the pictures of a data set."""

from collections.abc import Callable
from pathlib import Path

import cv2

from controller.common.errors import InputError
from controller.common.files import write_whole
from controller.common.progress import progress
from controller.common.video import VideoReader


def take_frames(
    video: Path,
    root: Path,
    every_s: float,
    span_s: tuple[float, float],
    on_damage: Callable[[InputError], None],
) -> int:
    """Names each after the video and its frame number, so a second run adds only what is new."""
    reader = VideoReader(video)
    due, last = (seconds * reader.fps for seconds in span_s)
    taken = 0
    for number, pixels in enumerate(progress(reader, "Reading", total=reader.count)):
        if number > last:
            break
        if isinstance(pixels, str):
            on_damage(InputError(f"{video}: frame {number}: {pixels}"))
        elif number >= due - 0.5:
            path = root / "images" / f"{video.stem.lstrip('.')}_{number:06}.jpg"
            _write_once(path, cv2.imencode(".jpg", pixels)[1].tobytes())
            taken += 1
            due += max(every_s * reader.fps, 1)
    if not taken:
        raise InputError(f"{video}: no frame from {span_s[0]:g} to {span_s[1]:g} s can be read")
    return taken


def _write_once(path: Path, data: bytes) -> None:
    if not path.exists():
        write_whole(path, data)
    elif path.read_bytes() != data:
        raise InputError(f"{path}: another picture has this name; rename the video")
