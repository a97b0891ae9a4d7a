"""The camera's table, and what it means in the pixels of the maps (COR-3)."""

from typing import Annotated

from msgspec import Meta

from monitor.decide.corridor import View
from monitor.policy.section import PolicyError, Section, Side

Length = Annotated[float, Meta(ge=0.001, le=100_000)]
Place = Annotated[float, Meta(ge=-100_000, le=100_000)]


class Camera(Section, frozen=True, kw_only=True):
    width: Side
    height: Side
    focal_px: Length
    horizon_row: Place
    horizon_tolerance_px: Annotated[float, Meta(ge=0, le=8192)]
    track_column: Place
    height_m: Length
    rail_spacing_m: Length

    def __post_init__(self) -> None:
        if self.horizon_row + self.horizon_tolerance_px >= self.height:
            raise PolicyError("horizon_row plus horizon_tolerance_px must be less than height")

    def view(self, map_width: int, map_height: int, image_width: int) -> View:
        across, down = 1000 * map_width / self.width, 1000 * map_height / self.height
        return View(
            horizon=round(self.horizon_row * down),
            tolerance=round(self.horizon_tolerance_px * down),
            track_column=round(self.track_column * across),
            row_mm=round(self.focal_px * self.height_m * down),
            width_mm=round(self.focal_px * self.rail_spacing_m * across),
            spacing_mm=round(self.rail_spacing_m * 1000),
            map_width=map_width,
            image_width=image_width,
        )
