"""The search's time on one thread: against the detector's, and within a whole frame's check.

The contenders take turns on the same frames, and are timed by the processor's clock.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from bench.baselines import paper_check
from bench.latency_cases import typical
from bench.report import Row, Tables, main
from bench.search_cases import ride_scenes
from bench.track_cases import NORDLAND
from controller.common.images import Pixels
from controller.signs.detector import Detector
from controller.training.signs.render.scene import paste_face, sign_face
from monitor import Policy, Verdict, check
from monitor.decide.search import MOST_PLACES
from monitor.decide.sign import Label
from monitor.judge.search import with_search
from monitor.judge.zone import Point, survey

Job = Callable[[], object]
FULL_HD = 1080, 1920, 3


def search(image: Pixels, policy: Policy, line: Sequence[Point]) -> Verdict:
    """All that the search, the zone and the sight add to a check."""
    assert policy.camera
    known = survey(policy, policy.camera, image.shape[1], line)
    return with_search(Verdict(True, ()), image, known, policy.sight.bands)


def hard_pictures() -> Iterator[tuple[str, Pixels]]:
    """They are searched without a track, which makes the zone as wide as the picture."""
    rng = np.random.default_rng(0)
    yield "noise", rng.integers(0, 256, FULL_HD, np.uint8)
    y, x, _ = np.indices(FULL_HD)
    dashes = np.asarray(255 * ((y % 8 >= 4) & (x % 14 < 6)), np.uint8)
    yield "dashes, points everywhere", dashes
    for name, rows in (("signs", 0), ("signs, then dashes", 400)):
        picture = np.full(FULL_HD, 128, np.uint8)
        picture[500 : 500 + rows] = dashes[:rows]
        for k in range(MOST_PLACES + 1):
            paste_face(rng, picture, sign_face(rng, Label.SH0), (50 + 42 * k, 400), 38, ())
        yield f"{name}, at every bound" if rows else f"more {name} than the bound", picture
    face = sign_face(rng, Label.SH0)[::10, ::10]
    yield "a wall of signs", np.tile(face, (52, 92, 1))[: FULL_HD[0], : FULL_HD[1]].copy()


def median_ms(contenders: Sequence[Sequence[Job]], rounds: int) -> list[float]:
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds):
        for jobs, taken in zip(contenders, times, strict=True):
            for job in jobs:
                start = time.thread_time()
                job()
                taken.append(1000 * (time.thread_time() - start))
    return [float(np.median(taken)) for taken in times]


def compared(
    case: str, ours: Sequence[Job], theirs: Sequence[Job], target: int, rounds: int
) -> Row:
    ours_ms, theirs_ms = median_ms([[*ours] * 3, theirs], rounds)
    times = {"railcert, ms": round(ours_ms, 2), "baseline, ms": round(theirs_ms, 1)}
    ratio = theirs_ms / ours_ms
    verdict = {"times as fast": round(ratio, 1), "target": target, "met": ratio >= target}
    return {"case": case, **times, **verdict}


def measure(quick: bool) -> Tables:
    rounds, detector = 2 if quick else 6, Detector(threads=1)
    scenes = list(ride_scenes(tuning=False, every=24))
    detect = [partial(detector.detect, scene.image) for scene in scenes]
    tracked = [partial(search, s.image, s.policy, s.centre_line) for s in scenes]
    trackless = [partial(search, s.image, s.policy, ()) for s in scenes]
    rows = [
        compared("ride frames", tracked, detect, 20, rounds),
        compared("ride frames, with no certified track", trackless, detect, 20, rounds),
    ]
    for name, picture in hard_pictures():
        ours, theirs = partial(search, picture, NORDLAND, ()), partial(detector.detect, picture)
        rows.append(compared(name, [ours], [theirs], 10, 2 * rounds))

    frames = next(case for case in typical() if case.name == "frame, full HD").certificates
    checks = [partial(check, data, NORDLAND) for data in frames]
    papers = [partial(paper_check, data) for data in frames]
    whole = compared("full HD, four signs, three maps", checks, papers, 8, 2 * rounds)
    return {"The search against the detector": rows, "A whole check against the papers'": [whole]}


if __name__ == "__main__":
    main(__doc__, measure)
