"""The fused mask (GAT-2)."""

from collections.abc import Sequence

from monitor.measure.pixels import Pixels


def fuse(maps: Sequence[Pixels], voters: Sequence[int], highest_background: int) -> Pixels:
    """1 where most of the voters say track, else 0."""
    a, b, c = (maps[voter] > highest_background for voter in voters)
    return ((a & b) | ((a | b) & c)).view("uint8")
