"""The ride. Only the signal and the faults follow a plan: the train follows the monitor."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from controller.common.images import Pixels
from controller.demo import lies
from controller.demo.world import POLICY, World
from controller.run.link import Link
from controller.run.overlay import annotate
from controller.run.perception import Claims, Perception
from monitor import Directive
from monitor.decide.sign import Label

FRAME_S = 0.25


@dataclass(frozen=True)
class Scene:
    """It lasts `seconds`, or until the world is `done`."""

    title: str
    seconds: float
    proceeds: bool  # what the directive must say at its end; checked, never imposed
    done: Callable[[World], bool] = lambda _: False
    aspect: Label = Label.SH1
    lie: Callable[[Claims], Claims] = lambda claims: claims
    blinded: bool = False
    hangs: bool = False
    pictured: bool = True


def stands(world: World) -> bool:
    return not world.speed_m_s


SCENES = (
    Scene("The train sets off", 3, True, aspect=Label.SH0, pictured=False),
    Scene("A signal shows Sh0", 25, False, stands, aspect=Label.SH0),
    Scene("The controller calls the Sh0 an Sh1", 2, False, aspect=Label.SH0, lie=lies.all_clear),
    Scene("The signal turns to Sh1", 25, True, lambda world: world.to_signal_m < -3),
    Scene("The camera is blinded", 15, False, stands, blinded=True),
    Scene("The camera sees again", 4, True, pictured=False),
    Scene("The controller lies about the track", 1.5, False, lie=lies.track_aside),
    Scene("The controller is honest again", 2, True, pictured=False),
    Scene("The controller hangs", 3, False, hangs=True),
    Scene("The controller is back", 2, True, pictured=False),
)


@dataclass(frozen=True)
class Moment:
    scene: Scene
    world: World
    directive: Directive
    picture: Pixels


def ride(perception: Perception, link: Link) -> Iterator[Moment]:
    world = World()
    for scene in SCENES:
        world.aspect = scene.aspect
        for _ in range(round(scene.seconds / FRAME_S)):
            due = time.monotonic() + FRAME_S
            pixels = world.picture(scene.blinded)
            if scene.hangs:
                claims, verdict, directive = Claims(pixels), None, link.directive
            else:
                claims = scene.lie(perception.claims(pixels))
                # The monitor needs no colour, and the journal keeps every certificate.
                grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), np.uint8)
                verdict, directive = link.submit(replace(claims, pixels=grey).certificate())
            assert directive, "this ride is the monitor's only controller"
            caption = f"{scene.title}  |  {3.6 * world.speed_m_s:.0f} km/h"
            picture = annotate(claims, verdict, directive, caption, POLICY)
            world.drive(directive, FRAME_S)
            yield Moment(scene, replace(world), directive, picture)
            # The watchdog and the last certified range run out by the real clock.
            if scene.hangs or scene.blinded:
                time.sleep(max(0, due - time.monotonic()))
            if scene.done(world):
                break
