"""The policies under which the simulator runs: examples/train.toml, and changes to it."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from monitor.decide.zone import MILLI
from monitor.judge.zone import survey
from monitor.policy import Policy
from monitor.policy.rules import supervisor_rules

EXAMPLE_POLICY = Policy.load(Path(__file__).parents[2] / "examples" / "train.toml")


class Setup:
    """A policy, with what follows from it. Keywords are changes to the example's tables."""

    def __init__(self, name: str, **tables: dict[str, Any]) -> None:
        changed = {key: replace(getattr(EXAMPLE_POLICY, key), **new) for key, new in tables.items()}
        self.name, self.policy = name, replace(EXAMPLE_POLICY, **changed)
        assert self.policy.camera is not None
        self.camera, self.rules = self.policy.camera, supervisor_rules(self.policy)
        self.sight_m = survey(self.policy, self.camera, self.camera.width, ()).sight_mm / MILLI
        self.tolerance_us = self.policy.channel.clock_tolerance_ms * MILLI

    def __repr__(self) -> str:
        return self.name


EXAMPLE = Setup("EXAMPLE")
# The others brake harder, see less far or need fewer frames, so that a run takes fewer events.
TRAM = Setup(
    "TRAM",
    train={"braking_m_s2": 2.5, "reaction_s": 0.3, "top_speed_kmh": 30, "overhang_m": 1},
    channel={"watchdog_ms": 1000, "frames_to_proceed": 2, "readable_sign_px": 28},
)
TROLLEY = Setup(
    "TROLLEY",
    train={"braking_m_s2": 5, "reaction_s": 0, "top_speed_kmh": 25, "overhang_m": 0},
    channel={
        "watchdog_ms": 1200,
        "frames_to_proceed": 1,
        "frames_to_hold": 1,
        "readable_sign_px": 36,
        "max_picture_age_ms": 200,
        "require_signs": False,
    },
)
LONG_NOSE = Setup(
    "LONG_NOSE",
    train={"braking_m_s2": 1.5, "reaction_s": 0.5, "top_speed_kmh": 22, "overhang_m": 12},
    channel={
        "watchdog_ms": 1500,
        "frames_to_proceed": 2,
        "frames_to_hold": 2,
        "max_picture_age_ms": 1000,
        "require_track": False,
    },
)
