"""The tables that the search for Sh0 reads (POL-1), and its fixed limits (FND-4)."""

import math
from functools import cached_property
from types import MappingProxyType
from typing import Annotated, Literal

from msgspec import Meta

from monitor.decide.codes import Code
from monitor.decide.conditions import Bands
from monitor.policy.section import Section, Share, at_least, at_most

Metres = Annotated[float, Meta(ge=1, le=1000)]
Level = Annotated[int, Meta(ge=0, le=255)]

# Not in the policy: a sight means that the search finds signs, and it does so under these.
FOUND_BANDS: Bands = MappingProxyType(
    {
        Code.FOUND_LIKENESS: at_least(0.88),
        Code.FOUND_CONTRAST: at_least(0.12),
        Code.SIGN_BALANCE: at_least(0.6),
        Code.SIGN_LEAST_TAPER: at_least(0.12),
        Code.SIGN_MOST_TAPER: at_most(0.5),
        Code.SIGN_ROUNDNESS: at_least(0.77),
        Code.SIGN_FACE_LEVEL: at_least(0.5),
        Code.SIGN_HOUSING_LEVEL: at_most(0.33),
        Code.SIGN_ANGLE: at_most(math.tan(math.radians(14))),
    }
)


class Zone(Section, frozen=True, kw_only=True):
    width_m: Metres = 4
    height_m: Metres = 6
    side: Literal["both", "left", "right"] = "both"


class Sight(Section, frozen=True, kw_only=True):
    min_light: Level = 16
    min_contrast: Level = 30
    max_blur: Share = 0.13
    min_row: Share = 0.2
    min_column: Share = 0.1
    min_skyline: Share = 0.07

    @cached_property
    def bands(self) -> Bands:
        bands = {
            Code.IMAGE_PROPORTIONS: at_most(1),
            Code.SIGN_CLUTTER: at_most(1),
            Code.SIGHT_DARK: at_least(self.min_light),
            Code.SIGHT_CONTRAST: at_least(self.min_contrast),
            Code.SIGHT_BLUR: at_most(self.max_blur),
            Code.SIGHT_BLANK: at_least(1),
            Code.SIGHT_SHADE: at_least(self.min_row),
            Code.SIGHT_COVER: at_least(self.min_column),
            Code.SIGHT_SKYLINE: at_least(self.min_skyline),
            Code.SIGHT_VIEW: at_least(0),
        }
        return MappingProxyType(bands)
