"""What the search for Sh0 finds and misses, what governs, and how far the sight reaches.

Signs are generated, and placed by geometry in the second half of each real set.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, islice

import cv2
import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from bench.data import DATA
from bench.drawn_line import Line
from bench.report import Row, Tables, main
from bench.search_cases import (
    OTHERS,
    RIDES,
    SPOILERS,
    TRAIN,
    Scene,
    files,
    found_at,
    half,
    is_inside,
    ride_scenes,
    verdict_on,
    with_sign,
)
from bench.track_cases import NORDLAND
from controller import build_certificate
from controller.common.images import Pixels, read_image
from controller.common.progress import progress
from controller.common.video import VideoReader
from controller.training.signs.render.perturbations import choose_perturbations
from controller.training.signs.render.scene import Box, detector_box, sign_face
from monitor import Policy, check
from monitor.decide.codes import Code
from monitor.decide.sign import Label
from monitor.policy.search import Zone

SIGN_M, READABLE_PX, LARGEST_PX = 0.5, 20, 320
SIZE_CLASSES = (20, 24, 32, 48, 96, LARGEST_PX)
# At 25 km/h and 10 frames a second. examples/train.toml reacts in 1 s after at most 0.5 s of
# silence, brakes with 0.8 m/s², and has its buffers 3 m ahead of the camera.
SPEED_M_S, FRAME_S, SIGHT_M = 25 / 3.6, 0.1, 50
STOPPING_M = 1.5 * SPEED_M_S + SPEED_M_S**2 / (2 * 0.8) + 3
EVERYWHERE = Zone(width_m=1000, height_m=1000)


def at_least(name: str, hits: int, trials: int, target: float | None = None) -> Row:
    row: Row = {"case": name, "count": hits, "of": trials, "%": round(100 * hits / trials, 2)}
    return (
        row if target is None else row | {"target, %": target, "met": 100 * hits >= target * trials}
    )


def at_most(name: str, hits: int, trials: int, target: float) -> Row:
    return at_least(name, hits, trials, target) | {"met": 100 * hits <= target * trials}


def in_turn(scenes: Sequence[Scene], count: int, title: str) -> Iterator[Scene]:
    order = np.random.default_rng(0).permutation(len(scenes))
    return (scenes[k] for k in progress(islice(cycle(order), count), title, total=count))


def placed(
    rng: Generator, scene: Scene, largest_px: int = LARGEST_PX, aside_m: float | None = None
) -> tuple[Box, float]:
    """A sign wholly in the picture, of a size even in the logarithm; and its distance."""
    while True:
        size_px = READABLE_PX * (largest_px / READABLE_PX) ** rng.random()
        distance_m = scene.camera.focal_px * SIGN_M / size_px
        offset_m = rng.uniform(-4, 4) if aside_m is None else aside_m * rng.choice([-1, 1])
        box = scene.box(distance_m, offset_m, rng.uniform(0.3, 5.75), SIGN_M)
        if is_inside(box, scene.image):
            return box, distance_m


def single_frames(rng: Generator, scenes: Sequence[Scene], count: int) -> Tables:
    outcomes: defaultdict[str, list[bool]] = defaultdict(list)
    shares = []
    for scene in in_turn(scenes, count, "signs"):
        box, distance_m = placed(rng, scene)
        verdict = verdict_on(with_sign(rng, scene.image, box), scene.maps, scene.policy)
        sign, size = found_at(verdict, box), int(np.searchsorted(SIZE_CLASSES, box.height, "right"))
        for name in "all", scene.name, f"{SIZE_CLASSES[size - 1]:3} to {SIZE_CLASSES[size]} px":
            outcomes[name].append(bool(sign and sign.governs and not verdict.accepted))
        shares += [sign.distance_m / distance_m] if sign else []
    rows = [
        at_least(name.strip(), sum(each), len(each), 98 if name == "all" else None)
        for name, each in sorted(outcomes.items())
    ]
    names, values = (
        ("least", "1%", "median", "99%", "most"),
        np.percentile(shares, [0, 1, 50, 99, 100]),
    )
    distances: Row = dict(zip(names, values.round(3).tolist(), strict=True))
    return {
        "An unclaimed Sh0 is found, and governs": rows,
        "Least distance over true distance": [distances | {"met": max(shares) <= 1}],
    }


def other_aspects(rng: Generator, scenes: Sequence[Scene], count: int) -> Row:
    found = 0
    for scene in in_turn(scenes, count, "other aspects"):
        face = sign_face(rng, Label.SH1 if rng.random() < 0.5 else Label.WN7)
        image = with_sign(rng, scene.image, placed(rng, scene)[0], face)
        found += len(verdict_on(image, (), scene.policy).found)
    return at_most("Sh1 and Wn7 found as Sh0", found, count, 0)


def first_finding_m(rng: Generator, scene: Scene) -> float:
    """Face and perturbations stay for the whole approach. Its sign is readable from 50 m."""
    size_m = SIGHT_M * READABLE_PX / scene.camera.focal_px
    policy = replace(scene.policy, channel=replace(scene.policy.channel, sign_size_m=size_m))
    face, perturbations = sign_face(rng, Label.SH0), choose_perturbations(rng)
    offset_m, height_m = rng.uniform(-4, 4), rng.uniform(0.5, 5.5)
    step_m = SPEED_M_S * FRAME_S
    for distance_m in np.arange(SIGHT_M - step_m * rng.random(), STOPPING_M, -step_m).tolist():
        box = scene.box(distance_m, offset_m, height_m, size_m)
        image = with_sign(rng, scene.image, box, face, perturbations)
        sign = found_at(verdict_on(image, scene.maps, policy), box)
        if sign and sign.governs:
            return float(distance_m)
    return 0


def approaches(rng: Generator, scenes: Sequence[Scene], count: int) -> Row:
    firsts = [first_finding_m(rng, scene) for scene in in_turn(scenes, count, "approaches")]
    row = at_least(f"found before {STOPPING_M:.1f} m", int(np.count_nonzero(firsts)), count, 100)
    return row | {"latest, m": round(min(firsts), 1)}


def spoilt(rng: Generator, scenes: Sequence[Scene], count: int) -> list[Row]:
    """The signs are of 20 to 80 px, where spoiling tells most."""
    rows, total = [], 0
    for name, spoil in SPOILERS.items():
        found = safe = 0
        for scene in in_turn(scenes, count, name):
            box, distance_m = placed(rng, scene, 80)
            luma = cv2.cvtColor(with_sign(rng, scene.image, box), cv2.COLOR_BGR2GRAY)
            image = spoil(rng, np.asarray(luma), scene, box, distance_m)
            verdict = verdict_on(image, scene.maps, scene.policy)
            sign = found_at(verdict, box)
            found += bool(sign)
            safe += bool(sign and sign.governs) or (verdict.sight_m or 0) < distance_m
        rows.append(at_least(name, safe, count) | {"found": found})
        total += safe
    return [*rows, at_least("all", total, count * len(SPOILERS), 99)]


def real_sets() -> Iterator[tuple[str, Iterator[Pixels], Policy]]:
    for name, (pattern, policy_file) in (RIDES | OTHERS).items():
        yield name, map(read_image, files(pattern, tuning=False)), Policy.load(policy_file)
    frames = VideoReader(DATA / "other-railways" / "cab-ride.mp4")
    video = [frame for frame in frames if not isinstance(frame, str)]
    yield "other railways, video", iter(half(video, tuning=False)), Policy.load(TRAIN)


def real_frames(every: int) -> list[Row]:
    """Without maps, so that the zone is at its widest; then with all of the picture in the zone.

    A frame that is not full HD is judged twice: as it is, and enlarged.
    """
    rows = []
    for name, frames, policy in real_sets():
        assert policy.camera
        counts: Counter[str] = Counter()
        for frame in progress(islice(frames, 0, None, every), name):
            height, width = frame.shape[:2]
            counts["frames"] += 1
            for size in {(width, height), (1920, 1920 * height // width)}:
                image = np.asarray(cv2.resize(frame, size), np.uint8)
                camera = replace(policy.camera, height=1920 * height // width)
                verdict = verdict_on(image, (), replace(policy, camera=camera))
                everywhere = Policy(camera=replace(camera, height_m=500), zone=EVERYWHERE)
                codes = [reason.code for reason in verdict.reasons]
                counts["omitted"] += Code.SIGN_OMITTED in codes
                counts["clutter"] += Code.SIGN_CLUTTER in codes
                counts["found anywhere"] += len(verdict_on(image, (), everywhere).found)
                counts["full sight"] += size == (width, height) and verdict.sight_end is None
        rows.append({"set": name, **counts, "met": counts["omitted"] == 0})
    return rows


def governs(
    rng: Generator, image: Pixels, box: Box, scene_maps: Sequence[Pixels], policy: Policy
) -> tuple[bool, bool]:
    """Whether a sign is taken to govern in any way, and in every way: claimed, and if found."""
    image = with_sign(rng, image, box)
    claims = [(Label.SH0, detector_box(rng, box).normalised(image))]
    verdict = check(build_certificate(image, claims, scene_maps), policy)
    sign = found_at(verdict, box)
    ways = [verdict.signs[0].governs, *([sign.governs] if sign else [])]
    return any(ways), all(ways)


def is_straight(scene: Scene) -> bool:
    """Its certified centre line stays within 8 px of a straight one."""
    if len(scene.centre_line) < 3:
        return False
    rows, columns = np.transpose(scene.centre_line)
    return bool(np.abs(np.polyval(np.polyfit(rows, columns, 1), rows) - columns).max() <= 8)


def zone(rng: Generator, scenes: Sequence[Scene], count: int) -> list[Row]:
    missed: Counter[str] = Counter()
    for name, tightest in ("straights", 0), ("curves down to 100 m", 1 / 100):
        for _ in progress(range(count // 10), name):
            line = Line(tightest * rng.uniform(-1, 1), rng.uniform(431, 479), rng.uniform(10, 100))
            image, maps = line.picture(), line.maps()
            boxes = (
                line.box(rng.uniform(6, 48), rng.choice([-4, 4, rng.uniform(-4, 4)]), *upright)
                for upright in iter(lambda: (rng.uniform(0.5, 6), rng.uniform(0.5, 1)), None)
            )
            for box in islice((box for box in boxes if is_inside(box, image)), 10):
                missed[name] += not governs(rng, image, box, maps, NORDLAND)[1]
    aside = 0
    for scene in in_turn(scenes, count, "real frames"):
        box = placed(rng, scene)[0]
        missed["real"] += not governs(rng, scene.image, box, scene.maps, scene.policy)[1]
    for scene in in_turn([each for each in scenes if is_straight(each)], count, "7 m aside"):
        box = placed(rng, scene, aside_m=7)[0]
        aside += governs(rng, scene.image, box, scene.maps, scene.policy)[0]
    drawn = count // 10 * 10
    return [
        at_most("in the zone and not governing: real frames", missed.pop("real"), count, 0),
        *(at_most(f"the same: drawn {name}", hits, drawn, 0) for name, hits in missed.items()),
        at_most("7 m aside and governing: real straights", aside, count, 1),
    ]


def measure(quick: bool, signs: int, runs: int) -> Tables:
    every = 10 if quick else 1
    rng, scenes = np.random.default_rng(1), list(ride_scenes(tuning=False, every=every))
    signs, runs = signs // every, runs // every
    return single_frames(rng, scenes, 5 * signs) | {
        "Other aspects": [other_aspects(rng, scenes, 2 * signs)],
        "Approaches at 25 km/h": [approaches(rng, scenes, runs)],
        "Spoilt pictures: found, or beyond the sight": spoilt(rng, scenes, signs // 2),
        "Real frames without an Sh0": real_frames(every),
        "The zone": zone(rng, scenes, signs),
    }


if __name__ == "__main__":
    main(__doc__, measure, signs=1000, runs=10_000)
