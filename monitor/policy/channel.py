"""The tables of a policy that the safety channel reads (POL-1), and its integer rules (SUP-7)."""

from typing import Annotated

from msgspec import Meta

from monitor.decide.ceiling import STEP_KMH, speed_mm_s, stopping_mm
from monitor.decide.supervisor import Rules
from monitor.policy.section import Section, millionths

Milliseconds = Annotated[int, Meta(ge=1, le=3_600_000)]
Frames = Annotated[int, Meta(ge=1, le=1000)]
Speed = Annotated[int, Meta(ge=STEP_KMH, le=400)]


class Channel(Section, frozen=True, kw_only=True):
    watchdog_ms: Milliseconds = 500
    heartbeat_ms: Milliseconds = 100
    max_delay_ms: Milliseconds = 250
    stall_ms: Milliseconds = 1000
    idle_ms: Milliseconds = 5000
    max_picture_age_ms: Milliseconds = 500
    clock_tolerance_ms: Milliseconds = 20
    pictures_remembered: Frames = 8
    camera_key_file: Annotated[str, Meta(pattern="^/")] | None = None
    frames_to_proceed: Frames = 3
    frames_to_hold: Frames = 3
    require_signs: bool = True
    require_track: bool = True
    sign_size_m: Annotated[float, Meta(ge=0.01, le=10)] = 0.5
    readable_sign_px: Annotated[int, Meta(ge=1, le=8192)] = 20
    max_release_s: Annotated[int, Meta(ge=1, le=86_400)] = 600

    def __post_init__(self) -> None:
        if not (self.require_signs or self.require_track):
            raise ValueError("require_signs and require_track cannot both be false")
        if not self.heartbeat_ms < self.watchdog_ms <= self.idle_ms:
            raise ValueError("it must hold that heartbeat_ms < watchdog_ms <= idle_ms")


class Train(Section, frozen=True, kw_only=True):
    braking_m_s2: Annotated[float, Meta(ge=0.01, le=10)] | None = None
    reaction_s: Annotated[float, Meta(ge=0, le=60)] | None = None
    top_speed_kmh: Speed | None = None
    slow_speed_kmh: Speed = 10
    overhang_m: Annotated[float, Meta(ge=0, le=1000)] = 3.0

    def needs_mm(self) -> tuple[int, ...]:
        if self.braking_m_s2 is None or self.reaction_s is None or self.top_speed_kmh is None:
            return ()
        braking_mm_s2 = millionths(self.braking_m_s2) // 1000
        reaction_ms = -(-millionths(self.reaction_s) // 1000)
        overhang_mm = -(-millionths(self.overhang_m) // 1000)
        speeds = range(STEP_KMH, self.top_speed_kmh + 1, STEP_KMH)
        return tuple(stopping_mm(kmh, braking_mm_s2, reaction_ms) + overhang_mm for kmh in speeds)


class Journal(Section, frozen=True, kw_only=True):
    ring_bytes: Annotated[int, Meta(ge=1)] = 4 << 30
    stop_on_failure: bool = True


def supervisor_rules(channel: Channel, train: Train, has_camera: bool) -> Rules:
    # A sealed frame's time is the camera's. Any other's is the stamp that its message echoed.
    sealed = channel.camera_key_file is not None
    return Rules(
        watchdog_us=channel.watchdog_ms * 1000,
        max_lag_us=(channel.max_picture_age_ms if sealed else channel.max_delay_ms) * 1000,
        lead_us=(channel.clock_tolerance_ms if sealed else channel.max_picture_age_ms) * 1000,
        frames_to_proceed=channel.frames_to_proceed,
        frames_to_hold=channel.frames_to_hold,
        needs_signs=channel.require_signs,
        needs_track=channel.require_track,
        top_speed_mm_s=speed_mm_s(train.top_speed_kmh or 0),
        slow_kmh=train.slow_speed_kmh,
        needs_mm=train.needs_mm() if has_camera else (),
    )
