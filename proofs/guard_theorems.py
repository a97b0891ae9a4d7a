"""The lemmas on holds that property 1 of SUP-0 rests on: the signal gets a hold, and keeps it.

They hold for any answer to which sign is at which place, if signals can be told apart: an accepted
sign at the place of the signal's hold is that signal, and the signal is at no other Sh0's place.
"""

from monitor.decide.holds import Hold, Look, Origin, is_standing
from monitor.decide.places import WHOLE_PICTURE, Box
from monitor.decide.room import nearest
from monitor.decide.rules import NM_PER_MM, Rules
from monitor.decide.watch import (
    MAX_HOLDS,
    Watch,
    bounded,
    expire,
    interrupt,
    releasable,
    release,
)
from proofs.faults import HOLDS, ROOM, WATCH
from proofs.inputs import (
    LOOK,
    NOW_US,
    RULES,
    STOP,
    WORLD,
    AnyGeometry,
    AnyHold,
    AnySign,
    AnyState,
    valid,
)
from proofs.theorem import Fault, Kind, assume, implies, theorem
from proofs.world import World, guards, is_guarded, is_valid_watch

OWN, OTHER = 0, 1
ANOTHER = AnyHold(number=2)
DOUBT = AnyHold(number=0, aspect=1, held=False, fades_us=2 * NOW_US)


def is_true_distance(sign: AnySign, look: Look, world: World) -> bool:
    viewed_nm = look.marks.view_nm + world.zero_nm
    return viewed_nm + sign.spot.distance_mm * NM_PER_MM <= world.signal_nm


def has_not_cleared(sign: AnySign, near: bool, look: Look, world: World) -> bool:
    """At the signal's place, a sign that is not rejected is the signal, and it shows Sh0."""
    is_signal = sign.is_stop() & is_true_distance(sign, look, world)
    return implies(near, sign.is_rejected() | is_signal)


def keeps_guard(after: Watch, world: World, rules: Rules) -> bool:
    return is_guarded(after.holds, world) & is_valid_watch(after, rules)


def has_new_guard(after: Watch, world: World, rules: Rules) -> bool:
    guarded = [guards(hold, world._replace(hold_id=hold.number)) for hold in after.holds]
    return any(guarded) & is_valid_watch(after, rules)


def signals_hold(own: AnyHold, world: World) -> Hold:
    hold = own._replace(released=False, held=True, aspect=STOP).hold(OWN)
    assume(guards(hold, world))
    return hold


@theorem(
    "SUP-0",
    "SUP-8",
    kind=Kind.SAFETY,
    bounds="One other hold, doubt or excuse, and the signal alone in a frame, believed or not.",
    witness=(RULES, WORLD, DOUBT, AnySign(), WHOLE_PICTURE, LOOK, AnyGeometry(), 0),
    faults={
        "an Sh0 makes no hold": Fault(HOLDS, "look)._replace(held=True)", "look)"),
        "an Sh0 keeps the place of a rejected box": Fault(
            HOLDS, "hold = hold._replace(place_nm=None)", "pass"
        ),
        "the place counts from a repeated view": Fault(
            HOLDS, "look.marks.view_nm + seen", "look.marks.picture_nm + seen"
        ),
        "a release of rejected claims covers an Sh0": Fault(HOLDS, ", released_until_us=None", ""),
    },
)
def a_found_signal_gets_a_hold_before_it(
    rules: Rules,
    world: World,
    other: AnyHold,
    sign: AnySign,
    region: Box,
    look: Look,
    geometry: AnyGeometry,
    last_number: int,
) -> bool:
    """Also where the controller has put a doubt, or a hold of rejected claims, at its place."""
    rules, sign = valid(rules), sign._replace(aspect=STOP, governs=True)
    before = Watch((other.hold(OTHER),), last_number, region)
    assume(sign.is_in(region) & is_true_distance(sign, look, world))
    assume(is_valid_watch(before, rules) & (other.aspect <= STOP))
    assume(implies(geometry.is_near(OTHER, 0), other.aspect < STOP))
    after = geometry.observe(before, (sign.sighting(),), look, rules)
    return has_new_guard(after, world, rules)


@theorem(
    "SUP-0",
    "SUP-8",
    kind=Kind.SAFETY,
    bounds="No hold before. The signal after any one other sign, in a frame believed or not.",
    witness=(RULES, WORLD, AnySign(aspect=1), AnySign(), LOOK, AnyGeometry()),
    faults={
        "only the first Sh0 holds": Fault(WATCH, "for seen in unowned:", "for seen in unowned[:1]:")
    },
)
def no_other_sign_keeps_the_signal_from_its_hold(
    rules: Rules, world: World, other: AnySign, sign: AnySign, look: Look, geometry: AnyGeometry
) -> bool:
    """Not even one that is claimed at its very place."""
    rules, sign = valid(rules), sign._replace(aspect=STOP, governs=True, box=WHOLE_PICTURE)
    assume(is_true_distance(sign, look, world))
    after = geometry.observe(Watch(), (other.sighting(0), sign.sighting(1)), look, rules)
    return has_new_guard(after, world, rules)


@theorem(
    "SUP-0",
    "SUP-9",
    "SUP-15",
    kind=Kind.SAFETY,
    bounds="The signal's hold alone. Any one sign or unread claim, in a frame believed or not.",
    witness=(RULES, WORLD, AnyHold(), AnySign(), True, WHOLE_PICTURE, LOOK, AnyGeometry()),
    faults={
        "a rejected box moves a hold away": Fault(HOLDS, "min(renewed, hold.place_nm)", "renewed"),
        "a rejected box gives a hold its place": Fault(
            HOLDS, "None if seen.aspect < hold.aspect else ", ""
        ),
        "an Sh1 elsewhere ends a hold": Fault(HOLDS, "& in_view &", "&"),
        "a missed signal is forgotten": Fault(
            WATCH, "if clears else hold)", "if clears else hold._replace(held=False))"
        ),
    },
)
def no_sign_takes_the_signals_hold_away(
    rules: Rules,
    world: World,
    own: AnyHold,
    sign: AnySign,
    read: bool,
    region: Box,
    look: Look,
    geometry: AnyGeometry,
) -> bool:
    """While the signal shows Sh0, no sign ends its hold or moves that beyond it."""
    rules = valid(rules)
    before = Watch((signals_hold(own, world),), own.number, region)
    assume(is_valid_watch(before, rules) & (read | sign.is_rejected()))
    assume(has_not_cleared(sign, geometry.is_near(OWN, 0), look, world))
    seen = sign.sighting() if read else sign.sighting()._replace(spot=None)
    return keeps_guard(geometry.observe(before, (seen,), look, rules), world, rules)


@theorem(
    "SUP-0",
    "SUP-9",
    "SUP-15",
    kind=Kind.SAFETY,
    bounds="The signal's hold alone, with a place. A believed frame with any sign and an Sh0, "
    "both in the region.",
    witness=(RULES, WORLD, AnyHold(), AnySign(aspect=1), AnySign(), LOOK, AnyGeometry()),
    faults={
        "a hold takes any Sh0 for its signal": Fault(
            WATCH, "for seen in stops if is_at(hold, seen, marks)]", "for seen in stops]"
        )
    },
)
def no_two_signs_take_the_signals_hold_away(
    rules: Rules,
    world: World,
    own: AnyHold,
    sign: AnySign,
    stop: AnySign,
    look: Look,
    geometry: AnyGeometry,
) -> bool:
    """Either may be the signal, or both may stand elsewhere."""
    rules, sign = valid(rules), sign._replace(box=WHOLE_PICTURE)
    stop, look = (
        stop._replace(aspect=STOP, governs=True, box=WHOLE_PICTURE),
        look._replace(believed=True),
    )
    own = own._replace(has_spot=True, has_place=True)
    before = Watch((signals_hold(own, world),), own.number)
    assume(is_valid_watch(before, rules))
    assume(has_not_cleared(sign, geometry.is_near(OWN, 0), look, world))
    assume(has_not_cleared(stop, geometry.is_near(OWN, 1), look, world))
    after = geometry.observe(before, (sign.sighting(0), stop.sighting(1)), look, rules)
    return keeps_guard(after, world, rules)


@theorem(
    "SUP-0",
    "SUP-9",
    kind=Kind.SAFETY,
    bounds="The signal's hold after one other hold or doubt, both with a place. Any one sign.",
    witness=(RULES, WORLD, AnyHold(), ANOTHER, AnySign(), LOOK, AnyGeometry()),
    faults={
        "one hold's end is that of all": Fault(
            WATCH, "if hold.clear_frames <", "if holds[0].clear_frames <"
        )
    },
)
def no_sign_at_another_hold_takes_the_signals_hold_away(
    rules: Rules,
    world: World,
    own: AnyHold,
    other: AnyHold,
    sign: AnySign,
    look: Look,
    geometry: AnyGeometry,
) -> bool:
    """Whether that sign clears the other hold, renews it, or makes a hold of a doubt."""
    rules = valid(rules)
    own = own._replace(has_spot=True, has_place=True)
    other = other._replace(has_spot=True, has_place=True, released=False)
    before = Watch((other.hold(OTHER), signals_hold(own, world)), own.number)
    assume(is_valid_watch(before, rules))
    assume(has_not_cleared(sign, geometry.is_near(OWN, 0), look, world))
    after = geometry.observe(before, (sign.sighting(),), look, rules)
    return keeps_guard(after, world, rules)


@theorem(
    "SUP-0",
    "SUP-4",
    "SUP-10",
    kind=Kind.SAFETY,
    bounds="The signal's hold, with a place, and any one other hold, doubt or excuse.",
    witness=(RULES, WORLD, AnyHold(), ANOTHER, 2, NOW_US, 2 * NOW_US),
    faults={
        "a release ends every hold": Fault(WATCH, "(*others, *excuse)", "tuple(excuse)"),
        "a hold leaks away": Fault(HOLDS, "not hold.held and now_us", "now_us"),
    },
)
def no_time_gap_or_other_release_takes_the_signals_hold_away(
    rules: Rules, world: World, own: AnyHold, other: AnyHold, number: int, now_us: int, end_us: int
) -> bool:
    """The signal's hold outlasts the end of another, whatever brings that about."""
    rules, own = valid(rules), own._replace(has_spot=True, has_place=True)
    before = Watch((other.hold(OTHER), signals_hold(own, world)), own.number)
    assume(is_valid_watch(before, rules) & (number != world.hold_id))
    named = releasable(before, number, now_us)
    released = before if named is None else release(before, named, end_us)
    afters = expire(before, now_us), interrupt(before), released
    return all(keeps_guard(after, world, rules) for after in afters)


@theorem(
    "SUP-0",
    "SUP-5",
    "SUP-7",
    kind=Kind.SAFETY,
    bounds="Any two holds, doubts or excuses, of which the second has a spot, on sight.",
    witness=(RULES, AnyState(), AnyHold(), DOUBT),
    faults={
        "a doubt does not restrict": Fault(
            ROOM, "if hold.released_until_us is None]", "if hold.held]"
        ),
        "only the first hold restricts": Fault(
            ROOM, "for hold in holds]", "for hold in holds[:1]]"
        ),
    },
)
def each_hold_and_doubt_ends_the_room(
    rules: Rules, before: AnyState, first: AnyHold, second: AnyHold
) -> bool:
    """A second hold can only shorten the room, and a doubt restricts like a hold."""
    rules, now_us = valid(rules), before.odometer.at_us
    holds = first.hold(), second._replace(has_spot=True).hold()
    room = nearest(before._replace(on_sight_until_us=now_us + 1).state(*holds), now_us, rules)
    front_nm = before.odometer.count_nm + rules.overhang_mm * NM_PER_MM
    return all(
        room is not None and room.nm <= (0 if hold.place_nm is None else hold.place_nm - front_nm)
        for hold in holds
        if hold.released_until_us is None
    )


@theorem(
    "SUP-8",
    kind=Kind.CASES,
    bounds="Up to 34 holds that are alike, with or without the one for those that are too many.",
    witness=(2, True),
    faults={"the surplus is dropped": Fault(WATCH, "or [Hold(Origin.TOO_MANY)]", "or []")},
)
def too_many_holds_become_one_without_a_place(surplus: int, overflowed: bool) -> bool:
    """No hold is dropped unless one stands that leaves no room at all."""
    assume((surplus >= -1) & (surplus <= 2))
    holds = [AnyHold().hold() for _ in range(MAX_HOLDS + surplus)]
    holds += [Hold(Origin.TOO_MANY)] if overflowed else []
    after = bounded(holds)
    stops = [is_standing(hold) and hold.place_nm is None and hold.spot is None for hold in after]
    return len(after) <= MAX_HOLDS + 1 and (any(stops) if surplus > 0 else after is holds)
