"""ZON-1 to ZON-4, in metres and pixels, with nothing rounded."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction as Q
from itertools import pairwise
from typing import Any

from spec.reference.numbers import exact


class Geometry:
    """For a policy with a camera, an image's width, and the pixels of the marks."""

    def __init__(
        self, policy: Mapping[str, Any], width: int, marks: Sequence[tuple[int, int]]
    ) -> None:
        camera, zone = policy["camera"], policy["zone"]
        scale = Q(width, camera["width"])
        self.f, self.horizon, self.t, self.column = (
            scale * exact(camera[key])
            for key in ("focal_px", "horizon_row", "horizon_tolerance_px", "track_column")
        )
        self.c, self.size = exact(camera["height_m"]), exact(policy["channel"]["sign_size_m"])
        self.width, self.height = exact(zone["width_m"]), exact(zone["height_m"])
        self.left, self.right = (self.width * (zone["side"] != not_) for not_ in ("right", "left"))
        self.a = exact(policy["track"]["max_start_offset_m"])
        self.radius = exact(policy["track"]["min_radius_m"])
        self.marks = [(row + Q(1, 2), column + Q(1, 2)) for row, column in marks]
        self.e = Q(1, 4) if marks else self.a
        self.marks = self.marks or [(scale * camera["height"], self.column)]
        self.p = max(policy["channel"]["readable_sign_px"], policy["signs"]["min_side_px"], 20)
        self.full_sight: Q = self.f / max(scale, Q(1)) * self.size / self.p

    def near(self, row: Q) -> Q:
        return self.f * self.c / (row - self.horizon + self.t)

    def far(self, row: Q) -> Q | float:
        below = row - self.horizon - self.t
        return self.f * self.c / below if below > 0 else math.inf

    def margin(self, z: Q, n: Q) -> Q:
        curve = abs(z - n) * max(z, n) / (2 * self.radius)
        return curve + (abs(z - n) * self.a + max(z, n) * self.e) / n

    def track(self, least: Q) -> Iterator[tuple[Q, Q, Q]]:
        """Distances, columns and margins at which the track may be; the uncertified part finely."""
        (first, first_column), (last, last_column) = self.marks[0], self.marks[-1]
        for (a, column_a), (b, column_b) in pairwise(self.marks):
            if least <= self.far(b):
                yield from ((max(self.near(a), least), x, self.e) for x in (column_a, column_b))
        start = max(least, self.near(last))
        for share in (Q(k, 16) for k in range(17)):
            if least < self.near(first):
                z = least + share * (self.near(first) - least)
                yield z, first_column, self.margin(z, self.near(first))
            z = start + share * max(self.full_sight - start, Q(0))
            yield z, last_column, self.margin(z, self.near(last))

    def place(self, box: Sequence[Q], diameter: Q) -> tuple[Q, Q, bool]:
        """A sign's least distance, its offset, and whether it governs."""
        left, _, right, bottom = box
        d = self.f * self.size * Q(6, 10) / diameter
        to_right = min((left - x) * z / self.f - margin for z, x, margin in self.track(d))
        to_left = min((x - right) * z / self.f - margin for z, x, margin in self.track(d))
        offset = max(to_right, Q(0)) - max(to_left, Q(0))
        u = self.horizon - self.t - bottom
        too_high = u > 0 and self.c + u * d / self.f > self.height
        return d, offset, not too_high and -self.left <= offset <= self.right
