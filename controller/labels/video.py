"""Frames taken from a video, as the pictures of a data set."""

from pathlib import Path

import cv2
from tqdm import tqdm

from controller.errors import InputError


def take_frames(video: Path, root: Path, every_s: float, start_s: float, end_s: float) -> int:
    """Names each after the video and its frame number, so a second run adds only what is new."""
    capture = cv2.VideoCapture(str(video.absolute()))
    rate = capture.get(cv2.CAP_PROP_FPS)
    if not (capture.isOpened() and rate > 0):
        raise InputError(f"{video}: not a video that can be read")
    total = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
    taken, number, due = 0, 0, start_s * rate
    with tqdm(total=max(total, 0) or None, unit="frame", disable=None, leave=False) as progress:
        while number <= end_s * rate and capture.grab():
            if number >= due - 0.5:
                data = cv2.imencode(".jpg", capture.retrieve()[1])[1].tobytes()
                _write_once(root / "images" / f"{video.stem.lstrip('.')}_{number:06}.jpg", data)
                taken += 1
                due += max(every_s * rate, 1)
            number += 1
            progress.update()
    if not taken:
        raise InputError(f"{video}: no frame in that span; it lasts {number / rate:.1f} s")
    return taken


def _write_once(path: Path, data: bytes) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}")
        partial.write_bytes(data)
        partial.replace(path)
    elif path.read_bytes() != data:
        raise InputError(f"{path}: another picture has this name; rename the video")
