"""An operator's releases, and permits to run on sight, on drawn pictures."""

import pytest

from monitor import ChannelError
from tests.channel.helpers import CONFIRMING, COVERED, PROCEED, SCENE, SH0, SH1, brief

pytestmark = pytest.mark.requirement("SUP-10")
RELEASED, HELD, ON_SIGHT = "slow released", "slow hold", "slow on_sight"
LEFT = SH0._replace(aside_m=-3)
# The monitor rejects three maps that are the same.
REJECTED_MAPS = [SCENE.maps[0]] * 3


def release(ride, seconds, hold=None):
    return brief(ride.service.release("dispatcher", "written order 12", seconds, hold=hold))


def permit(ride, seconds):
    return brief(ride.service.on_sight("driver", "to couple", seconds))


def without_track(ride, frames=1, signs=()):
    return [
        ride.submit(ride.certify(ride.picture(signs), signs, REJECTED_MAPS)) for _ in range(frames)
    ]


@pytest.mark.parametrize("sign", [SH0, COVERED], ids=["clean", "covered"])
def test_a_released_train_passes_its_signal_slowly(ride, sign):
    ride.go().halt(lambda: ride.run(1, [sign]))
    assert release(ride, 8) == CONFIRMING
    told = ride.run(39, [sign])
    assert told == [CONFIRMING] * 4 + [RELEASED] * 35
    assert (ride.directive.ceiling_kmh, ride.at_m > sign.along_m) == (10, True)
    assert ride.run() == [PROCEED]


@pytest.mark.requirement("SRV-5")
def test_a_release_without_an_id_needs_one_hold_that_is_two_seconds_old(ride):
    ride.run(1, [SH0])
    ride.clock.advance(1999.999)
    with pytest.raises(ChannelError, match=r"holds \[1\] .* must be one, 2 s old$"):
        release(ride, 1)
    ride.clock.advance(0.001)
    release(ride, 1)
    assert ride.holds() == []
    ride.run(20, [SH0, LEFT])
    with pytest.raises(ChannelError, match=r"holds \[2, 3\] and name one"):
        release(ride, 1)
    release(ride, 1, hold=3)
    assert ride.holds() == [2]
    with pytest.raises(
        ChannelError, match=r"^hold 3 has ended or changed; look at the holds \[2\]"
    ):
        release(ride, 1, hold=3)


def test_a_later_release_does_not_renew_an_earlier_excuse(ride):
    ride.set_off().run(1, [SH0])
    release(ride, 1, hold=1)
    ride.run(1, [SH0, LEFT])
    release(ride, 60, hold=2)
    assert ride.run(4, [SH0, LEFT]) == [RELEASED] * 3 + [HELD]
    assert ride.holds() == [3]


def test_a_short_release_keeps_the_slow_limit_of_a_long_one(ride):
    ride.set_off().run(1, [SH0, LEFT])
    release(ride, 4, hold=1)
    release(ride, 1, hold=2)
    assert set(ride.run(19)) == {RELEASED}
    assert ride.directive.ceiling_kmh == 10
    assert ride.run() == [PROCEED]


@pytest.mark.requirement("SRV-5")
def test_a_release_does_not_free_an_sh0_that_appeared_a_frame_before_it(ride):
    ride.run(15, [], [LEFT])
    (looked_at,) = ride.holds()
    ride.run(1, [SH0], [LEFT, SH0])
    with pytest.raises(ChannelError, match="name one"):
        release(ride, 60)
    assert release(ride, 60, hold=looked_at) == HELD
    assert ride.go().halt(lambda: ride.run(1, [SH0])) == "stop hold"
    assert (ride.holds("began_by"), ride.at_m < SH0.along_m - 10) == (["found"], True)


@pytest.mark.requirement("SUP-8", "SRV-5")
def test_a_release_on_its_way_misses_a_hold_whose_signal_has_turned_to_sh0(ride):
    ride.run(15, [COVERED], [SH1])
    assert ride.holds() == [1]
    ride.run(1, [SH0])
    for hold in None, 1:
        with pytest.raises(ChannelError, match=r"holds \[2\]"):
            release(ride, 60, hold)


@pytest.mark.parametrize(("first", "clear_frames"), [(COVERED, 0), (COVERED, 3), (SH0, 3)])
def test_a_release_does_not_excuse_an_sh0_that_its_signal_turns_to(ride, first, clear_frames):
    ride.set_off().run(3, [first], [SH1])
    assert release(ride, 60, hold=1) == RELEASED
    ride.run(clear_frames, [SH1])
    assert (ride.run(1, [SH0]), ride.holds()) == ([HELD], [2])


@pytest.mark.requirement("SUP-15")
def test_rejected_boxes_cannot_walk_an_excuse_to_a_second_sh0(ride):
    ride.set_off().run(1, [SH0])
    release(ride, 60, hold=1)
    for tenths in range(32, 56, 2):
        ride.run(1, [], [SH0._replace(aside_m=tenths / 10)])
    ride.run(1, [SH0._replace(aside_m=5.5)])
    assert "found" in ride.holds("began_by")


def test_a_release_does_not_excuse_the_next_signal_on_the_same_side(ride):
    signals = [SH0._replace(along_m=18), SH0._replace(along_m=36, height_m=4)]
    ride.run(1, signals[:1])
    release(ride, 60, hold=1)
    assert ride.go().halt(lambda: ride.run(1, signals)) == "stop hold"
    assert (ride.holds(), 18 < ride.at_m < 36 - 3) == ([2], True)


@pytest.mark.requirement("SUP-16", "SUP-1")
def test_on_sight_a_train_creeps_without_a_track_until_the_permit_ends(ride):
    assert set(without_track(ride.go(), 3)) == {"stop track_rejected"}
    permit(ride, 4)
    assert without_track(ride, 19) == [CONFIRMING] * 7 + [ON_SIGHT] * 12
    assert (ride.directive.ceiling_kmh, ride.kmh) == (5, pytest.approx(5))
    assert (ride.service.status()["room_m"], ride.service.status()["limit"]) == (None, None)
    assert without_track(ride) == ["stop track_rejected"]


@pytest.mark.requirement("SUP-16")
def test_a_permit_slows_a_clear_line_too_and_a_new_one_replaces_it(ride):
    assert permit(ride.set_off(), 600) == ON_SIGHT
    assert ride.service.directive().ceiling_kmh == 5
    permit(ride, 1)
    assert ride.run(5) == [ON_SIGHT] * 4 + [PROCEED]


@pytest.mark.requirement("SUP-16")
@pytest.mark.parametrize("sign", [SH0, COVERED], ids=["clean", "covered"])
def test_on_sight_a_train_still_halts_at_a_hold(ride, sign):
    permit(ride, 600)
    signal = sign._replace(along_m=18)
    assert ride.go().halt(lambda: without_track(ride, 1, [signal])) == "stop hold"
    assert ride.at_m < signal.along_m - 3


@pytest.mark.requirement("SUP-16")
def test_on_sight_a_fault_and_silence_still_stop(ride):
    permit(ride, 600)
    assert without_track(ride, 8)[-1] == ON_SIGHT
    assert ride.submit(b"") == "stop malformed"
    assert without_track(ride, 8) == [CONFIRMING] * 7 + [ON_SIGHT]
    ride.clock.advance(500)
    assert brief(ride.service.directive()) == "stop silence"
    assert permit(ride, 600) == "stop silence"
