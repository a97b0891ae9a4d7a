"""Plays random runs, and counts what happened in them, to show that they test something."""

from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from bench.simulation.chance import scenario
from bench.simulation.referee import BreachError
from bench.simulation.run import Run
from bench.simulation.scenario import Utc
from bench.simulation.setups import EXAMPLE
from controller.demo.train import KMH
from monitor.decide.causes import Cause
from monitor.decide.state import Frame, Release, Speed

MOVED_M = 1
# A hold halts the train with its signal in the picture, so some metres short of it.
NEAR_SIGNAL_M, NEAR_END_M = 10, 5
RUNS, EVENTS = "runs", "events"


class Tally(NamedTuple):
    first: int  # seed
    counts: dict[str, int]
    seeds: dict[str, list[int]]  # of the runs with each kind of breach or hazard


def tally(seeds: range) -> Tally:
    counts: Counter[str] = Counter({RUNS: len(seeds)})
    noted: dict[str, list[int]] = {}
    for seed in seeds:
        run = Run(scenario(Random(seed)))
        try:
            run.play()
        except BreachError as error:
            noted.setdefault(error.breach, []).append(seed)
        for hazard in run.referee.hazards:
            noted.setdefault(hazard, []).append(seed)
        counts[EVENTS] += len(run.history)
        counts.update(_happenings(run))
    return Tally(seeds.start, dict(counts), noted)


def _happenings(run: Run) -> Iterator[str]:
    referee, history = run.referee, run.history
    events = {type(moment.event) for moment in history}
    frames = [moment.event for moment in history if isinstance(moment.event, Frame)]
    moving = {moment.directive.cause for moment in history if moment.directive.ceiling_kmh}
    changes = [change for _, change in run.scenario.changes]
    held = run.channel.state.watch.last_number > 0
    happened = {
        "moved over 1 m": any(moment.position > MOVED_M for moment in history),
        "reached 20 km/h": any(round(moment.speed / KMH) >= 20 for moment in history),
        "backed": any(moment.speed < 0 for moment in history),
        "had a hold": held,
        "was let come within 10 m of an Sh0": referee.nearest_stop < NEAR_SIGNAL_M,
        "was let come within 5 m of the end of the range": referee.nearest_end < NEAR_END_M,
        "moved on after a hold had cleared": held and Release not in events and _cleared(run),
        "moved on a release": Cause.RELEASED in moving,
        "moved on sight": Cause.ON_SIGHT in moving,
        "moved on a repeated view": Cause.FROZEN in moving,
        "had a frame with a fault": any(frame.fault != Cause.CLEAR for frame in frames),
        "had speed reports": Speed in events,
        "restarted": bool(run.restarts),
        "restarted on the move": any(speed > 0 for speed in run.restarts),
        "had a wrong clock": any(isinstance(change, Utc) for change in changes),
        "ran under examples/train.toml": run.scenario.setup is EXAMPLE,
    }
    return (name for name, did in happened.items() if did)


def _cleared(run: Run) -> bool:
    causes = [moment.directive.cause for moment in run.history]
    return Cause.HOLD in causes and Cause.CLEAR in causes[causes.index(Cause.HOLD) :]
