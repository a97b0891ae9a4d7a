from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.decide.ceiling import ceiling_kmh, speed_mm_s, stopping_mm
from monitor.decide.supervisor import Rules
from monitor.policy.channel import Channel, Train, supervisor_rules

pytestmark = pytest.mark.requirement("SUP-7")
TRAIN = {"braking_m_s2": 0.8009, "reaction_s": 1.0001, "top_speed_kmh": 14, "overhang_m": 2.0001}


@pytest.mark.parametrize(("kmh", "mm_s"), [(0, 0), (5, 1389), (36, 10_000), (400, 111_112)])
def test_speed_is_rounded_up(kmh, mm_s):
    assert speed_mm_s(kmh) == mm_s


def test_stopping_distance():
    assert stopping_mm(36, 500, 2000) == 20_000 + 100_000
    assert stopping_mm(5, 700, 1) == 2 + 1379
    assert type(stopping_mm(5, 700, 1)) is int


@given(st.integers(1, 400), st.integers(10, 10_000), st.integers(0, 60_000))
def test_stopping_distance_is_never_short(kmh, braking, reaction_ms):
    speed = Fraction(kmh * 10_000, 36)
    exact = speed * reaction_ms / 1000 + speed**2 / (2 * braking)
    assert exact <= stopping_mm(kmh, braking, reaction_ms) <= exact * Fraction(1008, 1000) + 2


def test_each_step_begins_exactly_where_its_need_fits():
    needs = Train(braking_m_s2=1, reaction_s=1, top_speed_kmh=400).needs_mm()
    assert len(needs) == 80
    for steps, need in enumerate(needs, 1):
        assert ceiling_kmh(need * 1_000_000, needs) == 5 * steps
        assert ceiling_kmh(need * 1_000_000 - 1, needs) == 5 * steps - 5


def test_the_policy_is_rounded_to_the_safe_side():
    assert Train(**TRAIN).needs_mm() == tuple(stopping_mm(v, 800, 1001) + 2001 for v in (5, 10))
    whole = Train(braking_m_s2=1, reaction_s=60, top_speed_kmh=5, overhang_m=1000)
    assert whole.needs_mm() == (stopping_mm(5, 1000, 60_000) + 1_000_000,)


@pytest.mark.parametrize("key", ["braking_m_s2", "reaction_s", "top_speed_kmh"])
def test_the_trains_figures_have_no_defaults(key):
    assert Train(**{k: v for k, v in TRAIN.items() if k != key}).needs_mm() == ()


@pytest.mark.requirement("SUP-12")
def test_rules():
    train = Train(**TRAIN)
    channel = Channel(watchdog_ms=400, frames_to_hold=5, require_track=False)
    rules = Rules(400_000, 250_000, 500_000, 3, 5, True, False, 3889, 10, train.needs_mm())
    assert supervisor_rules(channel, train, True) == rules
    assert supervisor_rules(channel, train, False) == rules._replace(needs_mm=())
    sealed = supervisor_rules(Channel(camera_key_file="/key"), Train(), True)
    assert (sealed.max_lag_us, sealed.lead_us, sealed.top_speed_mm_s) == (500_000, 20_000, 0)


@pytest.mark.requirement("POL-1")
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"require_signs": False, "require_track": False}, "^require_signs and .* false$"),
        ({"heartbeat_ms": 500}, "^it must hold that heartbeat_ms < watchdog_ms <= idle_ms$"),
        ({"idle_ms": 499}, "idle_ms"),
    ],
)
def test_contradictory_channels_are_refused(keys, message):
    Channel(heartbeat_ms=499, idle_ms=500, require_signs=False)
    with pytest.raises(ValueError, match=message):
        Channel(**keys)
