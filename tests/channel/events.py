"""Drives the supervisor on events, in metres and seconds, under examples/train.toml."""

from pathlib import Path

from monitor import Cause, Policy
from monitor.decide.odometer import position_nm
from monitor.decide.pictures import picture_mark_nm
from monitor.decide.places import Aspect, Marks, Sighting, Spot
from monitor.decide.rules import speed_mm_s
from monitor.decide.state import Frame, Kept, OnSight, Release, Speed, initial
from monitor.decide.supervisor import step
from monitor.outlook import outlook
from monitor.policy.rules import supervisor_rules

RULES = supervisor_rules(Policy.load(Path(__file__).parents[2] / "examples" / "train.toml"))
SECOND, METRE = 1_000_000, 1_000_000_000
SH0, SH1, DIM, COVERED = Aspect.STOP, Aspect.PERMISSIVE, Aspect.REJECTED, Aspect.REJECTED_STOP
FIRST_START = Kept()


def spot(distance=30, across=2.4, up=0, beside=None, leaves=6):
    metres = distance, across, up, beside, leaves
    return Spot(*(None if each is None else round(each * 1000) for each in metres))


def sign(aspect, distance=30, governs=True, found=False, **place):
    return Sighting(aspect, spot(distance, **place), governs=governs, found=found)


def marks(picture=0, view=None, guessed=0):
    return Marks(*(round(x * METRE) for x in (picture, picture if view is None else view, guessed)))


class Drive:
    """Ten frames a second, each after a report of `kmh` unless that is None."""

    def __init__(self, kept=FIRST_START, kmh=0, **changes):
        self.rules, self.now, self.kmh = RULES._replace(**changes), 100 * SECOND, kmh
        self.state = initial(kept, self.now, self.rules)

    def send(self, event, after=0):
        self.now += round(after * SECOND)
        self.state, self.directive = step(self.state, event, self.now, self.rules)
        return f"{self.directive.action} {self.directive.cause} {self.directive.ceiling_kmh}"

    def speed(self, kmh, after=0):
        return self.send(Speed(speed_mm_s(round(kmh * 1e6))), after)

    def frames(self, count, *signs, view_nm=None, **changes):
        """The last directive. With `view_nm`, the pictures show the view first seen there."""
        for _ in range(count):
            self.now += SECOND // 10
            if self.kmh is not None:
                self.speed(self.kmh)
            self.mark_nm = picture_mark_nm(self.state, self.now, self.now)
            seen_nm = self.mark_nm if view_nm is None else min(view_nm, self.mark_nm)
            readings = Marks(self.mark_nm, seen_nm, self.state.odometer.guessed_nm)
            frame = Frame(Cause.CLEAR, self.now, readings, True, True, 60_000, 50_000, signs)
            told = self.send(frame._replace(**changes))
        return told

    def under_way(self):
        assert self.frames(13) == "proceed clear 25"
        return self

    def release(self, number, seconds):
        return self.send(Release(number, seconds * SECOND))

    def on_sight(self, seconds):
        return self.send(OnSight(seconds * SECOND))

    @property
    def counted_m(self):
        return position_nm(self.state.odometer, self.state.envelope, self.now) / METRE

    @property
    def outlook(self):
        return outlook(self.state, self.now, self.rules)

    def holds(self, key="id"):
        return [hold[key] for hold in self.outlook["holds"]]
