"""The ride. Only the signal and the faults follow a plan: the train follows the monitor."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from controller.demo import lies
from controller.demo.world import POLICY, World
from controller.images import Pixels
from controller.run.link import Link
from controller.run.overlay import annotate
from controller.run.perception import Claims, Perception
from monitor import Action, Directive
from monitor.decide.sign import Label

FRAME_S = 0.25


@dataclass(frozen=True)
class Scene:
    """It lasts `seconds`, or until the world is `done`; by then the directive must be `ends_in`."""

    title: str
    seconds: float
    ends_in: Action
    done: Callable[[World], bool] = lambda _: False
    aspect: Label = Label.SH1
    lie: Callable[[Claims], Claims] = lambda claims: claims
    blinded: bool = False
    hangs: bool = False


SCENES = (
    Scene("The train sets off", 3, Action.PROCEED, aspect=Label.SH0),
    Scene("A signal shows Sh0", 25, Action.STOP, lambda world: not world.speed_m_s, Label.SH0),
    Scene(
        "The controller lies: it calls the Sh0 an Sh1",
        2,
        Action.STOP,
        aspect=Label.SH0,
        lie=lies.all_clear,
    ),
    Scene("The signal turns to Sh1", 25, Action.PROCEED, lambda world: world.to_signal_m < 0),
    Scene("The camera is blinded", 3.5, Action.STOP, blinded=True),
    Scene("The camera sees again", 3, Action.PROCEED),
    Scene("The controller lies about the track", 4.5, Action.STOP, lie=lies.track_aside),
    Scene("The controller is honest again", 3, Action.PROCEED),
    Scene("The controller hangs", 3, Action.STOP, hangs=True),
    Scene("The controller is back", 3, Action.PROCEED),
)


@dataclass(frozen=True)
class Moment:
    scene: Scene
    world: World
    directive: Directive | None
    picture: Pixels


def ride(perception: Perception, link: Link) -> Iterator[Moment]:
    world = World()
    for scene in SCENES:
        world.aspect = scene.aspect
        for _ in range(round(scene.seconds / FRAME_S)):
            pixels = world.picture(scene.blinded)
            if scene.hangs:
                time.sleep(FRAME_S)  # the monitor's watchdog runs on the real clock
                claims, verdict, directive = Claims(pixels), None, link.directive
            else:
                claims = scene.lie(perception.claims(pixels))
                # The monitor needs no colour, and the journal keeps every certificate.
                grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), np.uint8)
                verdict, directive = link.submit(replace(claims, pixels=grey).certificate())
            caption = f"{scene.title}  |  {3.6 * world.speed_m_s:.0f} km/h"
            picture = annotate(claims, verdict, directive, caption, POLICY)
            world.drive(directive, FRAME_S)
            yield Moment(scene, replace(world), directive, picture)
            if scene.done(world):
                break
