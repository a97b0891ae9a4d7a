"""The tags of section 4.3.3 of the Labels4Rails paper, and its rules for them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

TAGS = {
    "track_layout": (
        "straight",
        "curve",
        "parallel structures",
        "orthogonal structures",
        "unknown",
    ),
    "weather": ("sunny", "cloudy", "rainy", "snow", "foggy", "unknown"),
    "light": ("natural", "artificial", "uniform", "hard shadows", "dark", "bright", "unknown"),
    "time_of_day": ("day", "twilight", "night", "unknown"),
    "environment": ("rural", "urban", "station", "underground", "unknown"),
    "additional_attributes": ("obstruction", "duplicate"),
}


class Rule(NamedTuple):
    """At least one of these tags is set; exactly one, if they exclude each other."""

    group: str
    tags: tuple[str, ...]
    exclusive: bool


RULES = (
    Rule("track_layout", ("straight", "curve", "unknown"), exclusive=False),
    Rule("weather", ("sunny", "cloudy", "unknown"), exclusive=True),
    Rule("light", ("natural", "artificial", "unknown"), exclusive=False),
    Rule("light", ("uniform", "hard shadows"), exclusive=True),
    Rule("time_of_day", TAGS["time_of_day"], exclusive=True),
    Rule("environment", ("rural", "urban", "underground", "unknown"), exclusive=False),
)


def broken_rules(tags: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for rule in RULES:
        chosen = [tag for tag in rule.tags if tag in tags.get(rule.group, ())]
        if not chosen:
            yield f"{rule.group} needs one of: {', '.join(rule.tags)}"
        elif rule.exclusive and len(chosen) > 1:
            yield f"{rule.group} may have only one of: {', '.join(chosen)}"
    if set(tags.get("environment", ())) > {"unknown"}:
        yield "environment may have no other tag beside unknown"
