"""Whether a message is the next one and on time (PRO-3, PRO-4)."""

from typing import NamedTuple

from monitor.decide.causes import Cause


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
