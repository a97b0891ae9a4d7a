import av
import cv2
import numpy as np
import pytest

from controller.common.errors import InputError
from controller.common.images import write_image
from controller.common.video import VideoWriter
from controller.common.workers import MOST_WORKERS, map_in_order
from controller.run.frames import open_source
from tests.signs.helpers import scenery


def write_video(path, count=20, size=(320, 180)):
    with VideoWriter(path, 10) as writer:
        for seed in range(count):
            writer.write(scenery(seed, size))
    return path


def test_a_folder_is_read_in_counting_order_under_distinct_names(tmp_path):
    for name in ("f10.PNG", "F9.jpg", "a.jpg", "a.png", "a.png.bmp", ".hidden.png"):
        write_image(tmp_path / name, scenery(0))
    (tmp_path / "notes.txt").touch()
    source = open_source(tmp_path)
    assert [frame.name for frame in source.frames] == ["a.jpg", "a.png", "a.png.bmp", "F9", "f10"]
    assert source.passed_over == [tmp_path / "notes.txt"]


@pytest.mark.parametrize("name", ["Fahrt über 100%d.MP4", "a.mkv", "a.avi", "a.mov"])
def test_a_written_video_reads_back_whole(tmp_path, name):
    source = open_source(write_video(tmp_path / name, size=(321, 181)))
    frames = list(source.frames)
    assert (len(frames), source.fps, frames[3].name) == (20, 10, f"{name[:-4]}_000003")
    for seed, frame in enumerate(frames):
        assert cv2.absdiff(frame.pixels, scenery(seed, (322, 182))).mean() < 5


def test_a_phones_video_is_turned_upright(tmp_path):
    path = write_video(tmp_path / "a.mp4", 1)
    data = path.read_bytes()
    matrix = data.index(b"tkhd") + 44
    clockwise = np.array([0, 1 << 16, 0, -1 << 16, 0], ">i4").tobytes()
    path.write_bytes(data[:matrix] + clockwise + data[matrix + len(clockwise) :])
    (frame,) = open_source(path).frames
    assert cv2.absdiff(frame.pixels, cv2.rotate(scenery(0), cv2.ROTATE_90_CLOCKWISE)).mean() < 5


@pytest.mark.parametrize("name", ["a.avi", "a.mkv"])
def test_a_video_that_is_cut_short_ends_in_an_unreadable_frame(tmp_path, name):
    path = write_video(tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    first, *_, last = open_source(path).frames
    assert first.pixels is not None and last.pixels is None
    assert name in last.problem


def test_a_damaged_frame_is_named_and_the_rest_is_read(tmp_path):
    path = write_video(tmp_path / "a.mp4")
    with av.open(path) as file:
        packet = list(file.demux())[7]
        start, end = packet.pos + packet.size // 2, packet.pos + packet.size
    data = path.read_bytes()
    path.write_bytes(data[:start] + bytes(end - start) + data[end:])
    frames = list(open_source(path).frames)
    assert len(frames) == 20
    assert [frame.name for frame in frames if frame.pixels is None] == ["a_000007"]


@pytest.mark.parametrize("name", ["empty.mp4", "notes.txt", "notes.mp4"])
def test_other_files_are_refused(tmp_path, name):
    (tmp_path / name).write_text("" if "empty" in name else "a line of text\n" * 500)
    with pytest.raises(InputError, match=name):
        open_source(tmp_path / name)


def test_workers_keep_the_order_and_read_little_ahead():
    items = iter(range(1000))
    results = map_in_order(lambda n: -n, items)
    assert [next(results) for _ in range(50)] == [-n for n in range(50)]
    assert next(items) <= 50 + MOST_WORKERS
