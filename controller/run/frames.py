"""What `railcert run` reads: a picture, a folder of pictures, or a video."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from controller.common.errors import InputError
from controller.common.files import natural_order
from controller.common.images import IMAGE_SUFFIXES, Pixels, list_images, read_image
from controller.common.video import VideoReader

PICTURES_PER_SECOND = 5


class Frame(NamedTuple):
    name: str
    pixels: Pixels | None  # None if it cannot be read
    problem: str = ""


class Source(NamedTuple):
    frames: Iterator[Frame]
    length: int | None
    fps: float
    passed_over: list[Path]  # the other files of a folder


def open_source(path: Path) -> Source:
    if path.is_dir():
        # The directive depends on the order.
        pictures = sorted(list_images(path), key=lambda each: natural_order(each.name))
        if not pictures:
            raise InputError(f"{path}: no pictures in this folder")
        others = sorted(set(path.glob("[!.]*")) - set(pictures))
        return Source(_pictures(pictures), len(pictures), PICTURES_PER_SECOND, others)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return Source(_pictures([path]), 1, PICTURES_PER_SECOND, [])
    video = VideoReader(path)
    return Source(_video_frames(path, video), video.count, video.fps, [])


def _pictures(paths: list[Path]) -> Iterator[Frame]:
    # a.jpg and a.png would share a certificate's name, so they keep their extensions.
    uses = Counter(name.casefold() for path in paths for name in (path.stem, path.name))
    for path in paths:
        name = path.stem if uses[path.stem.casefold()] == 1 else path.name
        try:
            yield Frame(name, read_image(path))
        except (InputError, OSError) as error:
            yield Frame(name, None, str(error))


def _video_frames(path: Path, video: VideoReader) -> Iterator[Frame]:
    for index, frame in enumerate(video):
        name = f"{path.stem}_{index:06}"
        if isinstance(frame, str):
            yield Frame(name, None, f"{path}: {frame}")
        else:
            yield Frame(name, frame)
