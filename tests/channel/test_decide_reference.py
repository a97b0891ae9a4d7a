"""The supervisor against the reference in spec/, on any order of events."""

from fractions import Fraction

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from monitor.decide.causes import Cause
from monitor.decide.holds import Aspect, Box, Sighting
from monitor.decide.supervisor import Fault, Frame, Region, Release, Tick, initial, step
from monitor.policy.channel import Channel, Train, supervisor_rules
from spec.reference.supervisor import Settings, Supervisor

pytestmark = pytest.mark.requirement(*(f"SUP-{number}" for number in range(1, 12)))


def mostly(usual, *rare):
    return st.sampled_from([usual] * (4 * len(rare)) + list(rare))


def micro(number):
    return Fraction(number, 1_000_000)


# Few places, so that signs often meet, and sometimes only just.
PLACES = [Box(x, 0, x + side, side) for x, side in [(0, 20), (10, 20), (20, 20), (0, 30), (60, 20)]]
SIGNS = st.lists(st.builds(Sighting, st.sampled_from(PLACES), st.sampled_from(Aspect)), max_size=3)
WAITS = mostly(40_000, 0, 300_000, 499_999, 500_000)


class Both(RuleBasedStateMachine):
    @initialize(
        held=mostly(False, True),
        n=st.integers(1, 3),
        m=st.integers(1, 3),
        required=st.sampled_from([{"signs"}, {"track"}, {"signs", "track"}]),
        figures=st.tuples(*[st.integers(3000, 15_000)] * 3),
        top=st.integers(5, 80),
    )
    def start(self, held, n, m, required, figures, top):
        braking, reaction, overhang = (Fraction(figure, 10_000) for figure in figures)
        channel = Channel(
            frames_to_proceed=n,
            frames_to_hold=m,
            require_signs="signs" in required,
            require_track="track" in required,
        )
        train = Train(
            braking_m_s2=float(braking),
            reaction_s=float(reaction),
            overhang_m=float(overhang),
            top_speed_kmh=top,
        )
        self.rules, self.state, self.now = supervisor_rules(channel, train, True), initial(held), 0
        times = Fraction("0.5"), Fraction("0.25"), Fraction("0.5")
        self.reference = Supervisor(
            Settings(*times, n, m, required, braking, reaction, overhang, top, 10), held
        )

    def compare(self, event):
        self.state, told = step(self.state, event, self.now, self.rules)
        assert (*told[:3], micro(told.expires_us)) == self.reference.directive()

    def wait(self, wait):
        self.now += wait
        self.reference.tick(micro(self.now))

    @rule(
        wait=WAITS,
        lag=mostly(1000, 250_000, 250_001),
        fault=mostly(None, "frozen"),
        signs=st.one_of(mostly([], None), SIGNS),
        track=mostly(True, False, None),
        reach=st.one_of(st.just(90_000), st.integers(0, 60_000)),
        repeats=st.integers(1, 4),
    )
    def frames(self, wait, lag, fault, signs, track, reach, repeats):
        plain = signs and [(tuple(map(micro, box)), aspect.name.lower()) for box, aspect in signs]
        kinds = signs is not None, track is not None, track is False
        for _ in range(repeats):
            self.wait(wait)
            time = self.now - lag
            self.reference.frame(fault, micro(time), plain, track, Fraction(reach, 1000))
            self.compare(Frame(Cause(fault or "clear"), time, *kinds, reach, tuple(signs or ())))

    @rule(aspects=st.lists(st.sampled_from(Aspect), max_size=3), place=st.sampled_from(PLACES))
    def one_signal(self, aspects, place):
        for aspect in aspects:
            self.frames(40_000, 0, None, [Sighting(place, aspect)], True, 90_000, 2)

    @rule(wait=WAITS, is_fault=mostly(False, True))
    def tick_or_fault(self, wait, is_fault):
        self.wait(wait)
        if is_fault:
            self.reference.fault("corruption")
        self.compare(Fault(Cause.CORRUPTION) if is_fault else Tick())

    @rule(duration=st.sampled_from([80_000, 200_000, 2_000_000]))
    def release(self, duration):
        self.reference.release(micro(duration))
        self.compare(Release(duration))

    @rule(box=mostly(Box(0, 0, 1_000_000, 1_000_000), Box(40, 0, 99, 99), Box(41, 0, 99, 99)))
    def region(self, box):
        self.reference.region = tuple(map(micro, box))
        self.compare(Region(box))


TestAgainstReference = Both.TestCase
TestAgainstReference.settings = settings(stateful_step_count=30)
