"""The zone in which a sign governs, in an image's pixels, for drawing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor import Policy, Verdict
from monitor.decide.zone import MILLI, uncertified
from monitor.judge.zone import survey

SECTIONS = 24


class Section(NamedTuple):
    """The zone at one distance: a rectangle that stands on the rails."""

    distance_m: float
    left: float
    top: float
    right: float
    bottom: float
    certified: bool  # else the zone widens, since the track may curve


def zone_outline(verdict: Verdict, policy: Policy, image_width: int) -> list[Section]:
    """From the picture's lower edge to the full sight or the range; empty without a camera.

    The lower corners trace the zone on the ground. A sign just outside can govern too, because its
    size leaves its distance uncertain.
    """
    if policy.camera is None:
        return []
    known = survey(policy, policy.camera, image_width, verdict.centre_line)
    lens, zone, last = known.lens, known.zone, known.line[-1]
    (nearest,) = survey(policy, policy.camera, image_width, ()).line
    distances, columns = np.transpose([(mark.near_mm, mark.column) for mark in known.line])
    sections = []
    for mm in np.geomspace(nearest.near_mm, max(known.sight_mm, last.near_mm), SECTIONS).round():
        certified = bool(verdict.centre_line and mm <= last.near_mm)
        margin_mm = 0 if certified else uncertified(last, int(mm), zone).margin_mm
        centre, scale = np.interp(mm, distances, columns), lens.focal / mm
        bottom = lens.horizon + lens.height_mm * scale
        edges = (
            centre - (zone.left_mm + margin_mm) * scale,
            bottom - zone.height_mm * scale,
            centre + (zone.right_mm + margin_mm) * scale,
            bottom,
        )
        left, top, right, bottom = (float(edge) / MILLI for edge in edges)
        sections.append(Section(float(mm) / MILLI, left, top, right, bottom, certified))
    return sections


class Drawing(NamedTuple):
    """Lines, each as an array of columns and rows."""

    edges: list[NDArray[np.float64]]  # of the zone, on the ground
    sight: NDArray[np.float64] | None  # the zone's section where the sight ends, if that is in view


def zone_drawing(verdict: Verdict, policy: Policy, image_width: int) -> Drawing:
    """Empty where the monitor did not search the picture."""
    sections = zone_outline(verdict, policy, image_width)
    if verdict.sight_m is None or not sections:
        return Drawing([], None)
    distances, lefts, tops, rights, bottoms = np.transpose([each[:5] for each in sections])
    edges = [np.column_stack([side, bottoms]) for side in (lefts, rights)]
    if verdict.sight_m < distances[0]:
        return Drawing(edges, None)
    left, top, right, bottom = (
        np.interp(verdict.sight_m, distances, side) for side in (lefts, tops, rights, bottoms)
    )
    corners = [(left, bottom), (left, top), (right, top), (right, bottom), (left, bottom)]
    return Drawing(edges, np.array(corners))
