"""The camera's table, and what it means in the pixels of the maps (COR-3) or the image (ZON-1)."""

from typing import Annotated

from msgspec import Meta

from monitor.decide.corridor import MILLI, View
from monitor.decide.zone import Lens
from monitor.policy.section import LONGEST_SIDE, PolicyError, Section, Side

# Far beyond any camera. The bounds keep out NaN, the infinities, and a length that rounds to 0 mm.
LARGEST = 100_000
Length = Annotated[float, Meta(ge=1 / MILLI, le=LARGEST)]
Place = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]


class Camera(Section, frozen=True, kw_only=True):
    width: Side
    height: Side
    focal_px: Length
    horizon_row: Place
    horizon_tolerance_px: Annotated[float, Meta(ge=0, le=LONGEST_SIDE)]
    track_column: Place
    height_m: Length
    rail_spacing_m: Length

    def __post_init__(self) -> None:
        if self.horizon_row + self.horizon_tolerance_px >= self.height:
            raise PolicyError("horizon_row plus horizon_tolerance_px must be less than height")

    def view(self, map_width: int, map_height: int, image_width: int) -> View:
        # Thousandths of a map's pixel for each of the camera's; times metres, they give mm.
        across, down = MILLI * map_width / self.width, MILLI * map_height / self.height
        return View(
            horizon=round(self.horizon_row * down),
            tolerance=round(self.horizon_tolerance_px * down),
            track_column=round(self.track_column * across),
            row_mm=round(self.focal_px * self.height_m * down),
            width_mm=round(self.focal_px * self.rail_spacing_m * across),
            spacing_mm=round(self.rail_spacing_m * MILLI),
            map_width=map_width,
            image_width=image_width,
        )

    def lens(self, image_width: int) -> Lens:
        scale = MILLI * image_width / self.width
        return Lens(
            focal=max(round(self.focal_px * scale), 1),
            horizon=round(self.horizon_row * scale),
            tolerance=round(self.horizon_tolerance_px * scale),
            track_column=round(self.track_column * scale),
            height_mm=round(self.height_m * MILLI),
        )
