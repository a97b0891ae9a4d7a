"""All that decides one run: the line, the equipment, and what changes when."""

from enum import Enum, auto
from typing import NamedTuple

from bench.simulation.controller import Claims, Feed
from bench.simulation.optics import Track
from bench.simulation.setups import EXAMPLE, Setup
from bench.simulation.speedometer import Reports
from bench.simulation.world import Face, Line, Mounting
from controller.demo.train import Driver


class Turn(NamedTuple):
    signal: int
    face: Face


class Light(NamedTuple):
    share: float  # of the full sight


class Look(NamedTuple):
    """The operator looks at one of the holds, counted round from the first, and at its signal."""

    hold: int = 0


class Naming(Enum):
    LOOKED_AT = auto()  # by now, that id may be an old one
    NO_ID = auto()


class Order(NamedTuple):
    """The operator releases what was last looked at."""

    seconds: float
    naming: Naming = Naming.LOOKED_AT


class Permit(NamedTuple):
    seconds: float


class Crash(NamedTuple):
    down_s: float  # until the monitor starts again


class Utc(NamedTuple):
    """By how many seconds each clock is wrong from now on."""

    monitor_s: float
    camera_s: float


class Poll(NamedTuple):
    """The program asks for the directive, which is a tick."""


Behaviour = Driver | Feed | Claims | Track | Reports
Change = Behaviour | Turn | Light | Look | Order | Permit | Crash | Utc | Poll
Changes = list[tuple[float, Change]]  # each with its time in seconds


class Timing(NamedTuple):
    frame_s: float = 0.1
    report_s: float = 0.05
    latency_s: float = 0.08  # from taking a picture to judging it
    stamp_s: float = 0  # the age of the stamp that a message echoes
    camera_ahead_s: float = 0  # within the policy's tolerance


class Scenario(NamedTuple):
    line: Line
    changes: tuple[tuple[float, Change], ...] = ()  # in the order of their times
    seconds: float = 0
    setup: Setup = EXAMPLE
    sealed: bool = False
    timing: Timing = Timing()
    mounting: Mounting = Mounting()
    brake: float = 1  # how many times stronger and quicker than the policy's
    seed: int = 0  # of the jitter, and of all else that changes from frame to frame
