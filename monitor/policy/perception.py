"""The tables of a policy that `check` reads."""

import math
from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta

from monitor.decide.codes import Code
from monitor.decide.conditions import Bands
from monitor.policy.section import PolicyError, Section, Share, at_least, at_most, between

Side = Annotated[int, Meta(ge=1, le=8192)]
Positive = Annotated[float, Meta(ge=0.001, le=100_000)]
Size = Annotated[float, Meta(ge=0, le=100_000)]
Interval = tuple[Size, Size]


class Limits(Section, frozen=True, kw_only=True):
    certificate_bytes: Annotated[int, Meta(ge=1, le=1 << 30)] = 64 << 20
    image_width: Side = 8192
    image_height: Side = 8192
    map_width: Side = 8192
    map_height: Side = 8192
    signs: Annotated[int, Meta(ge=0, le=1024)] = 32


class Signs(Section, frozen=True, kw_only=True):
    min_side_px: Side = 18
    aspect: Interval = (0.6, 1.5)
    area: Interval = (0.12, 0.34)
    min_balance: Share = 0.72
    separation: Interval = (5.0, 9.5)
    min_fill: Size = 11.2
    taper: Interval = (0.17, 0.48)
    min_roundness: Share = 0.83
    min_contrast: Size = 28
    min_face_level: Share = 0.7
    max_bar_brightness: Size = 0.56
    max_bar_level: Size = 0.26
    max_housing_brightness: Size = 0.6
    max_housing_level: Size = 0.42
    # Half of the 45 degrees between two aspects would let one bar pass as both (SIG-8).
    angle_tolerance_deg: Annotated[float, Meta(ge=0, le=22)] = 11

    @cached_property
    def bands(self) -> Bands:
        return {
            Code.SIGN_SIZE: at_least(self.min_side_px),
            Code.SIGN_ASPECT: between(*self.aspect),
            Code.SIGN_HALVES: at_least(1),
            Code.SIGN_AREA: between(*self.area),
            Code.SIGN_BALANCE: at_least(self.min_balance),
            Code.SIGN_SEPARATION: between(*self.separation),
            Code.SIGN_FILL: at_least(self.min_fill),
            Code.SIGN_LEAST_TAPER: at_least(self.taper[0]),
            Code.SIGN_MOST_TAPER: at_most(self.taper[1]),
            Code.SIGN_ROUNDNESS: at_least(self.min_roundness),
            Code.SIGN_CONTRAST: at_least(self.min_contrast),
            Code.SIGN_FACE_LEVEL: at_least(self.min_face_level),
            Code.SIGN_BAR_BRIGHTNESS: at_most(self.max_bar_brightness),
            Code.SIGN_BAR_LEVEL: at_most(self.max_bar_level),
            Code.SIGN_HOUSING_BRIGHTNESS: at_most(self.max_housing_brightness),
            Code.SIGN_HOUSING_LEVEL: at_most(self.max_housing_level),
            Code.SIGN_ANGLE: at_most(math.tan(math.radians(self.angle_tolerance_deg))),
        }


class StopSigns(Signs, frozen=True, kw_only=True):
    """The wider tolerances within which a crop looks like stop (SIG-9)."""

    min_side_px: Side = 10
    aspect: Interval = (0.4, 2.5)
    area: Interval = (0.06, 0.45)
    min_balance: Share = 0.5
    separation: Interval = (4.0, 12.0)
    min_fill: Size = 10.5
    taper: Interval = (0.05, 0.6)
    min_roundness: Share = 0.6
    min_contrast: Size = 14
    min_face_level: Share = 0.45
    max_bar_brightness: Size = 0.8
    max_bar_level: Size = 0.55
    max_housing_brightness: Size = 0.75
    max_housing_level: Size = 0.9
    angle_tolerance_deg: Annotated[float, Meta(ge=0, le=22)] = 22

    def require_wider_than(self, signs: Signs) -> None:
        for code, (least, most) in signs.bands.items():
            if not self.bands[code][0] <= least <= most <= self.bands[code][1]:
                raise PolicyError(
                    f"[signs]: the limits on {code} must be in order, and within [stop_signs]"
                )


class Gate(Section, frozen=True, kw_only=True):
    voting: Literal["pmv", "mcv"] = "pmv"
    theta: Annotated[float, Meta(ge=0.001, le=0.999)] = 0.46
    gamma: Share = 0.56

    @cached_property
    def bands(self) -> Bands:
        return {
            Code.TRACK_CONFIDENCE: at_least(self.gamma),
            Code.TRACK_EMPTY: at_least(1),
            Code.TRACK_FULL: at_least(1),
            Code.TRACK_IDENTICAL_MAPS: at_most(0),
        }


class Camera(Section, frozen=True, kw_only=True):
    width: Side
    height: Side
    focal_px: Positive
    horizon_row: float
    horizon_tolerance_px: float
    track_column: float
    height_m: Positive
    rail_spacing_m: Positive
