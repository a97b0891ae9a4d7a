"""The counts of Tables 5 and 6 in the Labels4Rails paper, for any data set."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from controller.datasets.labels4rails.annotation import POSITIONS, Annotation
from controller.datasets.labels4rails.tags import TAGS


@dataclass
class Stats:
    frames: int = 0
    frames_with: Counter[str] = field(default_factory=Counter)
    tracks: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(POSITIONS, 0)))
    switches: Counter[str] = field(default_factory=Counter)
    signs: Counter[str] = field(default_factory=Counter)
    tags: dict[str, Counter[str]] = field(
        default_factory=lambda: {group: Counter(dict.fromkeys(TAGS[group], 0)) for group in TAGS}
    )

    def add(self, annotation: Annotation) -> None:
        kinds = {switch.kind for switch in annotation.switches.values()}
        layout = annotation.tags.get("track_layout", ())
        self.frames += 1
        for name, holds in {
            "switches": bool(kinds),
            "merges": "merge" in kinds,
            "forks": "fork" in kinds,
            "several_tracks": len(annotation.tracks) > 1,
            "several_tracks_and_switches": len(annotation.tracks) > 1 and bool(kinds),
            "no_ego_track": annotation.ego is None,
            "straight_and_curve": "straight" in layout and "curve" in layout,
            "signs": bool(annotation.extras.signs),
            "unconfirmed_proposals": bool(annotation.extras.model_labelled),
        }.items():
            self.frames_with[name] += holds
        self.tracks.update(track.position for track in annotation.tracks.values())
        self.switches.update(switch.label for switch in annotation.switches.values())
        self.signs.update(sign.label for sign in annotation.extras.signs.values())
        for group, tags in annotation.tags.items():
            self.tags.setdefault(group, Counter()).update(dict.fromkeys(tags, 1))

    def as_json(self) -> dict[str, object]:
        return {
            "frames": self.frames,
            "frames_with": self.frames_with,
            **{name: _with_total(counts) for name, counts in self._objects().items()},
            "tags": self.tags,
        }

    def lines(self) -> Iterator[str]:
        yield _row("frames", self.frames)
        for name, count in self.frames_with.items():
            yield _row(f"  with {name.replace('_', ' ')}", count, self.frames)
        for name, counts in self._objects().items():
            yield ""
            yield _row(name, counts.total())
            for label, count in sorted(counts.items()):
                yield _row(f"  {label}", count, counts.total())
        for group, counts in self.tags.items():
            yield ""
            yield group
            for tag, count in counts.items():
                yield _row(f"  {tag}", count, self.frames)

    def _objects(self) -> dict[str, Counter[str]]:
        return {"tracks": self.tracks, "switches": self.switches, "signs": self.signs}


def _with_total(counts: Counter[str]) -> dict[str, int]:
    return {"total": counts.total(), **dict(sorted(counts.items()))}


def _row(name: str, count: int, whole: int = 0) -> str:
    bar = f"  {count / whole:4.0%} {'#' * round(30 * count / whole)}" if whole else ""
    return f"{name:36}{count:>9,}{bar}".rstrip()
