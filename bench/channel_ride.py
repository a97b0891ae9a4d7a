"""Needless stops on a long simulated ride, with the shipped networks' own errors.

The networks and `check` run on the real test frames, with and without a drawn sign. The ride then
draws each frame's outcome from those, and feeds the shipped supervisor. The test frames are seconds
apart, so how long an error lasts is unknown: each outcome is kept for 1 frame, or for 10.
"""

from collections import Counter
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from bench.channel_cases import TRAIN_POLICY
from bench.data import DATA, nordland_index
from bench.report import Row, Tables, main
from controller.common.images import read_image
from controller.common.progress import progress
from controller.run.perception import Perception
from controller.signs.detector import Detector
from controller.track.ensemble import Ensemble
from controller.training.signs.render.scene import compress, paste_face, sign_face
from monitor import Action, Cause, Policy, check
from monitor.decide.holds import Aspect, Box, Sighting, is_held
from monitor.decide.sign import Label
from monitor.decide.supervisor import Frame, Release, initial, step
from monitor.decode.certificate import decode
from monitor.events import frame_of
from monitor.policy.channel import supervisor_rules

POLICY = Policy.load(TRAIN_POLICY)
FRAMES_A_SECOND = 10
SIGNAL_EVERY_S, SIGNAL_IN_VIEW_S = 120, 3
SIGNAL = Box(700_000, 400_000, 730_000, 450_000)
RELEASE = Release(1_000_000)


class Outcomes(NamedTuple):
    open_line: list[Frame]
    at_signal: list[Aspect | None]  # what became of a true Sh1 or Wn7; None if it was missed


def observe(signs_a_frame: int, every: int) -> Outcomes:
    rng, outcomes = np.random.default_rng(2027), Outcomes([], [])
    detector = Detector(threads=1)
    both, signs_only = Perception(detector, Ensemble()), Perception(detector, None)

    def frame(data: bytes) -> Frame:
        return frame_of(
            check(data, POLICY), decode(data, POLICY.limits).image, Cause.CLEAR, 0, POLICY
        )

    for row in progress(nordland_index("test")[::every], "frames"):
        small = read_image(DATA / "nordland" / "images" / f"{row['name']}.jpg")
        picture = np.asarray(cv2.resize(small, (1920, 1080), interpolation=cv2.INTER_CUBIC), "u1")
        outcomes.open_line.append(frame(both.claims(picture).certificate()))
        for _ in range(signs_a_frame):
            pixels, label = picture.copy(), Label.SH1 if rng.random() < 0.5 else Label.WN7
            x, y = rng.uniform(1200, 1700), rng.uniform(300, 600)
            paste_face(rng, pixels, sign_face(rng, label), (x, y), int(rng.integers(24, 120)))
            seen = frame(signs_only.claims(compress(rng, pixels)).certificate()).sightings
            x, y = x / 1920 * 1e6, y / 1080 * 1e6
            here = [aspect for b, aspect in seen if b.left < x < b.right and b.top < y < b.bottom]
            outcomes.at_signal.append(max(here, default=None))
    return outcomes


def ride(outcomes: Outcomes, lasts: int, hours: float) -> Row:
    """Every signal permits, so every stop is needless. A hold is released at once."""
    rules = supervisor_rules(POLICY.channel, POLICY.train, True)
    random, state, last = Random(lasts), initial(False), Action.STOP
    events: Counter[str] = Counter()
    actions: Counter[Action] = Counter()
    for number in range(round(hours * 3600 * FRAMES_A_SECOND)):
        now_us = number * 1_000_000 // FRAMES_A_SECOND
        if number % lasts == 0:
            frame, aspect = random.choice(outcomes.open_line), random.choice(outcomes.at_signal)
        sightings = frame.sightings
        if aspect is not None and number // FRAMES_A_SECOND % SIGNAL_EVERY_S < SIGNAL_IN_VIEW_S:
            sightings += (Sighting(SIGNAL, aspect),)
        event = frame._replace(time_us=now_us, sightings=sightings)
        state, directive = step(state, event, now_us, rules)
        actions[directive.action] += 1
        if directive.action == Action.STOP != last:
            events.update(["stops", f"of them {directive.cause}"])
        last = directive.action
        if is_held(state.holds):
            events["holds"] += 1
            state, _ = step(state, RELEASE, now_us, rules)
    names = sorted(
        events.keys() | {"stops", "holds"}, key=lambda x: (x != "stops", x == "holds", x)
    )
    return (
        {"an outcome lasts": lasts, "hours": hours}
        | {f"{name} /h": round(events[name] / hours, 1) for name in names}
        | {f"{action} %": round(100 * actions[action] / actions.total(), 2) for action in Action}
    )


def measure(quick: bool) -> Tables:
    outcomes = observe(1, 8) if quick else observe(4, 1)
    frames, signs = outcomes
    rates: list[Row] = [
        {"error": name, "count": sum(flags), "of": len(flags)}
        for name, flags in {
            "a sign claimed and objecting, where there is none": [
                any(aspect != Aspect.PERMISSIVE for _, aspect in each.sightings) for each in frames
            ],
            "the track rejected": [each.track_rejected for each in frames],
            "a true sign missed": [aspect is None for aspect in signs],
            "a true sign rejected": [aspect == Aspect.REJECTED for aspect in signs],
            "a true Sh1 or Wn7 taken for stop": [aspect == Aspect.STOP for aspect in signs],
        }.items()
    ]
    true_track = outcomes._replace(
        open_line=[each._replace(track_rejected=False, reach_mm=40_000) for each in frames]
    )
    hours = 0.5 if quick else 20
    rides = [
        {"errors of": name} | ride(each, lasts, hours)
        for name, each in (("the detector", true_track), ("detector and track", outcomes))
        for lasts in (1, 10)
    ]
    return {"Errors in a frame": rates, "Needless stops": rides}


if __name__ == "__main__":
    main(__doc__, measure)
