import pytest

from monitor.decide.holds import (
    Aspect,
    Box,
    Holds,
    Sighting,
    Watch,
    follow,
    interrupt,
    is_held,
    observe,
    overlap,
    release,
    same_place,
    strictest_at,
)

pytestmark = pytest.mark.requirement("SUP-8")
PERMISSIVE, REJECTED, STOP = Aspect
HERE, NEAR = Box(100, 300, 120, 320), Box(105, 300, 125, 320)
THERE = Box(130, 300, 150, 320)
HOLD = Watch(HERE, held=True, was_stop=True)


def after(holds, *signs):
    return observe(holds, tuple(Sighting(*sign) for sign in signs), 3, 2)


@pytest.mark.parametrize(
    ("span", "same"),
    [
        ((110, 130), True),
        ((111, 131), False),
        ((90, 110), True),
        ((89, 109), False),
        ((95, 125), True),
        ((95, 126), False),
        ((103, 117), True),
        ((103, 116), False),
        ((110, 126), True),
        ((111, 126), False),
        ((94, 110), True),
        ((94, 109), False),
    ],
)
def test_same_place(span, same):
    a, b = Box(100, 300, 120, 320), Box(span[0], 300, span[1], 320)
    for one, other in ((a, b), (b, a)):
        assert same_place(one, other) == same
        assert same_place(*(Box(x.top, x.left, x.bottom, x.right) for x in (one, other))) == same


@pytest.mark.requirement("SUP-11")
@pytest.mark.parametrize(("shift", "shared"), [(20, True), (21, False), (-20, True), (-21, False)])
def test_overlap(shift, shared):
    assert overlap(HERE, Box(100 + shift, 300, 120 + shift, 320)) == shared
    assert overlap(HERE, Box(100, 300 + shift, 120, 320 + shift)) == shared


@pytest.mark.parametrize(
    ("watch", "aspect", "followed"),
    [
        (Watch(HERE, False, False, 1, 1), STOP, Watch(NEAR, True, True, 0, 0)),
        (Watch(HERE, False, False, 1, 1), REJECTED, Watch(NEAR, False, False, 2, 0)),
        (Watch(HERE, False, False, 2, 0), REJECTED, Watch(NEAR, True, False, 3, 0)),
        (Watch(HERE, True, True, 0, 1), REJECTED, Watch(HERE, True, True, 1, 0)),
        (Watch(HERE, True, True, 5, 0), REJECTED, Watch(HERE, True, True, 6, 0)),
        (Watch(HERE, True, True, 2, 1), PERMISSIVE, Watch(NEAR, True, True, 0, 2)),
        (Watch(HERE, True, False, 2, 0), PERMISSIVE, Watch(NEAR, True, False, 0, 1)),
    ],
)
def test_follow(watch, aspect, followed):
    assert follow(watch, Sighting(NEAR, aspect), 3) == followed


def test_the_first_of_the_strictest_signs_at_a_place_counts():
    signs = [(THERE, STOP), (HERE, PERMISSIVE), (NEAR, REJECTED), (HERE, REJECTED)]
    assert strictest_at(HERE, tuple(Sighting(*sign) for sign in signs)) == (NEAR, REJECTED)
    assert strictest_at(HERE, (Sighting(THERE, STOP),)) is None


@pytest.mark.requirement("SUP-5")
def test_which_signs_object_and_begin_a_watch():
    assert after(Holds(), (HERE, PERMISSIVE)) == (Holds(), False)
    assert after(Holds(), (HERE, STOP)) == (Holds(watches=(HOLD,)), True)
    assert after(Holds(), (HERE, REJECTED)) == (Holds(watches=(Watch(HERE, rejected=1),)), True)


def test_a_watch_that_is_no_hold_ends_unless_its_sign_objects_again():
    holds = Holds(watches=(Watch(HERE, rejected=2),))
    assert after(holds)[0] == after(holds, (HERE, PERMISSIVE))[0] == Holds()
    assert after(holds, (NEAR, REJECTED))[0].watches == (Watch(NEAR, True, False, 3),)


@pytest.mark.requirement("SUP-9")
def test_a_hold_ends_after_n_permissive_frames_at_its_place():
    once, _ = after(Holds(watches=(HOLD,)), (HERE, PERMISSIVE))
    assert once == Holds(watches=(HOLD._replace(permissive=1),))
    assert after(once, (HERE, PERMISSIVE)) == (Holds(), False)
    assert after(once, (THERE, PERMISSIVE)) == (Holds(lost=True), False)
    assert after(Holds(lost=True), (HERE, PERMISSIVE))[0].lost
    assert after(Holds(True, (Watch(HERE),)))[0].lost


@pytest.mark.requirement("SUP-9")
def test_a_gap_loses_holds_and_forgets_other_watches():
    rest = {"excused": (THERE,), "region": NEAR}
    assert interrupt(Holds(watches=(HOLD, Watch(THERE)), **rest)) == Holds(True, **rest)
    assert interrupt(Holds(watches=(Watch(THERE),))) == Holds()
    assert is_held(Holds(True, (Watch(THERE),)))


@pytest.mark.requirement("SUP-11")
def test_a_region_begins_no_hold_outside_it_but_ends_none():
    assert after(Holds(region=THERE), (HERE, STOP)) == (Holds(region=THERE), False)
    held = Holds(watches=(HOLD,), region=THERE)
    assert after(held, (HERE, STOP)) == (held, False)


@pytest.mark.requirement("SUP-10")
def test_excused_places_move_with_their_signs_and_excuse_no_other():
    released = release(Holds(True, (HOLD,), region=Box(0, 0, 500, 500)))
    assert released == Holds(excused=(HERE,), region=Box(0, 0, 500, 500))
    assert after(released) == (released, False)
    assert after(released, (NEAR, STOP)) == (released._replace(excused=(NEAR,)), False)
    assert is_held(after(released, (THERE, STOP))[0])


@pytest.mark.requirement("SUP-10")
def test_the_state_is_bounded():
    places = [Box(30 * k, 0, 30 * k + 20, 20) for k in range(65)]
    assert not after(Holds(), *[(box, REJECTED) for box in places[:64]])[0].lost
    crowded, _ = after(Holds(), *[(box, REJECTED) for box in places])
    assert crowded.lost
    assert [watch.box for watch in crowded.watches] == places[:64]
    assert release(Holds(True, (HOLD,), tuple(places))).excused == (*places[2:], HERE)
