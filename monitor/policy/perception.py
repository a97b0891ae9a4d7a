"""The tables of a policy that `check` reads."""

from typing import Annotated, Literal

from msgspec import Meta

from monitor.policy.section import Section, Share

Side = Annotated[int, Meta(ge=1, le=8192)]
Positive = Annotated[float, Meta(ge=0.001, le=100_000)]


class Limits(Section, frozen=True, kw_only=True):
    certificate_bytes: Annotated[int, Meta(ge=1, le=1 << 30)] = 64 << 20
    image_width: Side = 8192
    image_height: Side = 8192
    map_width: Side = 8192
    map_height: Side = 8192
    signs: Annotated[int, Meta(ge=0, le=1024)] = 32


class Signs(Section, frozen=True, kw_only=True):
    min_side_px: Side = 16


class Gate(Section, frozen=True, kw_only=True):
    voting: Literal["pmv", "mcv"] = "pmv"
    theta: Annotated[float, Meta(ge=0.001, le=0.999)] = 0.46
    gamma: Share = 0.56


class Camera(Section, frozen=True, kw_only=True):
    width: Side
    height: Side
    focal_px: Positive
    horizon_row: float
    horizon_tolerance_px: float
    track_column: float
    height_m: Positive
    rail_spacing_m: Positive
