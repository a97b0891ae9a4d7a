"""The directive that a state gives: its ceiling, and in a word why (SUP-1)."""

from enum import StrEnum, auto
from typing import NamedTuple

from monitor.decide.causes import Cause
from monitor.decide.room import Limit, nearest
from monitor.decide.rules import STEP_KMH, Rules
from monitor.decide.state import State
from monitor.decide.watch import standing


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


def directive(state: State, now_us: int, rules: Rules) -> Directive:
    if state.ceiling.steps == 0:
        cause = why_stop(state, now_us, rules)
        return Directive(Action.STOP, cause, 0, now_us, now_us + rules.watchdog_us)
    cause = objection(state, now_us)
    action = Action.PROCEED if cause == Cause.CLEAR else Action.SLOW
    return Directive(action, cause, state.ceiling.steps * STEP_KMH, now_us, state.deadline_us)


def objection(state: State, now_us: int) -> Cause:
    """Why a train that may move is not told to proceed; CLEAR if it is."""
    if now_us < state.on_sight_until_us:
        return Cause.ON_SIGHT
    if standing(state.watch):
        return Cause.HOLD
    if any(not hold.held for hold in state.watch.holds):
        return Cause.SIGN_REJECTED
    return Cause.RELEASED if now_us < state.slow_until_us else state.cause


def why_stop(state: State, now_us: int, rules: Rules) -> Cause:
    if rules.top_steps == 0:
        return Cause.UNCONFIGURED
    if standing(state.watch):
        return Cause.HOLD
    if state.streak == 0:
        return state.cause
    room = nearest(state, now_us, rules)
    if room is None or state.streak < rules.frames_to_proceed or state.ceiling.rising_steps > 0:
        return Cause.CONFIRMING
    if room.limit == Limit.DOUBT:
        return Cause.SIGN_REJECTED
    if state.cause != Cause.CLEAR:
        return state.cause
    return Cause.RANGE_TOO_SHORT if room.limit == Limit.RANGE else Cause.SIGHT_TOO_SHORT
