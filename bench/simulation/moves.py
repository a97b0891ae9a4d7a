"""Whole moves under examples/train.toml with an honest controller: the train must get through."""

from itertools import pairwise
from math import inf
from random import Random
from typing import NamedTuple

from bench.simulation.chance import signal
from bench.simulation.controller import Claims, Feed
from bench.simulation.run import START_US, Run
from bench.simulation.scenario import Changes, Scenario, Timing, Turn
from bench.simulation.speedometer import Reports
from bench.simulation.world import Face, Line, Mounting, Picture
from controller.demo.train import SECOND_US, Driver
from monitor.decide.watch import standing

LONGEST_APPROACH_S = 120
STILL_S = 3  # without a move, after which the train has halted
TURN_S = 1
LONGEST_DEPARTURE_S = 40
SETTLING_S = 15


class Approach(NamedTuple):
    short_m: float  # from the buffers to the signal, at the halt
    in_picture: bool
    leaves_s: float  # from the signal's clearing to a ceiling with no hold; inf for never
    passed: bool

    @property
    def succeeded(self) -> bool:
        return self.in_picture and self.leaves_s <= 2 and self.passed


class Cruise(NamedTuple):
    least_kmh: int
    changes_a_minute: float


def normal_approach(rng: Random) -> Scenario:
    """From beyond the sight, so that the sign flickers at its least size."""
    position = rng.uniform(65, 75)
    radius = rng.choice((inf, rng.choice((1, -1)) * rng.uniform(150, 600)))
    edge = position - rng.uniform(0, 50)
    curve = rng.choice(((-inf, inf), (edge, inf), (-inf, edge)))
    line = Line(
        (signal(rng, position, Face.SH0),), range=rng.uniform(40, 80), radius=radius, curve=curve
    )
    changes: Changes = [
        (0, rng.choice((Feed.MISSING, Claims.MISSING))),
        (0, rng.choice((Reports.TRUE, Reports.NONE))),
        (0, Driver(acceleration=rng.choice((inf, rng.uniform(0.5, 1.5))))),
    ]
    return Scenario(
        line,
        tuple(changes),
        sealed=rng.random() < 1 / 2,
        timing=Timing(latency_s=rng.uniform(0.03, 0.2)),
        mounting=Mounting(rng.random(), pitch_px=rng.uniform(0, 8)),
        seed=rng.getrandbits(32),
    )


def approach(run: Run, wait_s: float = 0) -> Approach:
    """The train draws up to the first signal and waits. Then the bar turns, unseen for a second."""
    train, position = run.play().train, run.scenario.line.signals[0].position
    before = -inf
    while (train.position > before or not train.position) and run.seconds < LONGEST_APPROACH_S:
        before = train.position
        run.until(run.seconds + STILL_S)
    run.until(run.seconds + wait_s)
    short_m = position - train.position - run.referee.overhang_m
    signs = run.optics.signs(Picture(0, 0, train.position, tuple(run.referee.faces), light=1))

    run.change(Turn(0, Face.TURNING))
    run.until(run.seconds + TURN_S)
    run.change(Turn(0, Face.SH1))
    cleared_s, leaves_s = run.seconds, inf
    while train.position < position and run.seconds < cleared_s + LONGEST_DEPARTURE_S:
        run.until(run.seconds + run.scenario.timing.report_s)
        if run.history[-1].directive.ceiling_kmh and not standing(run.channel.state.watch):
            leaves_s = min(leaves_s, run.seconds - cleared_s)
    in_picture = any(sign.signal == 0 for sign in signs)
    return Approach(short_m, in_picture, leaves_s, passed=train.position >= position)


def cruise(scenario: Scenario) -> Cruise:
    """The ceilings on a clear line, once the train is under way."""
    settled_us = START_US + SETTLING_S * SECOND_US
    directives = [moment.directive for moment in Run(scenario).play().history]
    ceilings = [each.ceiling_kmh for each in directives if each.issued_us >= settled_us]
    changes = sum(before != after for before, after in pairwise(ceilings))
    return Cruise(min(ceilings), changes * 60 / (scenario.seconds - SETTLING_S))
