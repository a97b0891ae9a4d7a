"""Video files, through FFmpeg's libraries."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
import cv2
import numpy as np

from controller.common.errors import InputError
from controller.common.images import Pixels

USUAL_FPS = 25
DURATION_SLACK_S = 0.25
VIDEO_SUFFIXES = (".avi", ".mkv", ".mov", ".mp4")


class VideoReader:
    """Gives each frame upright, as BGR; or, in its place, why it cannot be read."""

    def __init__(self, path: Path) -> None:
        try:
            # An absolute path is never taken for a URL.
            self._file = av.open(str(path.absolute()), metadata_errors="replace")
            self._stream = self._file.streams.video[0]
        except (av.FFmpegError, IndexError):
            raise InputError(f"{path}: neither a picture nor a video that can be read") from None
        if self._file.format.name == "tty":  # FFmpeg would show a text file as a terminal does
            raise InputError(f"{path}: text, not a picture or a video")
        # On several threads the decoder hides damage.
        self._stream.codec_context.thread_count = 1
        self.count = self._stream.frames or None
        self.fps = float(self._stream.guessed_rate or USUAL_FPS)

    def __iter__(self) -> Iterator[Pixels | str]:
        packets, reached_s = 0, 0.0
        with self._file:
            duration_s = (self._file.duration or 0) / av.time_base
            try:
                for packet in self._file.demux():
                    if packet.pts is not None and packet.time_base:
                        end = (packet.pts + (packet.duration or 0)) * packet.time_base
                        reached_s = max(reached_s, float(end))
                    if packet.stream is self._stream:
                        packets += packet.size > 0
                        yield from self._decode(packet)
            except av.FFmpegError as error:
                yield f"the rest cannot be read: {error.strerror}"
                return
        if not packets or packets < (self.count or 0):
            yield f"only {packets} of its {self.count or 0} frames are there"
        elif not self.count and 0 < reached_s < duration_s - DURATION_SLACK_S:
            yield f"the file ends after {reached_s:.1f} of its {duration_s:.1f} s"

    def _decode(self, packet: "av.Packet[Any]") -> Iterator[Pixels | str]:
        try:
            frames = packet.decode()
        except av.FFmpegError as error:
            yield f"damaged frame: {error.strerror}"
            return
        for frame in frames:
            if frame.is_corrupt:
                yield "damaged frame"
            else:
                pixels = np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90))
                yield np.ascontiguousarray(pixels, np.uint8)


class VideoWriter:
    """Writes H.264, which browsers play. Every frame is resized to the first one's size."""

    def __init__(self, path: Path, fps: float) -> None:
        if path.suffix.lower() not in VIDEO_SUFFIXES:
            raise InputError(f"{path}: a video's name ends in {', '.join(VIDEO_SUFFIXES)}")
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = av.open(str(path.absolute()), "w")
        rate = Fraction(fps).limit_denominator(1001)
        self._stream = self._file.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "25"})
        self._size: tuple[int, int] | None = None

    def write(self, pixels: Pixels) -> None:
        if self._size is None:
            rows, columns = pixels.shape[:2]
            self._size = columns + columns % 2, rows + rows % 2  # H.264 needs even sides
            self._stream.width, self._stream.height = self._size
        planes = cv2.cvtColor(cv2.resize(pixels, self._size), cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(np.asarray(planes, np.uint8), "yuv420p")
        self._file.mux(self._stream.encode(frame))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            if self._size:
                self._file.mux(self._stream.encode())
