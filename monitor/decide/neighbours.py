"""The signs that stand next to a hold's signal, and so must never be taken for it (SUP-15)."""

from monitor.decide.holds import Hold, Look, misfit_of
from monitor.decide.places import Marks, Spot, misfit_nm, same_place

# Only the closest could be mistaken, and a wall of signs must not delay the watchdog.
MOST_NEIGHBOURS = 3


def with_neighbours(hold: Hold, others: list[Spot], look: Look) -> Hold:
    """A frame that shows none of them forgets none."""
    if not (others and look.believed):
        return hold
    closest = sorted(others, key=lambda spot: misfit_of(hold, spot, look.marks))
    return hold._replace(neighbours=tuple(closest[:MOST_NEIGHBOURS]), neighbours_marks=look.marks)


def neighbours_among(hold: Hold, read: list[Spot], now: Marks) -> list[Spot]:
    """For each neighbour, the sign that fits it best, and better than it fits the hold."""
    then, best = hold.neighbours_marks, []
    for known in hold.neighbours:
        fitting = [spot for spot in read if same_place(known, then, spot, now, 0)]
        # A lone sign may be either. Taking it for the neighbour costs at worst a second release.
        if hold.released_until_us is None or len(fitting) > 1:
            fitting = [
                spot
                for spot in fitting
                if misfit_nm(known, then, spot, now) < misfit_of(hold, spot, now)
            ]
        best += sorted(fitting, key=lambda spot: misfit_nm(known, then, spot, now))[:1]
    return best
