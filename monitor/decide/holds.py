"""Follows signals from frame to frame, and holds the train at those that say stop.

- A governing sign that measures as Sh0, or is rejected at one place for m frames, holds (SUP-8).
- Sight ends a hold only by n permissive frames running, at its place, with no gap (SUP-9).
- A release excuses the places that were watched, and no others (SUP-10).
- The region says which signs can begin a hold. It never ends one (SUP-11).
"""

from enum import IntEnum
from typing import NamedTuple

from monitor.decide.conditions import ONE

MAX_WATCHES = 64


class Box(NamedTuple):
    """In millionths of the picture's width and height."""

    left: int
    top: int
    right: int
    bottom: int


WHOLE_PICTURE = Box(0, 0, ONE, ONE)


class Aspect(IntEnum):
    PERMISSIVE = 0
    REJECTED = 1
    STOP = 2


class Sighting(NamedTuple):
    box: Box
    aspect: Aspect


class Watch(NamedTuple):
    box: Box
    held: bool = False
    was_stop: bool = False
    rejected: int = 0  # frames running
    permissive: int = 0  # frames running


NEW_WATCH = Watch(WHOLE_PICTURE)


class Holds(NamedTuple):
    lost: bool = False  # a hold whose signal is no longer followed
    watches: tuple[Watch, ...] = ()
    excused: tuple[Box, ...] = ()
    region: Box = WHOLE_PICTURE


def is_held(holds: Holds) -> bool:
    held = holds.lost
    for watch in holds.watches:
        held |= watch.held
    return held


def interrupt(holds: Holds) -> Holds:
    """After a gap, no signal is known to be the same one."""
    return holds._replace(lost=is_held(holds), watches=())


def release(holds: Holds) -> Holds:
    places = holds.excused + tuple([watch.box for watch in holds.watches])
    return Holds(excused=places[-MAX_WATCHES:], region=holds.region)


def observe(
    holds: Holds, sightings: tuple[Sighting, ...], to_hold: int, to_clear: int
) -> tuple[Holds, bool]:
    """The holds after one frame, and whether a sign in it objects to moving."""
    objecting = [
        sighting
        for sighting in sightings
        if sighting.aspect != Aspect.PERMISSIVE
        and overlap(sighting.box, holds.region)
        and not any(same_place(box, sighting.box) for box in holds.excused)
    ]
    lost, watches = holds.lost, []
    for watch in holds.watches:
        seen = strictest_at(watch.box, sightings if watch.held else tuple(objecting))
        if seen is None:
            lost |= watch.held
        elif (followed := follow(watch, seen, to_hold)).permissive < to_clear:
            watches.append(followed)
    for sighting in objecting:
        if not any(same_place(watch.box, sighting.box) for watch in holds.watches):
            watches.append(follow(NEW_WATCH, sighting, to_hold))
    lost |= len(watches) > MAX_WATCHES
    moved = [(box, strictest_at(box, sightings)) for box in holds.excused]
    excused = tuple([box if seen is None else seen.box for box, seen in moved])
    return Holds(lost, tuple(watches[:MAX_WATCHES]), excused, holds.region), bool(objecting)


def follow(watch: Watch, seen: Sighting, to_hold: int) -> Watch:
    if seen.aspect == Aspect.STOP:
        return Watch(seen.box, held=True, was_stop=True)
    if seen.aspect == Aspect.PERMISSIVE:
        return Watch(seen.box, watch.held, watch.was_stop, permissive=watch.permissive + 1)
    rejected = watch.rejected + 1
    # Rejected boxes prove nothing, so they may not walk an Sh0's hold over to its neighbour.
    box = watch.box if watch.was_stop else seen.box
    return Watch(box, watch.held | (rejected >= to_hold), watch.was_stop, rejected)


def strictest_at(box: Box, sightings: tuple[Sighting, ...]) -> Sighting | None:
    strictest = None
    for sighting in sightings:
        if same_place(box, sighting.box) and (not strictest or sighting.aspect > strictest.aspect):
            strictest = sighting
    return strictest


def overlap(a: Box, b: Box) -> bool:
    return (a.left <= b.right) & (b.left <= a.right) & (a.top <= b.bottom) & (b.top <= a.bottom)


def same_place(a: Box, b: Box) -> bool:
    across = _same_span(a.left, a.right, b.left, b.right)
    return across & _same_span(a.top, a.bottom, b.top, b.bottom)


def _same_span(a_from: int, a_to: int, b_from: int, b_to: int) -> bool:
    """Each holds the other's middle, and neither is over 3/2 as long as the other."""
    a_length, b_length = a_to - a_from, b_to - b_from
    shift = a_from + a_to - b_from - b_to  # twice the distance between the middles
    near = (-a_length <= shift) & (shift <= a_length) & (-b_length <= shift) & (shift <= b_length)
    return near & (2 * a_length <= 3 * b_length) & (2 * b_length <= 3 * a_length)
