"""Frame to detections: our detector beside Ultralytics' `predict`, on the same weights and size.

python -m bench.detector [--json] [--quick]     (needs the extra `train`)
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

from controller.training.signs.offline import load_weights

# isort: split
import numpy as np
import torch

from bench.data import DATA, nordland_index
from bench.report import Row, Tables, main
from controller.common.images import Pixels, read_image
from controller.common.workers import usable_cores
from controller.signs.detector import SHIPPED_MODEL, Detector
from controller.training.signs.render.pictures import Faces, make_frame

SIZES = ((1920, 1080), (512, 288), (1080, 1920), (3840, 2160))
INPUT_SIZE = 1280
SEED = 77
SURE = 0.8  # a box near the threshold may come and go with the rounding


def make_frames(size: tuple[int, int], count: int) -> list[Pixels]:
    rng, rows = np.random.default_rng(SEED), nordland_index("test")
    sign_px = max(24, max(size) // 80), max(size) // 10
    paths = [DATA / "nordland" / "images" / f"{row['name']}.jpg" for row in rows[:count]]
    return [make_frame(rng, read_image(path), Faces(), size, sign_px)[0] for path in paths]


def compare(frames: list[Pixels], threads: int) -> Row:
    yolo = load_weights(SHIPPED_MODEL.with_name("yolov8n.pt"))
    detector = Detector(input_size=INPUT_SIZE, threads=threads)

    def predict(frame: Pixels) -> list[Any]:
        return list(
            yolo.predict(
                frame, imgsz=INPUT_SIZE, conf=detector.threshold, device="cpu", verbose=False
            )
        )

    predict(frames[0])
    torch.set_num_threads(threads)  # after its set-up, which leaves one core idle
    theirs_ms, ours_ms = median_ms(predict, frames), median_ms(detector.detect, frames)
    # What 8 bits cost: how far the worst edge of each of their boxes lies from our nearest box's.
    gaps = []
    for frame in frames:
        ours = np.reshape([each.box for each in detector.detect(frame)], (-1, 4))
        ours = np.hstack([ours[:, :2] - ours[:, 2:] / 2, ours[:, :2] + ours[:, 2:] / 2])
        theirs = predict(frame)[0].boxes
        for box in theirs.xyxy[theirs.conf > SURE].numpy():
            distances = np.abs(ours * (frame.shape[1::-1] * 2) - box).max(axis=1)
            gaps.append(float(distances.min(initial=max(frame.shape))))
    figures = {
        "ultralytics_ms": theirs_ms,
        "ours_ms": ours_ms,
        "speed_up": theirs_ms / ours_ms,
        "median_gap_px": statistics.median(gaps),
        "worst_gap_px": max(gaps),
    }
    return {name: round(value, 2) for name, value in figures.items()}


def median_ms(work: Callable[[Pixels], object], frames: list[Pixels]) -> float:
    times = []
    for frame in [*frames[:2], *frames]:
        start = time.perf_counter()
        work(frame)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[2:])


def measure(quick: bool) -> Tables:
    rows: list[Row] = [
        {"frame": f"{width}x{height}", "threads": threads}
        | compare(make_frames((width, height), 4 if quick else 20), threads)
        for width, height in SIZES
        for threads in sorted({1, usable_cores()})
    ]
    return {"Frame to detections": rows}


if __name__ == "__main__":
    main(__doc__, measure)
