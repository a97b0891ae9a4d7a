"""The supervisor: (state, event, time) to (state, directive). The strictest rule wins (SUP-1).

- It starts at stop, and only n accepted frames running leave stop or reach proceed (SUP-2).
- Silence (SUP-3), a fault or a missing required claim (SUP-4) or a rejected sign (SUP-5) stops.
- A rejected track slows, on what is left of the range (SUP-6).
- A frame that lacks a kind of claim which came before renews nothing (SUP-4).
- A hold stops (SUP-8), and its release allows slow at most (SUP-10).

Times are microseconds on one clock that never goes back.
"""

from enum import StrEnum, auto
from typing import NamedTuple

from monitor.decide.causes import Cause
from monitor.decide.ceiling import NM_PER_MM, ceiling_kmh
from monitor.decide.holds import Box, Holds, Sighting, interrupt, is_held, observe, release


class Rules(NamedTuple):
    watchdog_us: int
    max_lag_us: int  # from a frame's time to its judging
    lead_us: int  # how long before a frame's time its picture may have been taken
    frames_to_proceed: int
    frames_to_hold: int
    needs_signs: bool
    needs_track: bool
    top_speed_mm_s: int
    slow_kmh: int
    needs_mm: tuple[int, ...]  # see `ceiling_kmh`; empty if the train's figures are unknown


class Tick(NamedTuple):
    pass


class Fault(NamedTuple):
    cause: Cause


class Frame(NamedTuple):
    fault: Cause  # of its message or picture; CLEAR if there is none
    time_us: int
    has_signs: bool
    has_track: bool
    track_rejected: bool
    reach_mm: int  # the shorter of the certified range and the distance at which signs are read
    sightings: tuple[Sighting, ...] = ()


class Release(NamedTuple):
    duration_us: int


class Region(NamedTuple):
    box: Box


Event = Tick | Fault | Frame | Release | Region


class State(NamedTuple):
    holds: Holds
    cause: Cause = Cause.START
    moving: bool = False
    streak: int = 0  # accepted frames running
    deadline_us: int = 0  # the watchdog's; 0 until a frame sets it
    room_nm: int = 0  # what is left of the reach at the deadline, even at top speed
    had_signs: bool = False
    had_track: bool = False
    released_until_us: int = 0  # 0 without a release


class Action(StrEnum):
    STOP = auto()
    SLOW = auto()
    PROCEED = auto()


class Directive(NamedTuple):
    action: Action
    cause: Cause
    ceiling_kmh: int
    issued_us: int
    expires_us: int


def initial(held: bool) -> State:
    return State(Holds(lost=held))


def step(state: State, event: Event, now_us: int, rules: Rules) -> tuple[State, Directive]:
    if 0 < state.deadline_us <= now_us:
        state = _interrupt(state, Cause.SILENCE)
    if isinstance(event, Frame):
        state = _after_frame(state, event, now_us, rules)
    elif isinstance(event, Fault):
        state = _interrupt(state, event.cause)
    elif isinstance(event, Region):
        state = state._replace(holds=state.holds._replace(region=event.box))
    elif isinstance(event, Release) and is_held(state.holds):
        until_us = now_us + event.duration_us
        state = state._replace(holds=release(state.holds), released_until_us=until_us)
        state = _stop(state, Cause.CONFIRMING)
    return state, directive(state, now_us, rules)


def directive(state: State, now_us: int, rules: Rules) -> Directive:
    if not state.moving:
        cause = Cause.HOLD if is_held(state.holds) else state.cause
        cause = cause if rules.needs_mm else Cause.UNCONFIGURED
        return Directive(Action.STOP, cause, 0, now_us, now_us + rules.watchdog_us)
    ceiling = ceiling_kmh(state.room_nm, rules.needs_mm)
    if state.streak < rules.frames_to_proceed:
        cause = state.cause
    elif state.released_until_us:
        cause = Cause.RELEASED
    else:
        return Directive(Action.PROCEED, Cause.CLEAR, ceiling, now_us, state.deadline_us)
    return Directive(Action.SLOW, cause, min(ceiling, rules.slow_kmh), now_us, state.deadline_us)


def _after_frame(state: State, frame: Frame, now_us: int, rules: Rules) -> State:
    fault = frame.fault
    if fault == Cause.CLEAR and now_us - frame.time_us > rules.max_lag_us:
        fault = Cause.STALE
    # A frame that is not believed can begin a hold, but it cannot end one.
    holds = state.holds if fault == Cause.CLEAR else interrupt(state.holds)
    if now_us >= state.released_until_us:
        holds = holds._replace(excused=())
    holds, objects = observe(holds, frame.sightings, rules.frames_to_hold, rules.frames_to_proceed)
    state = state._replace(holds=holds)
    if fault != Cause.CLEAR:
        return _interrupt(state, fault)

    lacking = (state.had_signs > frame.has_signs) | (state.had_track > frame.has_track)
    state = _advance(state, frame, now_us, rules, renews=not (lacking | frame.track_rejected))
    if (rules.needs_signs > frame.has_signs) | (rules.needs_track > frame.has_track):
        return _stop(state, Cause.CLAIM_MISSING)
    if objects:
        return _stop(state, Cause.SIGN_REJECTED)
    no_room = ceiling_kmh(state.room_nm, rules.needs_mm) == 0
    if frame.track_rejected:
        state = state._replace(cause=Cause.TRACK_REJECTED, streak=0)
    elif lacking:
        state = state._replace(cause=Cause.CLAIM_MISSING)
    elif no_room:
        state = state._replace(cause=Cause.RANGE_TOO_SHORT)
    else:
        state = _count_accepted(state, now_us, rules)
    if no_room:
        return _stop(state, state.cause)
    return state._replace(moving=state.moving > is_held(holds))


def _advance(state: State, frame: Frame, now_us: int, rules: Rules, renews: bool) -> State:
    """The monitor does not know the train's speed, so the room shrinks at top speed (SUP-7)."""
    deadline_us = now_us + rules.watchdog_us
    age_us = deadline_us - frame.time_us + rules.lead_us
    room_nm = frame.reach_mm * NM_PER_MM - rules.top_speed_mm_s * age_us
    if not renews:
        left_nm = state.room_nm - rules.top_speed_mm_s * (deadline_us - state.deadline_us)
        room_nm = min(room_nm, left_nm)
    return state._replace(
        deadline_us=deadline_us,
        room_nm=room_nm,
        had_signs=state.had_signs | frame.has_signs,
        had_track=state.had_track | frame.has_track,
    )


def _count_accepted(state: State, now_us: int, rules: Rules) -> State:
    return state._replace(
        cause=Cause.CONFIRMING,
        streak=state.streak + 1,
        moving=state.moving | (state.streak + 1 >= rules.frames_to_proceed),
        released_until_us=state.released_until_us if now_us < state.released_until_us else 0,
    )


def _stop(state: State, cause: Cause) -> State:
    return state._replace(cause=cause, moving=False, streak=0)


def _interrupt(state: State, cause: Cause) -> State:
    return _stop(state, cause)._replace(holds=interrupt(state.holds), deadline_us=0, room_nm=0)
