"""Following signals, and holding the train at them.

Each watch is followed on its own, so the theorems take one watch, and one or two signs.
"""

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
)
from proofs.theorem import UNBOUNDED, Fault, Kind, assume, implies, theorem

MODULE = "monitor.decide.holds"
HERE, THERE = Box(10, 10, 20, 20), Box(50, 10, 60, 20)
STOP, GO = Sighting(HERE, Aspect.STOP), Sighting(HERE, Aspect.PERMISSIVE)
HOLD = Watch(HERE, held=True, was_stop=True)


@theorem(
    "SUP-8",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(HERE, HERE),
    faults={"one shift is ignored": Fault(MODULE, "(shift <= b_length)", "True")},
)
def same_place_iff_specified(a: Box, b: Box) -> bool:
    """Two boxes are at one place if and only if their middles and sizes are as specified."""
    specified = True
    for one, other in ((a, b), (b, a)):
        for start, end in ((0, 2), (1, 3)):
            twice_the_middle = other[start] + other[end]
            specified &= (2 * one[start] <= twice_the_middle) & (twice_the_middle <= 2 * one[end])
            specified &= 2 * (one[end] - one[start]) <= 3 * (other[end] - other[start])
    return same_place(a, b) == specified


@theorem(
    "SUP-11",
    kind=Kind.FORMULA,
    bounds=UNBOUNDED,
    witness=(HERE, HERE, 15, 15),
    faults={"an edge does not count": Fault(MODULE, "a.top <= b.b", "a.top < b.b")},
)
def boxes_overlap_iff_they_share_a_point(a: Box, b: Box, x: int, y: int) -> bool:
    """A sign governs if and only if it shares a point with the region."""

    def shared(x: int, y: int) -> bool:
        in_a = (a.left <= x) & (x <= a.right) & (a.top <= y) & (y <= a.bottom)
        return in_a & (b.left <= x) & (x <= b.right) & (b.top <= y) & (y <= b.bottom)

    assume((a.left <= a.right) & (a.top <= a.bottom) & (b.left <= b.right) & (b.top <= b.bottom))
    corner = shared(max(a.left, b.left), max(a.top, b.top))
    return implies(shared(x, y), overlap(a, b)) & implies(overlap(a, b), corner)


@theorem(
    "SUP-8",
    kind=Kind.FORMULA,
    bounds="One watch and one sign.",
    witness=(HOLD, STOP, 3),
    faults={
        "a rejected box moves a hold": Fault(
            MODULE, "watch.box if watch.was_stop else seen.box", "seen.box"
        )
    },
)
def watch_follows_as_specified(watch: Watch, seen: Sighting, m: int) -> bool:
    """A watch counts, moves and becomes a hold exactly as specified."""
    after = follow(watch, seen, m)
    stop, rejected = seen.aspect == Aspect.STOP, seen.aspect == Aspect.REJECTED
    permissive = seen.aspect == Aspect.PERMISSIVE
    return (
        (after.held == (watch.held | stop | (rejected & (watch.rejected + 1 >= m))))
        & (after.was_stop == (watch.was_stop | stop))
        & (after.rejected == (watch.rejected + 1) * rejected)
        & (after.permissive == (watch.permissive + 1) * permissive)
        & (after.box is (watch.box if rejected and watch.was_stop else seen.box))
    )


@theorem(
    "SUP-5",
    "SUP-8",
    "SUP-10",
    "SUP-11",
    kind=Kind.FORMULA,
    bounds="One sign, one excused place and no watch.",
    witness=(STOP, HERE, THERE, 3, 3),
    faults={
        "a rejected sign does not object": Fault(
            MODULE, "sighting.aspect != Aspect.PERMISSIVE", "sighting.aspect == Aspect.STOP"
        )
    },
)
def sign_objects_and_holds_iff_specified(
    sign: Sighting, region: Box, excused: Box, m: int, n: int
) -> bool:
    """A new sign objects, and begins a hold, if and only if the requirements say so."""
    assume((m >= 1) & (n >= 1))
    after, objects = observe(Holds(excused=(excused,), region=region), (sign,), m, n)
    counts = overlap(sign.box, region) > same_place(excused, sign.box)
    holds = (sign.aspect == Aspect.STOP) | (m == 1)
    return (objects == (counts & (sign.aspect != Aspect.PERMISSIVE))) & (
        is_held(after) == (objects & holds)
    )


@theorem(
    "SUP-9",
    "SUP-11",
    kind=Kind.SAFETY,
    bounds="One frame; one hold, and two signs outside the region.",
    witness=(HERE, 2, GO, GO, THERE, 3),
    faults={"an unseen hold is forgotten": Fault(MODULE, "lost |= watch.held", "lost |= False")},
)
def hold_ends_iff_its_signal_clears(
    place: Box, cleared: int, first: Sighting, second: Sighting, region: Box, n: int
) -> bool:
    """A hold ends if and only if all signs at its place permit, for the nth frame running."""
    assume((cleared >= 0) & (cleared < n))
    # The signs lie outside the region, so that none begins a hold of its own.
    assume((overlap(first.box, region) | overlap(second.box, region)) < True)
    before = Holds(watches=(Watch(place, True, True, 0, cleared),), region=region)
    after, _ = observe(before, (first, second), 1, n)
    seen, all_permit = False, True
    for sign in (first, second):
        seen |= same_place(place, sign.box)
        all_permit &= implies(same_place(place, sign.box), sign.aspect == Aspect.PERMISSIVE)
    return (is_held(after) != (seen & all_permit & (cleared + 1 == n))) & (after.lost != seen)


@theorem(
    "SUP-9",
    kind=Kind.SAFETY,
    bounds="One frame; one watch and one sign.",
    witness=(True, HOLD, GO, 3, 3),
    faults={
        "a gap forgets the holds": Fault(MODULE, "lost=is_held(holds), watches=()", "watches=()")
    },
)
def no_sight_ends_a_hold_after_a_gap(
    lost: bool, watch: Watch, sign: Sighting, m: int, n: int
) -> bool:
    """A gap loses every hold, and no sign ends a lost hold."""
    before = Holds(lost, (watch,))
    after_gap = interrupt(before)
    after, _ = observe(after_gap, (sign,), m, n)
    was_held = lost | watch.held
    return (is_held(before) == was_held) & (after_gap.lost == was_held) & (after.lost == was_held)


@theorem(
    "SUP-10",
    kind=Kind.FORMULA,
    bounds="One watch, and no earlier excuse.",
    witness=(True, HOLD, HERE),
    faults={
        "the region is forgotten": Fault(
            MODULE, "places[-MAX_WATCHES:], region=holds.region", "places[-MAX_WATCHES:]"
        )
    },
)
def release_excuses_the_watched_places_only(lost: bool, watch: Watch, region: Box) -> bool:
    """A release ends every hold, excuses the watched places alone, and keeps the region."""
    after = release(Holds(lost, (watch,), (), region))
    only_that = len(after.excused) == 1 and after.excused[0] is watch.box
    return only_that and after.region is region and not is_held(after)


@theorem(
    "SUP-8",
    "SUP-9",
    kind=Kind.SAFETY,
    bounds="One frame; one watch and one sign.",
    witness=(HOLD, True, STOP, 3, 3, 2, 4),
    faults={
        "only the exact count holds": Fault(MODULE, "rejected >= to_hold", "rejected == to_hold")
    },
)
def stricter_policy_never_holds_less(
    watch: Watch, held_too: bool, sign: Sighting, m: int, n: int, less_m: int, more_n: int
) -> bool:
    """With a smaller m or a larger n, a watch is a hold whenever it would have been."""
    assume((less_m >= 1) & (less_m <= m) & (n >= 1) & (n <= more_n) & (watch.permissive >= 0))
    assume(implies(watch.held, held_too))
    lenient, _ = observe(Holds(watches=(watch,)), (sign,), m, n)
    strict, _ = observe(Holds(watches=(watch._replace(held=held_too),)), (sign,), less_m, more_n)
    return implies(is_held(lenient), is_held(strict))
