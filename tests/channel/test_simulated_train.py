"""The simulated train against the definition of obeying, by formula and in small steps."""

from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controller.demo.train import KMH, Driver, Train
from monitor.decide.causes import Cause
from monitor.decide.directive import Action, Directive

pytestmark = pytest.mark.requirement("SUP-0")
SECOND, BRAKING, REACTION = 1_000_000, 0.8, 1.0


def ceiling(kmh, issued_s, expires_s):
    return Directive(Action.SLOW, Cause.CLEAR, kmh, issued_s * SECOND, expires_s * SECOND)


@pytest.mark.parametrize(
    "directives",
    [[ceiling(18, 0, 2)], [ceiling(18, 0, 9), ceiling(0, 2, 3)]],
    ids=["expiry", "stop"],
)
def test_it_keeps_its_speed_for_the_reaction_time_and_then_brakes(directives):
    train = Train(BRAKING, REACTION, 0)
    for directive in directives:
        train.obey(directive)
    train.advance(60 * SECOND)
    assert (train.position, train.speed) == (pytest.approx(5 * 3 + 5**2 / (2 * BRAKING)), 0)


def test_it_knows_how_far_it_came_before_it_backed():
    train = Train(BRAKING, REACTION, 0)
    train.obey(ceiling(18, 0, 60))
    train.advance(SECOND)
    train.driver = Driver(speed=-1, braking=2)
    train.advance(10 * SECOND)
    assert (train.farthest, train.position) == pytest.approx((5 + 6.25, 5 + 6 - 6))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.sampled_from([0, 5, 20, 40]), st.integers(1, 3)), min_size=1, max_size=5),
    st.sampled_from([2.0, inf]),
    st.sampled_from([0.5, 4.0, inf]),
)
def test_its_run_is_that_of_small_steps(ceilings, wanted, acceleration):
    train, apart_s, step_s = Train(BRAKING, REACTION, 0), 2, 0.005
    train.driver = Driver(wanted, acceleration)
    spans = []
    for number, (kmh, lasts_s) in enumerate(ceilings):
        issued_s = number * apart_s
        train.obey(ceiling(kmh, issued_s, issued_s + lasts_s))
        replaced_s = apart_s if number + 1 < len(ceilings) else inf
        spans.append((kmh * KMH, issued_s, issued_s + min(lasts_s, replaced_s) + REACTION))
    train.advance(30 * SECOND)
    speed = position = 0
    for tick in range(round(30 / step_s)):
        now = (tick + 0.5) * step_s
        limits = [top - BRAKING * max(now - end, 0) for top, start, end in spans if start <= now]
        speed = min(speed + acceleration * step_s, wanted, max(0, *limits))
        position += speed * step_s
    assert train.position == pytest.approx(position, abs=0.1)
