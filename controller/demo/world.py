"""The line, its signal, and the train on it with its camera."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from controller.common.images import Pixels
from controller.training.signs.render.scene import paste_face, sign_face
from controller.training.track.render.look import Look
from controller.training.track.render.paint import noise_patch, polygon
from controller.training.track.render.scene import render_scene
from controller.training.track.render.shape import Shape
from monitor import Action, Directive, Policy
from monitor.decide.sign import Label

POLICY_FILE = Path(__file__).with_name("policy.toml")
POLICY = Policy.load(POLICY_FILE)
SIZE = (1280, 720)
SCENERY_SEED = 4
SEEN_M = 180
CURVE_RADIUS_M, CURVE_LENGTH_M = 900, 260
SIGNAL_AT_M, SIGNAL_OFFSET_M, SIGNAL_HEIGHT_M = 75, 2.4, 2.2
ACCELERATION_M_S2 = 1.0
SUMMER = Look(
    season="summer",
    sky=np.array([240, 212, 180]),
    ground=np.array([60, 125, 95]),
    foliage=np.array([45, 90, 55]),
    ballast=np.array([122, 128, 134]),
    sleeper=np.array([80, 90, 102]),
    rail_top=np.array([215, 208, 204]),
    rail_side=np.array([38, 48, 68]),
    gravel=0.3,
    patches=0.1,
    shadows=0,
    neighbours=0,
    clutter=0,
)


@dataclass
class World:
    position_m: float = 0
    speed_m_s: float = 0
    aspect: Label = Label.SH0
    exposures: int = 0

    @property
    def to_signal_m(self) -> float:
        return SIGNAL_AT_M - self.position_m

    def drive(self, directive: Directive, seconds: float) -> None:
        """The train does what the monitor's directive says, and knows nothing else."""
        allowed_kmh = 0 if directive.action is Action.STOP else directive.ceiling_kmh
        assert POLICY.train.braking_m_s2
        limits = -POLICY.train.braking_m_s2 * seconds, ACCELERATION_M_S2 * seconds
        self.speed_m_s += float(np.clip(allowed_kmh / 3.6 - self.speed_m_s, *limits))
        self.position_m += self.speed_m_s * seconds

    def picture(self, blinded: bool = False) -> Pixels:
        shape = self.shape()
        picture = render_scene(np.random.default_rng(SCENERY_SEED), shape, SUMMER, self.position_m)
        if shape.distance_m[0] > self.to_signal_m > 1:
            self._paint_signal(picture, shape)
        if blinded:
            picture = np.asarray(cv2.convertScaleAbs(cv2.blur(picture, (91, 91)), None, 0.2, 205))
        # Without a sensor's noise, a standing train's pictures would be taken for a frozen camera.
        self.exposures += 1
        noise = noise_patch(np.random.default_rng(self.exposures), picture, 0, 1)
        return np.asarray(cv2.addWeighted(picture, 1, cv2.merge([noise] * 3), 1 / 32, -4))

    def shape(self) -> Shape:
        camera = POLICY.camera
        assert camera
        zoom = SIZE[0] / camera.width
        below_horizon = np.arange(SIZE[1], dtype=np.float64) - camera.horizon_row * zoom
        scale = below_horizon[below_horizon > camera.focal_px * zoom * camera.height_m / SEEN_M]
        scale /= camera.height_m
        ahead = camera.focal_px * zoom / scale
        # The line winds like a sine; the camera looks along its tangent.
        wave = 2 * np.pi / CURVE_LENGTH_M
        here, there = wave * self.position_m, wave * (self.position_m + ahead)
        aside = np.sin(there) - np.sin(here) - np.cos(here) * (there - here)
        aside_m = aside / (CURVE_RADIUS_M * wave**2)
        return Shape(SIZE, camera.track_column * zoom + aside_m * scale, scale)

    def _paint_signal(self, picture: Pixels, shape: Shape) -> None:
        # Nearer than the picture's last row, things go on growing and moving outwards.
        distance = max(self.to_signal_m, shape.distance_m[-1])
        column, row, scale = np.ravel(shape.place(np.array([distance]), 0))
        closer = distance / self.to_signal_m
        assert POLICY.camera
        row += (closer - 1) * scale * POLICY.camera.height_m
        scale *= closer
        column += SIGNAL_OFFSET_M * scale
        post = np.array([(-1, 0), (1, 0), (1, -1), (-1, -1)]) * (0.05, SIGNAL_HEIGHT_M)
        polygon(picture, post * scale + (column, row), np.array([150, 150, 150]))
        rng = np.random.default_rng(SCENERY_SEED)
        centre, height_px = (
            (column, row - SIGNAL_HEIGHT_M * scale),
            POLICY.channel.sign_size_m * scale,
        )
        paste_face(rng, picture, sign_face(rng, self.aspect), centre, round(height_px), ())
