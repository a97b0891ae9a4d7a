"""One frame's labels, in the Labels4Rails file format.

A `Document` is the file's JSON with every key in it; whoever saves edits that, so that unknown
keys survive. An `Annotation` is the checked view of the keys that we know.
"""

import codecs
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec

from controller.errors import InputError

Document = dict[str, Any]
Position = Literal["ego", "left", "right"]
SwitchKind = Literal["fork", "merge", "unknown"]
Direction = Literal["left", "right", "unknown"]
SignLabel = Literal["Sh0", "Sh1", "Wn7"]
Box = tuple[float, float, float, float]  # left, top, right, bottom

POSITIONS: tuple[Position, ...] = get_args(Position)
SIGN_LABELS: tuple[SignLabel, ...] = get_args(SignLabel)
MAX_FILE_BYTES = 4 << 20
MAX_RAIL_POINTS = 2000
# Labels4Rails stores an overflow as -2147483648. No real point lies this far out.
MAX_COORDINATE = 100_000


class Point(msgspec.Struct, frozen=True, gc=False):
    x: float
    y: float

    @property
    def plausible(self) -> bool:
        return abs(self.x) <= MAX_COORDINATE and abs(self.y) <= MAX_COORDINATE


class Rail(msgspec.Struct, frozen=True, gc=False):
    points: Annotated[tuple[Point, ...], msgspec.Meta(max_length=MAX_RAIL_POINTS)] = ()


class Track(msgspec.Struct, frozen=True, gc=False):
    position: Position = msgspec.field(name="relative position")
    left: Rail = msgspec.field(name="left rail", default=Rail())
    right: Rail = msgspec.field(name="right rail", default=Rail())


class Boxed(msgspec.Struct, frozen=True, gc=False, kw_only=True):
    marks: tuple[Point, ...] = ()

    def box(self, size: tuple[int, int]) -> Box | None:
        """The part inside the picture; None if that is empty. Marks are any opposite corners."""
        if len(self.marks) != 2 or not all(mark.plausible for mark in self.marks):
            return None
        left, right = sorted(min(max(mark.x, 0), size[0]) for mark in self.marks)
        top, bottom = sorted(min(max(mark.y, 0), size[1]) for mark in self.marks)
        return (left, top, right, bottom) if left < right and top < bottom else None


class Switch(Boxed, frozen=True, gc=False):
    kind: SwitchKind
    direction: Direction
    track_ids: tuple[int | str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.kind}-{self.direction}"


class Sign(Boxed, frozen=True, gc=False):
    label: SignLabel


class Extras(msgspec.Struct, frozen=True, gc=False):
    """What Labels4Rails has no place for."""

    version: Literal[1]
    signs: dict[str, Sign] = {}
    # Proposals that nobody has confirmed: "tracks/0", "switches/1", "tags/weather".
    model_labelled: tuple[str, ...] = ()


class Annotation(msgspec.Struct, frozen=True, gc=False):
    tracks: dict[str, Track]
    switches: dict[str, Switch] = {}
    tags: dict[str, tuple[str, ...]] = msgspec.field(name="tag groups", default={})
    extras: Extras = msgspec.field(name="railcert", default=Extras(1))

    @property
    def ego(self) -> Track | None:
        return next((track for track in self.tracks.values() if track.position == "ego"), None)


_DECODER = msgspec.json.Decoder(Annotation)


def parse_annotation(data: bytes, source: object) -> Annotation:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{source}: larger than {MAX_FILE_BYTES >> 20} MiB")
    try:
        return _DECODER.decode(data.removeprefix(codecs.BOM_UTF8))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{source}: not a Labels4Rails annotation: {error}") from error


def read_bytes(path: Path) -> bytes:
    """No more of the file than it takes to see that it is too large."""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_FILE_BYTES) + 1)


def read_annotation(path: Path) -> Annotation:
    return parse_annotation(read_bytes(path), path)
