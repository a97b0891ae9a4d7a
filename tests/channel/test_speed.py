"""Speed reports, on drawn pictures."""

import itertools

import pytest

from monitor import ChannelError
from tests.channel.helpers import PROCEED, SH0

pytestmark = pytest.mark.requirement("SUP-13", "SUP-14")
FAR = SH0._replace(along_m=39)


def run_counted_m(ride, reports):
    """How much nearer a hold comes, whose signal is not seen again, with a report each frame."""
    (before_m,), ride.reports = ride.holds("distance_m"), False
    for kmh in reports:
        data = ride.certificate()
        if kmh is not None:
            ride.service.report_speed(kmh)
        ride.submit(data)
    return before_m - ride.holds("distance_m")[0]


@pytest.fixture
def held(ride):
    """Stands 39 m before an Sh0, with a ceiling of 15 km/h."""
    ride.run(8, [FAR])
    assert ride.directive.ceiling_kmh == 15
    return ride


@pytest.mark.parametrize(
    ("reports", "metres"),
    [
        ([0] * 5, 0),
        ([3.6] * 5, 1),
        ([0] + [-3.6] * 5, -0.8),
        ([None] * 5, 15 / 3.6),
        ([40.1] * 5, None),
        ([-40.1] * 5, 15 / 3.6),
    ],
    ids=["standing", "creeping", "backing", "no reports", "too fast", "too fast backwards"],
)
def test_a_place_comes_nearer_by_the_most_that_the_train_can_have_run(held, reports, metres):
    counted_m = run_counted_m(held, reports)
    assert counted_m >= 15 / 3.6 if metres is None else counted_m == pytest.approx(metres, abs=0.11)


def test_a_report_goes_stale_after_the_watchdogs_time(held):
    assert run_counted_m(held, [None, 0]) == 0
    assert run_counted_m(held, [None, None, 0]) == pytest.approx(0.6 * 15 / 3.6, abs=0.11)


def test_a_sensor_that_sticks_at_0_does_not_let_the_train_pass_its_signal(ride):
    ride.go().run(19, [FAR])
    assert ride.kmh == pytest.approx(15)
    ride.reports = False

    def frame():
        data = ride.certificate()
        ride.service.report_speed(0)
        ride.submit(data)

    for _ in range(80):
        frame()
    assert (ride.kmh, ride.at_m < FAR.along_m - 3) == (0, True)


@pytest.mark.parametrize("kmh", [None, 41, -41, 1e6, -1e6])
def test_an_impossible_report_never_raises_a_ceiling(held, kmh):
    """Without reports, the ceiling falls below 15 km/h in the eighth frame."""
    run_counted_m(held, [kmh] * 8)
    assert held.directive.ceiling_kmh < 15


@pytest.mark.parametrize("kmh", [float("nan"), float("inf"), -float("inf"), 1e6 + 1, -1e6 - 1])
def test_what_is_no_speed_is_refused_and_changes_nothing(held, kmh):
    before = held.service.status()
    with pytest.raises(ChannelError, match=r" is no speed in km/h$"):
        held.service.report_speed(kmh)
    assert held.service.status() == before


def test_a_standing_train_that_reports_keeps_its_ceiling_on_one_view(ride):
    assert set(ride.set_off().run(40)) == {PROCEED}


@pytest.mark.requirement("SUP-6")
def test_a_train_that_backs_and_comes_again_is_not_stopped_by_views_that_it_knows(ride):
    told = ride.go(10).run(30) + ride.go(-10).run(40) + ride.go(10).run(50)
    assert ride.at_m > 15
    assert {each.split()[0] for each in told[7:]} <= {"proceed", "slow"}
    assert ride.directive.ceiling_kmh >= 15


@pytest.mark.requirement("SUP-6", "SUP-16")
def test_without_reports_a_train_that_does_not_move_off_needs_a_permit_to_get_a_new_view(ride):
    ride.reports = False
    assert ride.set_off().run(60)[-1] == "stop frozen"
    ride.service.on_sight("driver", "moving off late", 3)
    assert ride.go().run(16)[-1] == PROCEED


@pytest.mark.requirement("SUP-6", "SEA-4")
def test_a_picture_that_froze_before_backing_does_not_lead_forward_over_all_of_that_run(ride):
    frozen, shots = ride.set_off().picture(), itertools.count()

    def frame():
        ride.picture()
        frozen[0, :2] = divmod(next(shots), 256)
        ride.submit(ride.certify(frozen))

    ride.go(-20)
    while ride.at_m > -80:
        frame()
    assert ride.go().halt(frame) == "stop frozen"
    assert ride.at_m < -30
