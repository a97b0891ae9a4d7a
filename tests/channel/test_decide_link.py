import pytest

from monitor.decide.causes import Cause
from monitor.decide.link import ABSENT, Link, Shot, admit, admit_shot

LINK = Link(stamp_us=100, expected=9, skipped_from=4, skipped_to=6)
NEXT = LINK._replace(expected=10)


@pytest.mark.requirement("PRO-3", "PRO-4")
@pytest.mark.parametrize(
    ("sequence", "stamp", "now", "after", "cause"),
    [
        (9, 100, 150, NEXT, Cause.CLEAR),
        (9, 100, 151, NEXT, Cause.DELAY),
        (9, 99, 100, NEXT, Cause.OVERRUN),
        (9, 101, 101, NEXT, Cause.OVERRUN),
        (10, 100, 100, Link(100, 11, 9, 10), Cause.DELETION),
        (8, 100, 100, LINK, Cause.REPETITION),
        (6, 100, 100, LINK, Cause.REPETITION),
        (5, 100, 100, LINK, Cause.RESEQUENCING),
        (4, 100, 100, LINK, Cause.RESEQUENCING),
        (3, 100, 100, LINK, Cause.REPETITION),
    ],
)
def test_admit(sequence, stamp, now, after, cause):
    assert admit(LINK, sequence, stamp, now, 50) == (after, cause)


@pytest.mark.requirement("SEA-2")
@pytest.mark.parametrize(
    ("shot", "utc", "after", "cause"),
    [
        ((6, 101), 101, (6, 101), Cause.CLEAR),
        ((6, 101), 151, (6, 101), Cause.CLEAR),
        ((6, 101), 152, (5, 100), Cause.STALE),
        ((6, 101), 91, (6, 101), Cause.CLEAR),
        ((6, 101), 90, (5, 100), Cause.STALE),
        ((6, 100), 101, (5, 100), Cause.FROZEN),
        ((5, 101), 101, (5, 101), Cause.FROZEN),
        ((0, 101), 101, (0, 101), Cause.FROZEN),
        ((ABSENT, 101), 101, (5, 101), Cause.CLEAR),
        ((6, ABSENT), 999, (6, 100), Cause.CLEAR),
        ((ABSENT, ABSENT), 999, (5, 100), Cause.CLEAR),
    ],
)
def test_admit_shot(shot, utc, after, cause):
    assert admit_shot(Shot(5, 100), Shot(*shot), utc, 50, 10) == (after, cause)
