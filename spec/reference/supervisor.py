"""SUP-1 to SUP-11, in metres, seconds and fractions of the picture."""

from dataclasses import dataclass, field
from fractions import Fraction
from math import ceil, floor

Box = tuple[Fraction, Fraction, Fraction, Fraction]  # left, top, right, bottom
Sign = tuple[Box, str]
STRICTNESS = ["permissive", "rejected", "stop"]
MOST_WATCHES = 64


@dataclass
class Settings:
    watchdog: Fraction
    lag_limit: Fraction
    lead: Fraction
    n: int
    m: int
    required: set[str]
    braking: Fraction
    reaction: Fraction
    overhang: Fraction
    top_kmh: int
    slow_kmh: int


@dataclass
class Watch:
    box: Box
    seen: list[str] = field(default_factory=list)

    def is_hold(self, m: int) -> bool:
        runs = [self.seen[start : start + m] for start in range(len(self.seen))]
        return "stop" in self.seen or ["rejected"] * m in runs

    def see(self, box: Box, aspect: str) -> None:
        if aspect != "rejected" or "stop" not in self.seen:
            self.box = box
        self.seen.append(aspect)


def up_to_thousandths(number: Fraction) -> Fraction:
    return Fraction(ceil(number * 1000), 1000)


def speed(kmh: int) -> Fraction:
    return up_to_thousandths(kmh / Fraction("3.6"))


def need(kmh: int, settings: Settings) -> Fraction:
    braking = Fraction(floor(settings.braking * 1000), 1000)
    reacting = speed(kmh) * up_to_thousandths(settings.reaction)
    parts = reacting, speed(kmh) ** 2 / (2 * braking), settings.overhang
    return sum(map(up_to_thousandths, parts), Fraction(0))


def same_place(a: Box, b: Box) -> bool:
    return all(
        one[axis] <= (other[axis] + other[axis + 2]) / 2 <= one[axis + 2]
        and one[axis + 2] - one[axis] <= Fraction(3, 2) * (other[axis + 2] - other[axis])
        for one, other in ((a, b), (b, a))
        for axis in (0, 1)
    )


def share_a_point(a: Box, b: Box) -> bool:
    return all(max(a[axis], b[axis]) <= min(a[axis + 2], b[axis + 2]) for axis in (0, 1))


def strictest(box: Box, signs: list[Sign]) -> Sign | None:
    here = [sign for sign in signs if same_place(box, sign[0])]
    return max(here, key=lambda sign: STRICTNESS.index(sign[1]), default=None)


class Supervisor:
    """Call `tick` with the time before every other event."""

    def __init__(self, settings: Settings, held: bool) -> None:
        self.settings, self.lost, self.now = settings, held, Fraction(0)
        self.watches: list[Watch] = []
        self.excused: list[Box] = []
        self.region: Box = (Fraction(0), Fraction(0), Fraction(1), Fraction(1))
        self.release_ends: Fraction | None = None
        self.claimed: set[str] = set()
        self.fault("start")

    def held(self) -> bool:
        return self.lost or any(watch.is_hold(self.settings.m) for watch in self.watches)

    def tick(self, now: Fraction) -> None:
        self.now = now
        if self.deadline is not None and now >= self.deadline:
            self.fault("silence")

    def fault(self, cause: str) -> None:
        self.lost, self.watches = self.held(), []
        self.deadline: Fraction | None = None
        # The (reach, time) of the last frame that renewed the room, and of each one since.
        self.evidence: list[tuple[Fraction, Fraction]] = [(Fraction(0), self.now)]
        self.stop(cause)

    def stop(self, cause: str) -> None:
        self.stopped, self.streak, self.cause = True, 0, cause

    def release(self, seconds: Fraction) -> None:
        if self.held():
            self.excused = (self.excused + [watch.box for watch in self.watches])[-MOST_WATCHES:]
            self.lost, self.watches, self.release_ends = False, [], self.now + seconds
            self.stop("confirming")

    def frame(
        self,
        fault: str | None,
        time: Fraction,
        signs: list[Sign] | None,
        track_accepted: bool | None,
        reach: Fraction,
    ) -> None:
        if fault is None and self.now - time > self.settings.lag_limit:
            fault = "stale"
        if fault is not None:
            self.fault(fault)
        objecting = self.watch(signs or [])
        if fault is not None:
            self.fault(fault)
            return
        claims = {"signs": signs, "track": track_accepted}
        kinds = {kind for kind, claim in claims.items() if claim is not None}
        lacking = self.claimed - kinds
        self.claimed |= kinds
        self.deadline = self.now + self.settings.watchdog
        if not lacking and track_accepted is not False:
            self.evidence = []
        self.evidence.append((reach, time))

        if self.settings.required - kinds:
            self.stop("claim_missing")
        elif objecting:
            self.stop("sign_rejected")
        elif track_accepted is False:
            self.cause, self.streak = "track_rejected", 0
        elif lacking:
            self.cause = "claim_missing"
        elif self.ceiling() == 0:
            self.cause = "range_too_short"
        else:
            self.cause, self.streak = "confirming", self.streak + 1
            if self.streak >= self.settings.n:
                self.stopped = False
            if self.release_ends is not None and self.now >= self.release_ends:
                self.release_ends = None
        if self.ceiling() == 0:
            self.stop(self.cause)
        if self.held():
            self.stopped = True

    def watch(self, signs: list[Sign]) -> list[Sign]:
        """Follows the watches through a frame, and returns its objecting signs."""
        if self.release_ends is None or self.now >= self.release_ends:
            self.excused = []
        objecting = [
            (box, aspect)
            for box, aspect in signs
            if aspect != "permissive"
            and share_a_point(box, self.region)
            and not any(same_place(box, place) for place in self.excused)
        ]
        new = [s for s in objecting if not any(same_place(s[0], w.box) for w in self.watches)]
        kept = []
        for watch in self.watches:
            is_hold = watch.is_hold(self.settings.m)
            sign = strictest(watch.box, signs if is_hold else objecting)
            if sign is None:
                self.lost = self.lost or is_hold
                continue
            watch.see(*sign)
            if watch.seen[-self.settings.n :] != ["permissive"] * self.settings.n:
                kept.append(watch)
        self.watches = kept + [Watch(box, [aspect]) for box, aspect in new]
        if len(self.watches) > MOST_WATCHES:
            self.lost, self.watches = True, self.watches[:MOST_WATCHES]
        self.excused = [(strictest(box, signs) or (box, ""))[0] for box in self.excused]
        return objecting

    def ceiling(self) -> int:
        assert self.deadline is not None
        top_kmh, lead = self.settings.top_kmh, self.settings.lead
        room = min(
            reach - speed(top_kmh) * (self.deadline - time + lead) for reach, time in self.evidence
        )
        allowed = [kmh for kmh in range(5, top_kmh + 1, 5) if need(kmh, self.settings) <= room]
        return max(allowed, default=0)

    def directive(self) -> tuple[str, str, int, Fraction | None]:
        """Action, cause, ceiling and expiry."""
        if self.held() or self.stopped:
            cause = "hold" if self.held() else self.cause
            return "stop", cause, 0, self.now + self.settings.watchdog
        confirmed = self.streak >= self.settings.n
        if confirmed and self.release_ends is None:
            return "proceed", "clear", self.ceiling(), self.deadline
        ceiling = min(self.ceiling(), self.settings.slow_kmh)
        return "slow", "released" if confirmed else self.cause, ceiling, self.deadline
