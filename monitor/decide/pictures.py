"""When a picture was taken, and whether it is a new one (SEA-2 to SEA-4)."""

from collections.abc import Sequence
from typing import NamedTuple

from monitor.decide.causes import Cause
from monitor.decide.odometer import is_fresh, mark_nm
from monitor.decide.places import MARK_ERROR_MM
from monitor.decide.rules import NM_PER_MM, SECOND_US, Rules
from monitor.decide.state import State

ABSENT = -1
# An encoder repeats a still picture exactly, but only until its next key frame.
LONGEST_STILL_US = 2 * SECOND_US
# Of the 54 rows of measure/view.py. A clock or a caption takes up to 5.
MOST_ROWS_OF_SAME_VIEW = 10
MOST_ROWS_OF_KNOWN_VIEW = 5


class Shot(NamedTuple):
    """What the camera says about a picture. Either may be ABSENT."""

    counter: int
    time_us: int


class Clocks(NamedTuple):
    now_us: int
    utc_us: int
    stamp_us: int  # the monitor's own stamp, which the message echoed


def admit_shot(
    last: Shot, shot: Shot, utc_us: int, max_age_us: int, tolerance_us: int
) -> tuple[Shot, Cause]:
    if shot.time_us == ABSENT:
        return last, Cause.UNTIMED
    if not -tolerance_us <= utc_us - shot.time_us <= max_age_us:
        return last, Cause.STALE
    # The last time can lie in the future only if UTC has been set back since.
    if shot.time_us <= last.time_us <= utc_us + tolerance_us:
        return last, Cause.FROZEN
    if shot.counter == ABSENT:
        return Shot(last.counter, shot.time_us), Cause.CLEAR
    # A counter that falls is taken over, so that a camera's restart costs only one frame.
    return shot, Cause.CLEAR if shot.counter > last.counter else Cause.FROZEN


def picture_times(
    shot: Shot, clocks: Clocks, sealed: bool, max_age_us: int, tolerance_us: int
) -> tuple[int, int]:
    """On the monitor's clock: the time that the picture gives, and the earliest it may be from."""
    # A picture whose age is outside these limits is not believed in any case.
    stated_us = clocks.now_us - min(max(clocks.utc_us - shot.time_us, 0), max_age_us)
    earliest_us = stated_us - tolerance_us
    # Without a seal, the time is only the controller's word.
    return stated_us, earliest_us if sealed else min(earliest_us, clocks.stamp_us - max_age_us)


def repeat_fault(is_remembered: bool, is_last: bool, still_us: int) -> Cause:
    """For pixels that are exactly those of an earlier picture."""
    is_still = is_last & (still_us <= LONGEST_STILL_US)
    return Cause.FROZEN if is_remembered and not is_still else Cause.CLEAR


def start_fault(state: State, now_us: int, rules: Rules) -> Cause:
    """After a restart on the move, a view would be used up by a run that may never happen."""
    may_roll = now_us < state.rolling_until_us
    return Cause.START if may_roll and not is_fresh(state.odometer, now_us, rules) else Cause.CLEAR


def picture_mark_nm(state: State, earliest_us: int, now_us: int) -> int:
    return mark_nm(state.odometer, state.envelope, earliest_us, now_us)


def view_mark_nm(picture_nm: int, marks_nm: Sequence[int], changed_rows: Sequence[int]) -> int:
    """The lowest mark of any picture with this view."""
    view_nm = picture_nm
    for earlier_nm, rows in zip(marks_nm, changed_rows, strict=True):
        if rows <= MOST_ROWS_OF_SAME_VIEW:
            view_nm = min(view_nm, earlier_nm)
    return view_nm


def is_worth_remembering(
    picture_nm: int, marks_nm: Sequence[int], changed_rows: Sequence[int], start: Cause
) -> bool:
    """Remembered at half the change of a new view, a frozen picture cannot later pass as new."""
    # Once more after backing, or it would lead the train forward again over all of that run.
    unknown = [
        (rows > MOST_ROWS_OF_KNOWN_VIEW) | (earlier_nm - picture_nm > MARK_ERROR_MM * NM_PER_MM)
        for earlier_nm, rows in zip(marks_nm, changed_rows, strict=True)
    ]
    return start == Cause.CLEAR and all(unknown)
