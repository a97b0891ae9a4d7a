"""Whether a message is the next one and on time (PRO-3, PRO-4), and a picture new (SEA-2)."""

from typing import NamedTuple

from monitor.decide.causes import Cause

ABSENT = -1


class Link(NamedTuple):
    stamp_us: int  # the last stamp that the monitor sent
    expected: int = 1
    # The latest run of numbers that never came, which tells resequencing from repetition.
    skipped_from: int = 0
    skipped_to: int = 0


def admit(
    link: Link, sequence: int, stamp_us: int, now_us: int, max_delay_us: int
) -> tuple[Link, Cause]:
    if sequence < link.expected:
        was_skipped = link.skipped_from <= sequence < link.skipped_to
        return link, Cause.RESEQUENCING if was_skipped else Cause.REPETITION
    if sequence > link.expected:
        return Link(link.stamp_us, sequence + 1, link.expected, sequence), Cause.DELETION
    link = link._replace(expected=sequence + 1)
    if stamp_us != link.stamp_us:
        return link, Cause.OVERRUN
    return link, Cause.DELAY if now_us - stamp_us > max_delay_us else Cause.CLEAR


class Shot(NamedTuple):
    """What the camera says about a picture. Either may be ABSENT."""

    counter: int
    time_us: int


def admit_shot(
    last: Shot, shot: Shot, utc_us: int, max_age_us: int, tolerance_us: int
) -> tuple[Shot, Cause]:
    if shot.time_us != ABSENT:
        if not -tolerance_us <= utc_us - shot.time_us <= max_age_us:
            return last, Cause.STALE
        if shot.time_us <= last.time_us:
            return last, Cause.FROZEN
        last = last._replace(time_us=shot.time_us)
    if shot.counter == ABSENT:
        return last, Cause.CLEAR
    # A counter that falls is taken over, so that a camera's restart costs only one frame.
    cause = Cause.CLEAR if shot.counter > last.counter else Cause.FROZEN
    return last._replace(counter=shot.counter), cause
