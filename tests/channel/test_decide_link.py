import pytest

from monitor.decide.causes import Cause
from monitor.decide.link import Link, admit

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
