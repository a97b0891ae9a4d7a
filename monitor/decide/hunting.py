"""Keeps the ceiling from hunting between two steps while the range flickers (SUP-2)."""

from typing import NamedTuple

from monitor.decide.rules import SECOND_US

CALM_US = 30 * SECOND_US


class Hunt(NamedTuple):
    steps: int = 0  # from which the ceiling last fell
    until_us: int = 0
    avoided: bool = False  # it fell from there twice


def notice(hunt: Hunt, steps: int, possible_steps: int, now_us: int) -> Hunt:
    is_recent = now_us < hunt.until_us
    if possible_steps < steps:
        # A stop has other causes than a range that flickers.
        again = is_recent & (hunt.steps == steps) & (possible_steps > 0)
        return Hunt(steps, now_us + CALM_US, avoided=again)
    if is_recent and possible_steps == hunt.steps - 1:
        return Hunt(hunt.steps, now_us + CALM_US, hunt.avoided)
    return hunt


def steady_steps(hunt: Hunt, possible_steps: int, now_us: int) -> int:
    avoided = hunt.avoided & (now_us < hunt.until_us) & (possible_steps == hunt.steps)
    return possible_steps - 1 if avoided else possible_steps
