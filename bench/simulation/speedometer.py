"""Speed reports, true and faulty. One that is too low is one that no brake could achieve."""

from enum import Enum, auto
from math import ceil
from random import Random

from controller.demo.train import SAME_SPEED, SECOND_US, Train
from monitor.decide.odometer import SPEED_JUMP_MM_S
from monitor.decide.rules import Rules
from monitor.decide.zone import MILLI

STALE_WATCHDOGS = 1.5
OVERREAD = 1.2


class Reports(Enum):
    TRUE = auto()
    NONE = auto()
    GAPS = auto()
    STALE = auto()  # each is older than the watchdog's time before the next comes
    TOO_HIGH = auto()
    IMPOSSIBLE = auto()  # every other one, beyond the top speed either way
    STUCK = auto()  # it no longer falls
    LOCKED = auto()  # 0, while the train runs fast


class Speedometer:
    def __init__(self, train: Train, rules: Rules, rng: Random) -> None:
        self.train, self.rules, self.rng, self.reports = train, rules, rng, Reports.TRUE
        self.last_mm_s = 0  # that was not too low
        self._last_us = 0

    def report_mm_s(self, now_us: int) -> int | None:
        since_us, rules = now_us - self._last_us, self.rules
        speed_mm_s = _mm_s(self.train.speed)
        match self.reports:
            case Reports.NONE:
                return None
            case Reports.GAPS if self.rng.random() < 1 / 2:
                return None
            case Reports.STALE if since_us < STALE_WATCHDOGS * rules.watchdog_us:
                return None
            case Reports.TOO_HIGH if speed_mm_s > 0:
                speed_mm_s = ceil(OVERREAD * speed_mm_s)
            case Reports.IMPOSSIBLE if self.rng.random() < 1 / 2:
                self._last_us = now_us
                return self.rng.choice((-2, 2)) * rules.top_speed_mm_s
            case Reports.STUCK:
                speed_mm_s = max(speed_mm_s, self.last_mm_s)
            case Reports.LOCKED:
                brakeable_mm_s = rules.hardest_braking_mm_s2 * since_us // SECOND_US
                if min(speed_mm_s, self.last_mm_s) > SPEED_JUMP_MM_S + brakeable_mm_s + 1:
                    self._last_us = now_us
                    return 0
        # The monitor assumes that no speed between two reports exceeds both.
        if (fastest_mm_s := _mm_s(self.train.fastest)) > self.last_mm_s:
            speed_mm_s = max(speed_mm_s, fastest_mm_s)
        if speed_mm_s <= rules.top_speed_mm_s:
            self.last_mm_s = speed_mm_s
        self.train.fastest, self._last_us = self.train.speed, now_us
        return speed_mm_s


def _mm_s(speed: float) -> int:
    return ceil((speed - SAME_SPEED) * MILLI)
