"""Puts the camera, the zone and the certified track into an image's pixels (ZON-2, ZON-5)."""

from collections.abc import Sequence

from monitor.decide import sight, zone
from monitor.decide.corridor import HALF, Run
from monitor.decide.zone import MILLI, Survey, Zone
from monitor.decode.certificate import TrackClaim
from monitor.measure.pixels import Pixels
from monitor.policy import Policy
from monitor.policy.camera import Camera

Point = tuple[int, int]  # a row and a column of the image


def centre_line(certified: Sequence[Run], track: TrackClaim, image: Pixels) -> tuple[Point, ...]:
    """The image's pixels that hold the middles of the runs."""
    rows, columns = image.shape[:2]
    return tuple(
        (
            (2 * run.row + 1) * rows // (2 * track.height),
            (2 * run.left + run.width) * columns // (2 * track.width),
        )
        for run in certified
    )


def survey(policy: Policy, camera: Camera, width: int, points: Sequence[Point]) -> Survey:
    """For an image of the camera's proportions that is `width` pixels wide."""
    lens, width_mm = camera.lens(width), round(policy.zone.width_m * MILLI)
    limits = Zone(
        left_mm=0 if policy.zone.side == "right" else width_mm,
        right_mm=0 if policy.zone.side == "left" else width_mm,
        height_mm=round(policy.zone.height_m * MILLI),
        sign_mm=round(policy.channel.sign_size_m * MILLI),
        radius_mm=round(policy.track.min_radius_m * MILLI),
        start_mm=round(policy.track.max_start_offset_m * MILLI),
    )
    line = [
        zone.mark(MILLI * row + HALF, MILLI * column + HALF, zone.LINE_ERROR_MM, lens)
        for row, column in points
    ]
    bottom = MILLI * camera.height * width // camera.width
    under_train = zone.mark(bottom, lens.track_column, limits.start_mm, lens)
    sign_px = sight.readable_px(policy.channel.readable_sign_px, policy.signs.min_side_px)
    # Enlarging a picture makes no sign more readable.
    focal = camera.lens(min(width, camera.width)).focal
    sight_mm = sight.full_sight_mm(focal, limits.sign_mm, sign_px)
    return Survey(lens, limits, line or [under_train], sign_px, sight_mm)
