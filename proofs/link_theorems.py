"""Sequence numbers and stamps."""

from monitor.decide.causes import Cause
from monitor.decide.link import Link, admit
from proofs.theorem import Fault, Kind, assume, implies, theorem

MODULE = "monitor.decide.link"


@theorem(
    "PRO-3",
    "PRO-4",
    kind=Kind.FORMULA,
    bounds="One message, from any state.",
    witness=(Link(7), 1, 7, 9, 5),
    faults={
        "late at the limit": Fault(MODULE, "stamp_us > max_delay_us", "stamp_us >= max_delay_us")
    },
)
def message_has_each_cause_iff_specified(
    link: Link, sequence: int, stamp: int, now: int, limit: int
) -> bool:
    """A message is in order, or has a given fault, if and only if the requirement says so."""
    after, cause = admit(link, sequence, stamp, now, limit)
    early, skips = sequence < link.expected, sequence > link.expected
    skipped = (link.skipped_from <= sequence) & (sequence < link.skipped_to)
    in_step = (sequence == link.expected) & (stamp == link.stamp_us)
    return (
        ((cause == Cause.CLEAR) == (in_step & (now - stamp <= limit)))
        & ((cause == Cause.DELAY) == (in_step & (now - stamp > limit)))
        & ((cause == Cause.OVERRUN) == ((sequence == link.expected) > in_step))
        & ((cause == Cause.DELETION) == skips)
        & ((cause == Cause.RESEQUENCING) == (early & skipped))
        & ((cause == Cause.REPETITION) == (early > skipped))
        & implies(skips, (after.skipped_from == link.expected) & (after.skipped_to == sequence))
    )


@theorem(
    "PRO-3",
    kind=Kind.SAFETY,
    bounds="One message, from any state.",
    witness=(Link(7), 1, 7, 9, 5, 0),
    faults={
        "the number is not used up": Fault(MODULE, "expected=sequence + 1", "expected=sequence")
    },
)
def no_message_is_accepted_twice(
    link: Link, sequence: int, stamp: int, now: int, limit: int, earlier: int
) -> bool:
    """No number passes twice: every one seen stays below `expected`, and those are refused."""
    assume(earlier < link.expected)
    after, cause = admit(link, sequence, stamp, now, limit)
    refused = cause in (Cause.REPETITION, Cause.RESEQUENCING)
    kept = (earlier < after.expected) & (sequence < after.expected)
    return kept & implies(sequence == earlier, refused)
