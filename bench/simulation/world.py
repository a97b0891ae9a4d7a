"""The truth: a line with its signals, and what a camera on it has before it.

Lengths are in metres. Angles are small, so the track and the camera's axis measure alike.
"""

from enum import Enum, auto
from math import inf
from typing import NamedTuple


class Face(Enum):
    SH0 = auto()
    SNOWY_SH0 = auto()  # the search misses it, but a claim on it measures as Sh0
    COVERED_SH0 = auto()  # the search misses it, and a claim on it is rejected
    TURNING = auto()  # no detector reports it
    SH1 = auto()
    DIM_SH1 = auto()  # a claim on it is rejected


STOP_FACES = (Face.SH0, Face.SNOWY_SH0, Face.COVERED_SH0)


class Signal(NamedTuple):
    position: float
    face: Face = Face.SH0  # at the start
    aside: float = 2.5  # to the right of the track's centre
    height: float = 2.0
    share: float = 0.82  # of its true distance, that its size gives as the least


class Line(NamedTuple):
    """The camera starts at 0."""

    signals: tuple[Signal, ...] = ()
    wagon: float = inf
    range: float = 80  # that a picture certifies where no wagon is nearer
    radius: float = inf  # to the right; to the left if negative
    curve: tuple[float, float] = (-inf, inf)  # where it begins and ends

    def bend(self, camera: float, ahead: float) -> float:
        """How far the track lies to the right of the camera's axis, at a distance."""
        begun, ended = (max(min(camera + ahead - edge, ahead), 0) for edge in self.curve)
        return (begun**2 - ended**2) / (2 * self.radius)


class Mounting(NamedTuple):
    turned: float = 0.5  # the share of the track's offset in the picture that is due to a turn
    pitch_px: float = 0  # the most that the horizon moves as the train runs
    view_m: float = 0.2  # the run that changes every row of a view; 0 in rain, where all differ
    flicker: float = 1.2  # from the sight to this multiple of it, every other picture reads a sign


class Picture(NamedTuple):
    number: int
    taken_us: int
    position: float
    faces: tuple[Face, ...]  # of the line's signals
    light: float  # the share of the full sight that it has
