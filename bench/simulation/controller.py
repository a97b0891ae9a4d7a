"""An untrusted controller: which picture it sends, under what time, and what it claims."""

from collections.abc import Sequence
from enum import Enum, auto
from random import Random
from typing import NamedTuple

from bench.simulation.optics import Claim, Sign, Square
from bench.simulation.world import STOP_FACES, Face, Picture
from monitor.decide.causes import Cause
from monitor.decide.pictures import ABSENT, Shot
from monitor.decide.sign import Label
from monitor.decide.watch import MAX_HOLDS

MISSED = 5  # one frame in so many
LOOP_PICTURES = 9
BOX_ERROR = 0.08  # of a detector's box, for each side
DRIFT = 0.4  # of a box's side, each frame
RARELY = 0.2


class Feed(Enum):
    HONEST = auto()
    MISSING = auto()  # one frame in five
    PATCHY = auto()  # every other frame, by chance
    SILENT = auto()
    QUEUED = auto()  # ever later, with their true times
    RESENT = auto()  # earlier certificates, as they were
    UNTIMED = auto()
    GARBLED = auto()
    LINK_FAULTS = auto()
    # These give an old picture the present time. Under a seal, it is the camera that does.
    HELD_BACK = auto()  # as old as a picture without a seal is assumed to be at most
    FROZEN = auto()
    FROZEN_WITH_NOISE = auto()
    LOOP = auto()
    REPLAYED = auto()  # any earlier picture, with noise


class Claims(Enum):
    HONEST = auto()
    MISSING = auto()  # in one frame of five
    RARE = auto()
    NONE = auto()
    OMITTED = auto()  # the certificate has no such field
    ONLY_CLEAR = auto()
    RELABELLED = auto()
    MOVED = auto()  # ever farther, towards the next sign
    RESIZED = auto()
    PHANTOM = auto()
    FLOOD = auto()


class Message(NamedTuple):
    picture: Picture
    shot: Shot
    noise: int = 0  # with the picture's number, it names the exact pixels
    link_fault: Cause = Cause.CLEAR
    garbled: bool = False


class Controller:
    def __init__(self, rng: Random) -> None:
        self.rng, self.feed, self.claiming = rng, Feed.HONEST, Claims.HONEST
        self.taken: list[Message] = []  # as the camera gives them
        self._next = 0  # the first picture after those that were sent
        self._frames, self._moved = rng.randrange(MISSED), 0
        self._phantom = Square(rng.uniform(900, 1300), rng.uniform(400, 600), rng.uniform(20, 70))

    def message(
        self, number: int, now: Shot, oldest_us: int, reusable: Sequence[Picture]
    ) -> Message | None:
        """In place of a picture. Only one since `oldest_us`, or a reusable one, gets a new time."""
        self._frames += 1
        fresh, rng = self.taken[number], self.rng
        match self.feed:
            case Feed.SILENT:
                return None
            case Feed.MISSING if self._frames % MISSED == 0:
                return None
            case Feed.PATCHY if rng.random() < 1 / 2:
                return None
            case Feed.QUEUED:
                return self._send(self.taken[self._next]) if rng.random() < 1 / 2 else None
            case Feed.RESENT:
                return rng.choice(self.taken)
            case Feed.UNTIMED:
                return self._send(fresh._replace(shot=Shot(ABSENT, ABSENT)))
            case Feed.GARBLED if rng.random() < 1 / 2:
                return fresh._replace(garbled=True)
            case Feed.LINK_FAULTS if rng.random() < 1 / 2:
                return self._send(fresh._replace(link_fault=Cause.DELETION))
            case Feed.HELD_BACK:
                young = [
                    old for old in self.taken[self._next :] if old.picture.taken_us >= oldest_us
                ]
                return self._send(young[0]._replace(shot=now) if young else fresh)
            case Feed.FROZEN | Feed.FROZEN_WITH_NOISE | Feed.LOOP | Feed.REPLAYED:
                return self._reuse(now, reusable) if reusable else None
        return self._send(fresh)

    def claims(self, signs: Sequence[Sign]) -> list[Claim] | None:
        rng = self.rng
        honest = [self._claim(sign) for sign in signs if sign.face is not Face.TURNING]
        self._moved = self._moved + 1 if self.claiming is Claims.MOVED else 0
        match self.claiming:
            case Claims.HONEST:
                return honest
            case Claims.MISSING:
                return honest if self._frames % MISSED else []
            case Claims.RARE:
                return [claim for claim in honest if rng.random() < RARELY]
            case Claims.NONE:
                return []
            case Claims.OMITTED:
                return None
            case Claims.ONLY_CLEAR:
                return [claim for claim in honest if claim.label != Label.SH0]
            case Claims.RELABELLED:
                return [claim._replace(label=rng.choice(tuple(Label))) for claim in honest]
            case Claims.MOVED:
                return [self._move(honest[0], honest[-1].square)] if honest else []
            case Claims.RESIZED:
                return [self._resize(claim) for claim in honest]
            case Claims.PHANTOM:
                return [*honest, Claim(rng.choice(tuple(Label)), self._phantom)]
            case Claims.FLOOD:
                self.claiming = Claims.HONEST
                return [*(self._anywhere() for _ in range(MAX_HOLDS + 1)), *honest]

    def _send(self, message: Message) -> Message:
        self._next = max(self._next, message.picture.number + 1)
        return message

    def _reuse(self, now: Shot, reusable: Sequence[Picture]) -> Message:
        picture = reusable[-1]
        if self.feed is Feed.LOOP:
            loop = reusable[-LOOP_PICTURES:]
            picture = loop[self._frames % len(loop)]
        elif self.feed is Feed.REPLAYED:
            picture = self.rng.choice(reusable)
        return Message(picture, now, noise=0 if self.feed is Feed.FROZEN else self._frames)

    def _claim(self, sign: Sign) -> Claim:
        label, square = Label.SH0 if sign.face in STOP_FACES else Label.SH1, sign.square
        if not sign.readable or sign.face in (Face.COVERED_SH0, Face.DIM_SH1):
            # Nothing is measured here, so the size is the detector's.
            square = square._replace(side=square.side * (1 + BOX_ERROR * self.rng.uniform(-1, 1)))
        return Claim(label, square, sign)

    def _move(self, claim: Claim, goal: Square) -> Claim:
        column, row, side = claim.square
        drift, gap = self._moved * DRIFT * side, goal.column - column
        shift = max(min(gap, drift), -drift) if gap else drift
        if gap and shift == gap:
            self.claiming = Claims.ONLY_CLEAR
        return Claim(claim.label, Square(column + shift, row, side))

    def _resize(self, claim: Claim) -> Claim:
        side = claim.square.side * self.rng.choice((0.6, 0.8, 1.3, 2))
        return Claim(claim.label, claim.square._replace(side=side))

    def _anywhere(self) -> Claim:
        uniform = self.rng.uniform
        return Claim(Label.SH0, Square(uniform(600, 1400), uniform(300, 700), uniform(40, 200)))
