"""Switches, derived from where one track runs into another.

A switch reaches from its toe, where two tracks coincide, to just past its frog, where their inner
rails cross. It is a fork if the toe is the nearer end. It is set for the track that goes on
beyond the toe, and its direction is the side on which that track lies at the frog.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from controller.datasets.labels4rails.annotation import (
    Annotation,
    Box,
    Direction,
    Point,
    Size,
    Switch,
    box_iou,
)
from controller.datasets.labels4rails.camera import Floats
from controller.datasets.labels4rails.rails import cross_sections

# Distances between two tracks' centres, in track widths.
MEETING = 1.1  # tracks that never come this close only pass each other
TOE = 0.02
PAST_FROG = 1.2
LEAST_SPREAD = 0.02

BLADES = 0.2  # how far a switch reaches beyond its toe, as a share of its length
RUN_ON_WIDTHS, RUN_ON_PX = 0.1, 2
MARGIN_SHARE, MARGIN_PX = 0.03, 3
SAME_SWITCH_IOU = 0.5


class Sections(NamedTuple):
    key: str
    is_ego: bool
    columns: Floats  # left and right rail, in every row of the picture


def derive_switches(annotation: Annotation, size: Size) -> list[Switch]:
    if len(annotation.tracks) < 2:
        return []
    rows = np.arange(size[1], dtype=np.float64)
    tracks = [
        Sections(key, track.position == "ego", _run_on(cross_sections(track, rows)))
        for key, track in annotation.tracks.items()
    ]
    found: dict[Box, Switch] = {}
    for first, second in combinations(tracks, 2):
        for switch in _between(first, second):
            box = switch.box(size)
            if box and all(box_iou(box, other) < SAME_SWITCH_IOU for other in found):
                found[box] = switch
    return list(found.values())


def _between(first: Sections, second: Sections) -> Iterator[Switch]:
    rails = np.vstack([first.columns, second.columns])
    width = np.maximum(abs(rails[1] - rails[0]) + abs(rails[3] - rails[2]), 2) / 2
    offset = (rails[:2].mean(axis=0) - rails[2:].mean(axis=0)) / width
    apart = abs(offset)
    close = np.flatnonzero(apart <= PAST_FROG)
    for run in np.split(close, np.flatnonzero(np.diff(close) > 1) + 1):
        if len(run) < 2 or apart[run].min() > MEETING:
            continue
        joined = run[apart[run] <= apart[run].min() + TOE]
        is_fork = apart[run[0]] > apart[run[-1]]
        frog, toe = (run[0], joined[0]) if is_fork else (run[-1], joined[-1])
        if apart[frog] - apart[toe] < LEAST_SPREAD:
            continue
        beyond = slice(toe, None) if is_fork else slice(None, toe + 1)
        # A side track that stops while still apart leaves more of the switch beyond it.
        reach = (toe - frog) * (BLADES + apart[toe]) * (width[toe] / width[frog]) ** 2
        yield Switch(
            marks=_corners(rails, frog, toe, round(reach)),
            kind="fork" if is_fork else "merge",
            direction=_direction(first, second, beyond, first_is_left=offset[frog] < 0),
            track_ids=tuple(int(t.key) for t in (first, second) if t.key.isdecimal()),
        )


def _corners(rails: Floats, frog: int, toe: int, reach: int) -> tuple[Point, ...]:
    first, last = sorted((toe, toe + reach))
    blades = np.arange(max(first, 0), min(last + 1, rails.shape[1]))
    blades = blades[np.isfinite(rails[:, blades]).any(axis=0)]
    columns, rows = np.append(np.sort(rails[:, frog])[1:3], rails[:, blades]), [frog, *blades]
    corners = np.array([[np.nanmin(columns), min(rows)], [np.nanmax(columns), max(rows)]])
    corners += np.outer([-1, 1], MARGIN_PX + MARGIN_SHARE * (corners[1] - corners[0]))
    return tuple(Point(round(x), round(y)) for x, y in corners)


def _direction(first: Sections, second: Sections, beyond: slice, first_is_left: bool) -> Direction:
    first_claim, second_claim = (
        (np.isfinite(track.columns[:, beyond]).sum(), track.is_ego) for track in (first, second)
    )
    if first_claim == second_claim:
        return "unknown"
    return "left" if (first_claim > second_claim) == first_is_left else "right"


def _run_on(columns: Floats) -> Floats:
    """Carries both ends straight on a little: labels often stop short of the track they join."""
    columns = columns.copy()
    rows = np.flatnonzero(np.isfinite(columns).all(axis=0))
    if len(rows) > 3:
        for end, inward in ((rows[0], 1), (rows[-1], -1)):
            reach = int(RUN_ON_PX + RUN_ON_WIDTHS * abs(columns[1, end] - columns[0, end]))
            steps = np.arange(1, min(reach, end if inward > 0 else columns.shape[1] - 1 - end) + 1)
            drift = (columns[:, end] - columns[:, end + 3 * inward]).mean() / 3
            columns[:, end - inward * steps] = columns[:, [end]] + drift * steps
    return columns
