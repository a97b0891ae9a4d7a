"""The supervisor, by its initial state and one step from any state that meets the invariant.

Signs enter as one sign that objects, or none; hold_theorems.py covers what is behind that. The
table of stopping distances has two steps; ceiling_theorems.py covers longer ones.
"""

from typing import NamedTuple

from monitor.decide import supervisor
from monitor.decide.causes import Cause
from monitor.decide.holds import Aspect, Box, Holds, Sighting, is_held
from monitor.decide.supervisor import Action, Frame, Rules, State, directive, initial, step
from proofs.theorem import Fault, Kind, assume, implies, theorem

MODULE = "monitor.decide.supervisor"
PLACE = Box(10, 10, 20, 20)
ONE_STEP = "One step, from a valid state that watches no sign; a table of two speeds."
ONE_FRAME = f"{ONE_STEP} The frame has one fixed, rejected sign or none, and m is 2."


class Figures(NamedTuple):
    """Any valid rules."""

    watchdog: int = 500
    max_lag: int = 250
    lead: int = 0
    n: int = 3
    needs_signs: bool = True
    needs_track: bool = True
    top_speed: int = 1
    slow: int = 5
    need_at_5: int = 1
    need_at_10: int = 2

    def rules(self) -> Rules:
        assume(
            (self.watchdog > 0)
            & (self.lead >= 0)
            & (self.n >= 1)
            & (self.top_speed > 0)
            & (self.slow >= 5)
            & (self.need_at_5 > 0)
            & (self.need_at_5 <= self.need_at_10)
        )
        times, kinds = (
            (self.watchdog, self.max_lag, self.lead),
            (self.needs_signs, self.needs_track),
        )
        needs = self.need_at_5, self.need_at_10
        return Rules(*times, self.n, 2, *kinds, self.top_speed, self.slow, needs)


class Before(NamedTuple):
    """Any state that meets the invariant, and a time."""

    now: int = 100
    held: bool = False
    moving: bool = True
    streak: int = 3
    deadline: int = 500
    room: int = 5_000_000
    had_signs: bool = True
    had_track: bool = True
    released_until: int = 0

    def state(self, rules: Rules) -> State:
        state = State(Holds(self.held), Cause.CONFIRMING, *self[2:])
        assume((self.now >= 0) & invariant(state, rules))
        return state

    def silent(self) -> bool:
        return (self.deadline > 0) & (self.deadline <= self.now)


class Seen(NamedTuple):
    """Any frame without a fault of its own."""

    time: int = 90
    has_signs: bool = True
    has_track: bool = True
    track_rejected: bool = False
    reach: int = 5
    objects: bool = False

    def frame(self) -> Frame:
        signs = (Sighting(PLACE, Aspect.REJECTED),) if self.objects else ()
        return Frame(Cause.CLEAR, *self[:5], signs)


def invariant(state: State, rules: Rules) -> bool:
    fit = (state.deadline_us > 0) & (state.room_nm >= rules.needs_mm[0] * 1_000_000)
    counts = (state.streak >= 0) & (state.deadline_us >= 0) & (state.released_until_us >= 0)
    return counts & implies(state.moving, fit > is_held(state.holds))


def level(action: Action) -> int:
    return [Action.STOP, Action.SLOW, Action.PROCEED].index(action)


@theorem(
    "SUP-2",
    "SUP-9",
    kind=Kind.SAFETY,
    bounds="A table of two speeds.",
    witness=(True, 0, Figures()),
    faults={
        "a stored hold is forgotten": Fault(MODULE, "State(Holds(lost=held))", "State(Holds())")
    },
)
def start_is_stop_and_keeps_a_hold(held: bool, now: int, figures: Figures) -> bool:
    """The initial state gives stop, keeps a stored hold, and meets the invariant."""
    state, rules = initial(held), figures.rules()
    stops = directive(state, now, rules).action == Action.STOP
    return stops & (state.streak == 0) & (is_held(state.holds) == held) & invariant(state, rules)


@theorem(
    "SUP-1",
    "SUP-2",
    "SUP-7",
    kind=Kind.FORMULA,
    bounds="A table of two speeds; no sign is watched.",
    witness=(Before(), Figures()),
    faults={"slow has no limit": Fault(MODULE, "min(ceiling, rules.slow_kmh)", "ceiling")},
)
def directive_is_as_specified(before: Before, figures: Figures) -> bool:
    """Action, ceiling and expiry follow from the state as specified."""
    rules = figures.rules()
    action, _, ceiling, _, expires = directive(before.state(rules), before.now, rules)
    proceeds = before.moving & (before.streak >= figures.n) & (before.released_until == 0)
    fits_10 = before.room >= figures.need_at_10 * 1_000_000
    return (
        ((action != Action.STOP) == before.moving)
        & ((action == Action.PROCEED) == proceeds)
        & ((ceiling > 0) == before.moving)
        & implies(before.moving, expires == before.deadline)
        & implies(ceiling > 5, fits_10 & (ceiling <= 10))
        & implies(proceeds & fits_10, ceiling == 10)
        & implies(action == Action.SLOW, ceiling <= figures.slow)
    )


@theorem(
    "SUP-3",
    kind=Kind.SAFETY,
    bounds=ONE_STEP,
    witness=(Before(), Figures()),
    faults={
        "the deadline itself passes": Fault(
            MODULE, "state.deadline_us <= now_us", "state.deadline_us < now_us"
        )
    },
)
def tick_stops_iff_silent(before: Before, figures: Figures) -> bool:
    """At the deadline, time alone gives stop. Before it, time changes nothing."""
    rules = figures.rules()
    state = before.state(rules)
    after, told = step(state, supervisor.Tick(), before.now, rules)
    stopped = (told.action == Action.STOP) & (after.streak == 0) & (after.cause == Cause.SILENCE)
    as_specified = stopped if before.silent() else after is state
    return as_specified & (is_held(after.holds) == before.held) & invariant(after, rules)


@theorem(
    "SUP-4",
    kind=Kind.SAFETY,
    bounds=f"{ONE_FRAME} The fault is a delay.",
    witness=(Before(), Figures(), Seen(), True),
    faults={
        "a fault is ignored": Fault(
            MODULE, "state = _interrupt(state, event.cause)", "state = state"
        )
    },
)
def fault_stops_and_keeps_a_hold(before: Before, figures: Figures, seen: Seen, bare: bool) -> bool:
    """A fault, alone or with a frame, gives stop under its own cause and ends no hold."""
    rules = figures.rules()
    event = supervisor.Fault(Cause.DELAY) if bare else seen.frame()._replace(fault=Cause.DELAY)
    after, told = step(before.state(rules), event, before.now, rules)
    stopped = (told.action == Action.STOP) & (after.streak == 0) & (after.cause == Cause.DELAY)
    return stopped & (is_held(after.holds) == before.held) & invariant(after, rules)


@theorem(
    "SUP-10",
    kind=Kind.SAFETY,
    bounds=ONE_STEP,
    witness=(Before(held=True, moving=False), Figures(), 60),
    faults={
        "the limit does not start now": Fault(
            MODULE, "now_us + event.duration_us", "event.duration_us"
        )
    },
)
def release_ends_a_hold_and_raises_nothing(before: Before, figures: Figures, span: int) -> bool:
    """A release ends a hold, limits the speed for its time, and does not itself leave stop."""
    rules = figures.rules()
    assume(span > 0)
    after, told = step(before.state(rules), supervisor.Release(span), before.now, rules)
    limited = (after.released_until_us == before.now + span) & (after.streak == 0)
    return (
        implies(before.held, limited & (told.action == Action.STOP))
        & (before.held | (after.released_until_us == before.released_until))
        & implies(after.moving, before.moving)
        & (invariant(after, rules) > is_held(after.holds))
    )


@theorem(
    "SUP-11",
    kind=Kind.SAFETY,
    bounds=ONE_STEP,
    witness=(Before(), Figures(), PLACE),
    faults={
        "a region ends the holds": Fault(
            MODULE, "state.holds._replace(region=event.box)", "Holds(region=event.box)"
        )
    },
)
def region_ends_no_hold_and_raises_nothing(before: Before, figures: Figures, box: Box) -> bool:
    """Setting the region ends no hold and does not leave stop."""
    rules = figures.rules()
    after, _ = step(before.state(rules), supervisor.Region(box), before.now, rules)
    kept = (is_held(after.holds) == before.held) & (after.streak <= before.streak)
    kept &= implies(after.moving, before.moving) & invariant(after, rules)
    return kept & (after.holds.region is box)


@theorem(
    "SUP-2",
    "SUP-4",
    "SUP-5",
    "SUP-6",
    "SUP-10",
    kind=Kind.FORMULA,
    bounds=ONE_FRAME,
    witness=(Before(), Figures(), Seen()),
    faults={
        "one frame too few": Fault(MODULE, "state.streak + 1 >= rules", "state.streak + 2 >= rules")
    },
)
def only_n_fresh_accepted_frames_leave_stop(before: Before, figures: Figures, seen: Seen) -> bool:
    """The streak counts fresh accepted frames, and stop is left if and only if it reaches n."""
    rules = figures.rules()
    assume(before.silent() < True)  # else a tick's stop comes first
    after = supervisor._after_frame(before.state(rules), seen.frame(), before.now, rules)
    missing = (figures.needs_signs > seen.has_signs) | (figures.needs_track > seen.has_track)
    lacking = (before.had_signs > seen.has_signs) | (before.had_track > seen.has_track)
    fresh = before.now - seen.time <= figures.max_lag
    room = after.room_nm >= figures.need_at_5 * 1_000_000
    no_stop = (fresh & room) > (missing | seen.objects)
    accepted = no_stop > (lacking | seen.track_rejected)
    counted = (before.streak + accepted) * (no_stop > seen.track_rejected)
    moves = no_stop & (before.moving | (accepted & (counted >= figures.n)))
    over = accepted & (before.now >= before.released_until)
    return (
        (after.streak == counted)
        & (after.moving == (moves > before.held))
        & (after.released_until_us == before.released_until * (over < True))
        & (after.deadline_us == (before.now + figures.watchdog) * fresh)
        & (is_held(after.holds) == before.held)
        & (after.had_signs == (before.had_signs | (seen.has_signs & fresh)))
        & (after.had_track == (before.had_track | (seen.has_track & fresh)))
        & invariant(after, rules)
    )


@theorem(
    "SUP-4",
    "SUP-5",
    "SUP-6",
    kind=Kind.SAFETY,
    bounds=ONE_FRAME,
    witness=(Before(), Figures(), Seen(track_rejected=True)),
    faults={
        "a missing claim is accepted": Fault(
            MODULE, "not (lacking | frame.track_rejected)", "not frame.track_rejected"
        )
    },
)
def no_rejection_or_missing_claim_raises(before: Before, figures: Figures, seen: Seen) -> bool:
    """A frame with a rejection or a missing kind of claim raises neither action nor ceiling."""
    rules = figures.rules()
    state = before.state(rules)
    no_signs = (before.had_signs | figures.needs_signs) > seen.has_signs
    no_track = (before.had_track | figures.needs_track) > seen.has_track
    assume(seen.objects | seen.track_rejected | no_signs | no_track)
    assume(before.deadline <= before.now + figures.watchdog)  # the clock never goes back
    _, told = step(state, seen.frame(), before.now, rules)
    if told.action == Action.STOP:
        return told.ceiling_kmh == 0
    was = directive(state, before.now, rules)
    return (level(told.action) <= level(was.action)) & (told.ceiling_kmh <= was.ceiling_kmh)


@theorem(
    "SUP-6",
    "SUP-7",
    kind=Kind.FORMULA,
    bounds=ONE_STEP,
    witness=(Before(), Figures(), Seen(), False),
    faults={"the lead is ignored": Fault(MODULE, "frame.time_us + rules.lead_us", "frame.time_us")},
)
def room_is_the_reach_less_the_run_at_top_speed(
    before: Before, figures: Figures, seen: Seen, renews: bool
) -> bool:
    """Until the deadline, a train at top speed still has the room before the reach ends."""
    rules = figures.rules()
    after = supervisor._advance(before.state(rules), seen.frame(), before.now, rules, renews)
    # Where each reach ends, for a train that has run at top speed since time 0.
    end = after.room_nm + figures.top_speed * after.deadline_us
    new_end = seen.reach * 1_000_000 + figures.top_speed * (seen.time - figures.lead)
    old_end = before.room + figures.top_speed * before.deadline
    return end == (new_end if renews else min(new_end, old_end))
