"""A cab view painted around a track's shape."""

import cv2
import numpy as np

from controller.common.images import Pixels
from controller.datasets.labels4rails.camera import Floats
from controller.training.track.render.look import Look, vary
from controller.training.track.render.paint import (
    between,
    modulate,
    noise_patch,
    noise_through,
    polygon,
    stripe,
)
from controller.training.track.render.shape import FOCAL_PER_WIDTH, RAIL_SPACING_M, Shape

SLEEPER_PITCH_M = 0.6
SLEEPERS_SEEN_M = 45
REPEAT_M = 200  # the scenery passes again after this distance
Offset = float | Floats  # of a track from the ego track, in metres; one value, or one a row


def render_scene(
    rng: np.random.Generator, shape: Shape, look: Look, travelled_m: float = 0
) -> Pixels:
    """The same generator state gives the same place, seen from `travelled_m` further on."""
    picture = _land(rng, shape, look)
    ground = picture[-len(shape.rows) :]
    tracks = [*_neighbours(rng, shape, look.neighbours), 0.0]
    _verges(rng, picture, shape, look, tracks)
    for offset in tracks:
        _sleepers(rng, picture, shape, look, offset, travelled_m)
    grain = rng.uniform(1, 3) * shape.size[0] / 1024
    modulate(ground, noise_patch(rng, ground, rng.choice((0, 0.5)), grain), look.gravel)
    modulate(ground, _ground_noise(rng, shape, ground, 1, travelled_m), look.patches)
    for _ in range(look.clutter):
        _clutter(rng, picture, shape, look)
    for offset in tracks:
        _rails(rng, picture, shape, look, offset)
    if look.shadows:
        pattern = _ground_noise(rng, shape, ground, 2, travelled_m)
        shade = np.clip((np.arange(256) - rng.uniform(90, 150)) * rng.uniform(4, 20), 0, 128)
        modulate(ground, np.asarray(cv2.LUT(pattern, shade.astype(np.uint8))), look.shadows)
    _lineside(rng, picture, shape, look, tracks, travelled_m)
    if look.season == "tunnel":
        lit = np.minimum(rng.uniform(12, 50) / shape.distance_m, 1) * rng.uniform(0.3, 1)
        picture[: -len(ground)] //= 4
        ground[:] = ground * lit[:, None, None].astype(np.float32)
    return picture


def _land(rng: np.random.Generator, shape: Shape, look: Look) -> Pixels:
    width, height = shape.size
    picture = np.empty((height, width, 3), np.uint8)
    cv2.rectangle(picture, (0, 0), shape.size, look.sky.tolist(), cv2.FILLED)
    columns = np.linspace(0, width, 60)
    for haze, rise in ((0.7, 0.22), (0.35, 0.12), (0.1, 0.05)):
        ridge = np.abs(np.cumsum(rng.normal(0, rise / 6, 60)) + rng.normal(0, rise / 2))
        outline = np.column_stack([columns, shape.rows[0] - ridge * height])
        hill = look.foliage + haze * (look.sky - look.foliage)
        polygon(picture, np.vstack([outline, (width, height), (0, height)]), hill)
    cv2.rectangle(picture, (0, int(shape.rows[0])), shape.size, look.ground.tolist(), cv2.FILLED)
    return picture


def _neighbours(rng: np.random.Generator, shape: Shape, count: int) -> list[Offset]:
    tracks: list[Offset] = []
    outermost = {-1: 0.0, 1: 0.0}
    for side in rng.choice((-1, 1), count).tolist():
        joins = not outermost[side] and rng.random() < 0.3
        outermost[side] += side * rng.uniform(3.8, 6)
        apart = np.clip((shape.distance_m - rng.uniform(0, 50)) / rng.uniform(35, 70), 0, 1)
        apart = apart * apart * (3 - 2 * apart)
        share = (apart if rng.random() < 0.4 else 1 - apart) if joins else 1
        tracks.append(outermost[side] * share)
    return tracks


def _verges(
    rng: np.random.Generator, picture: Pixels, shape: Shape, look: Look, tracks: list[Offset]
) -> None:
    def edge(offset: Offset, ragged_m: float) -> Floats:
        return shape.line(offset + np.cumsum(rng.normal(0, ragged_m, len(shape.rows))))

    for side in (-1, 1):
        for offset in np.sort(rng.uniform(2.5, 12, 3)) * side:
            colour = vary(rng, (look.ground, look.ground, look.foliage)[rng.integers(3)], 0.2)
            between(picture, edge(offset, 0.06), shape.line(side * 300), colour)
    for track in tracks:
        for half_width, spread in ((rng.uniform(2, 3.6), 0.2), (rng.uniform(1.4, 2.2), 0.03)):
            colour = vary(rng, look.ballast, spread)
            between(picture, edge(track - half_width, 0.02), edge(track + half_width, 0.02), colour)
        half_width = rng.uniform(0.15, 1.2)
        stain = vary(rng, look.ballast, 0.12)
        between(picture, edge(track - half_width, 0.005), edge(track + half_width, 0.005), stain)


def _sleepers(
    rng: np.random.Generator,
    picture: Pixels,
    shape: Shape,
    look: Look,
    offset: Offset,
    travelled_m: float,
) -> None:
    phase = (rng.uniform() - travelled_m) % SLEEPER_PITCH_M
    near = np.arange(shape.distance_m[-1] - phase, SLEEPERS_SEEN_M, SLEEPER_PITCH_M)
    far = near + rng.uniform(0.2, 0.36)
    track = Shape(shape.size, shape.columns(offset), shape.scale)
    half = rng.uniform(1.1, 1.3)
    corners = [
        track.place(*at)[:2] for at in ((near, -half), (near, half), (far, half), (far, -half))
    ]
    for distance, points in zip(near, np.transpose(corners, (2, 0, 1)), strict=True):
        contrast = 1 - distance / SLEEPERS_SEEN_M / 1.3
        polygon(picture, points, look.ballast + contrast * (look.sleeper - look.ballast))


def _ground_noise(
    rng: np.random.Generator, shape: Shape, ground: Pixels, roughness: float, travelled_m: float
) -> Pixels:
    """Noise that lies on the ground, so that it shrinks with distance."""
    growth = (shape.scale[-1] - shape.scale[0]) / len(shape.scale)
    scale = np.array([0, growth, shape.scale[0]])
    across = np.array([1, 0, -shape.centre[-1]]) + rng.uniform(0, 100) * scale
    along = np.array([0, 0, FOCAL_PER_WIDTH * shape.size[0]])
    along = along + (travelled_m + rng.uniform(0, 100)) * scale
    to_tile = np.array([across * rng.uniform(4, 16), along * rng.uniform(1, 10), scale])
    return noise_through(to_tile, ground, roughness)


def _clutter(rng: np.random.Generator, picture: Pixels, shape: Shape, look: Look) -> None:
    """Crossings, guard rails, cable ducts, platforms and heaps."""
    colour = vary(rng, (look.ballast, look.rail_side, look.rail_top)[rng.integers(3)], 0.3)
    kind, side, distance = rng.random(), rng.choice((-1, 1)), rng.uniform(8, 80)
    if kind < 0.15:
        half = rng.uniform(0.6, 12)
        distances = distance + rng.uniform(1, 10) * np.array([0, 0, 1, 1])
        corners = shape.place(distances, half * np.array([-1, 1, 1, -1]))[:2]
        polygon(picture, np.transpose(corners), colour)
    elif kind < 0.25:
        present = (np.abs(shape.distance_m - distance) < rng.uniform(10, 60)).astype(np.float64)
        for offset in rng.uniform(0.3, 0.55) * np.array([-1, 1]):
            left, right = shape.columns(offset - 0.05), shape.columns(offset + 0.05)
            stripe(picture, left, right, colour, present)
    elif kind < 0.65:
        offset = side * rng.uniform(1.3, 5)
        outer = shape.line(offset + side * rng.lognormal(-1.3, 1), rng.exponential(0.2))
        between(picture, shape.line(offset), outer, colour)
    else:
        places = shape.place(rng.uniform(8, 60, 25), rng.normal(side, 2.5, 25))
        heap = vary(rng, look.ground, 0.3).tolist()
        for column, row, scale in zip(*places, strict=True):
            axes = (scale * rng.uniform((0.05, 0.02), (0.4, 0.12))).astype(int).tolist()
            cv2.ellipse(picture, (int(column), int(row)), axes, 0, 0, 360, heap, cv2.FILLED)


def _rails(
    rng: np.random.Generator, picture: Pixels, shape: Shape, look: Look, offset: Offset
) -> None:
    head, height = rng.uniform(0.028, 0.042), rng.uniform(0.04, 0.18)
    stain, sun = rng.uniform(0, 0.7), rng.normal(0, 0.07)
    for side in (-1, 1):
        top = shape.columns(offset + side * RAIL_SPACING_M / 2)
        slope = np.clip(np.gradient(top), -4, 4)
        foot = top - slope * height * shape.scale
        reach = head * shape.scale
        shadow = foot + sun * shape.scale
        stripe(picture, shadow - 3 * reach, shadow + 3 * reach, look.rail_side, stain)
        web = np.minimum(top, foot) - 1.2 * reach, np.maximum(top, foot) + 1.2 * reach
        stripe(picture, *web, look.rail_side)
        stripe(picture, top - reach, top + reach, vary(rng, look.rail_top, 0.1))


def _lineside(
    rng: np.random.Generator,
    picture: Pixels,
    shape: Shape,
    look: Look,
    tracks: list[Offset],
    travelled_m: float,
) -> None:
    """Trees, posts and houses, the far ones first."""
    count = int(rng.integers(10, 110))
    distances = (rng.uniform(0, REPEAT_M, count) - travelled_m) % REPEAT_M
    sides, kinds = rng.choice((-1, 1), count), rng.random(count)
    left, right = min(map(np.min, tracks)), max(map(np.max, tracks))
    clear = np.where(kinds < 0.15, rng.uniform(2.2, 4, count), 5.5 + rng.exponential(7, count))
    columns, rows, scales = shape.place(distances, np.where(sides < 0, left, right) + sides * clear)
    sizes = rng.uniform((1, 2), (2.6, 11), (count, 2))
    shades = rng.lognormal(0, 0.3, (count, 1)) * rng.lognormal(0, 0.08, (count, 3))
    paints = rng.uniform(20, 200, (count, 1)) * rng.uniform(0.7, 1.2, (count, 3))
    levels = np.linspace(0, 1, 14)
    crowns = (1 - levels) ** rng.uniform(0.4, 1.1, (count, 1)) * rng.uniform(0.6, 1, (count, 14))
    box = np.array([(-1, 0), (1, 0), (1, -1), (-1, -1)])
    for i in np.argsort(-distances):
        if not shape.distance_m[-1] < distances[i] < shape.distance_m[0]:
            continue
        if kinds[i] < 0.15:
            outline, colour = box * (0.07, sizes[i, 1] / 2), paints[i]
        elif kinds[i] < 0.19:
            outline, colour = box * (sizes[i, 0], 3), paints[i]
        else:
            half = np.column_stack([crowns[i], -levels]) * sizes[i]
            outline, colour = np.vstack([half, half[::-1] * (-1, 1)]), look.foliage * shades[i]
        haze = distances[i] / REPEAT_M / 4
        points = outline * scales[i] + (columns[i], rows[i])
        polygon(picture, points, colour + haze * (look.sky - colour))
    modulate(picture, noise_patch(rng, picture, 1, shape.size[0] / 700), look.patches / 2)
