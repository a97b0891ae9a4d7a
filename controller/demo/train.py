"""A train that obeys as late, and brakes as weakly, as its figures allow (SUP-0).

Speed is linear in time between the moments at which something changes, so the run is exact.
Lengths are in metres and speeds in m/s. Times are in microseconds, as in a directive.
"""

from itertools import pairwise
from math import inf
from typing import NamedTuple, Self

from monitor.decide.directive import Directive
from monitor.policy import Policy

KMH = 1 / 3.6
SECOND_US = 1_000_000
# Speeds this close are the same, whatever rounding says.
SAME_SPEED = 1e-9


class Driver(NamedTuple):
    """By default, one who is at once as fast as the directives allow."""

    speed: float = inf  # that is wanted: 0 waits, and below 0 backs, which no directive limits
    acceleration: float = inf
    braking: float = 0  # of the driver's own accord; never less than the train's


class Allowance(NamedTuple):
    """What one ceiling permits. It is kept for the reaction time, and then braked away."""

    speed: float
    brakes_s: float
    halts_s: float


STANDING = Allowance(0, 0, 0)


class Train:
    def __init__(self, braking: float, reaction_s: float, now_us: int, position: float = 0) -> None:
        self.braking, self.reaction_s = braking, reaction_s
        self.position = position  # of the camera
        self.farthest = position  # during the last `advance`
        self.speed = 0.0
        self.fastest = 0.0  # since this was last set
        self.driver = Driver()
        self._origin_us, self._now_s = now_us, 0.0
        self._allowances: list[Allowance] = []

    @classmethod
    def under(cls, policy: Policy, now_us: int, position: float = 0) -> Self:
        """The worst train that the policy allows."""
        train = policy.train
        if train.braking_m_s2 is None or train.reaction_s is None:
            raise ValueError("the policy needs braking_m_s2 and reaction_s in [train]")
        return cls(train.braking_m_s2, train.reaction_s, now_us, position)

    def obey(self, directive: Directive) -> None:
        """Runs until the directive is issued. It then ends the last one, and holds until expiry."""
        self.advance(directive.issued_us)
        latest_s = self._now_s + self.reaction_s
        speed = directive.ceiling_kmh * KMH
        new = self._allowance(speed, self._seconds(directive.expires_us) + self.reaction_s)
        kept = [new] if speed else []
        for old in self._allowances:
            ended = self._allowance(old.speed, latest_s) if old.brakes_s > latest_s else old
            outdone = ended.speed <= speed and ended.halts_s <= new.halts_s
            if ended.halts_s > self._now_s and not outdone:
                kept.append(ended)
        self._allowances = kept

    def advance(self, to_us: int) -> None:
        to_s = self._seconds(to_us)
        if to_s > self._now_s:
            self.farthest = self.position
        while self._now_s < to_s:
            change, until_s = self._next_stretch()
            until_s = min(until_s, to_s)
            lasts_s = until_s - self._now_s
            if self.speed > 0 > self.speed + change * lasts_s:
                self.farthest = max(self.farthest, self.position - self.speed**2 / (2 * change))
            self.position += (self.speed + change * lasts_s / 2) * lasts_s
            self.farthest = max(self.farthest, self.position)
            self.fastest = max(self.fastest, self.speed, self.speed + change * lasts_s)
            self.speed += change * lasts_s
            self._now_s = until_s
        if abs(self.speed) < SAME_SPEED:
            self.speed = 0.0

    def reach(self) -> float:
        """Where it halts if no further directive comes, and the driver is as fast as obeys."""
        position, halts_s = self.position, self._now_s
        fastest_first = sorted(self._allowances, reverse=True)
        for allowance, slower in pairwise([*fastest_first, STANDING]):
            halts_s = max(halts_s, allowance.halts_s)
            left_s = halts_s - self._now_s
            high, low = min(allowance.speed, left_s * self.braking), slower.speed
            position += max(high - low, 0) * (left_s - (high + low) / (2 * self.braking))
        return position

    def _seconds(self, time_us: int) -> float:
        return (time_us - self._origin_us) / SECOND_US

    def _allowance(self, speed: float, brakes_s: float) -> Allowance:
        return Allowance(speed, brakes_s, brakes_s + speed / self.braking)

    def _limit(self) -> tuple[float, float, float]:
        """The highest speed that obeys, its change each second, and until when that holds."""
        now_s, level, level_until_s, halts_s = self._now_s, 0.0, inf, 0.0
        for allowance in self._allowances:
            if allowance.brakes_s <= now_s:
                halts_s = max(halts_s, allowance.halts_s)
            else:
                level = max(level, allowance.speed)
                level_until_s = min(level_until_s, allowance.brakes_s)
        falling = (halts_s - now_s) * self.braking
        if falling > level + SAME_SPEED:
            return falling, -self.braking, min(level_until_s, halts_s - level / self.braking)
        return level, 0, level_until_s

    def _next_stretch(self) -> tuple[float, float]:
        """The acceleration from now on, and until when it lasts."""
        limit, limit_change, until_s = self._limit()
        wanted, acceleration, braking = self.driver
        if self.speed > wanted + SAME_SPEED:
            change = -max(braking, self.braking)
            return change, min(until_s, self._now_s + (wanted - self.speed) / change)
        goal = min(wanted, limit)
        if acceleration == inf or self.speed >= goal - SAME_SPEED:
            self.speed = goal
            if limit <= wanted + SAME_SPEED:
                return limit_change, until_s
            meets_s = (wanted - limit) / limit_change if limit_change else inf
            return 0, min(until_s, self._now_s + meets_s)
        to_limit_s = (limit - self.speed) / (acceleration - limit_change)
        to_wanted_s = (wanted - self.speed) / acceleration
        return acceleration, min(until_s, self._now_s + min(to_limit_s, to_wanted_s))
