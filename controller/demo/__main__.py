"""Runs the demo and checks what happened. Exit status 1 if anything went otherwise than it must."""

import shutil
import subprocess
import sys
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import click
import cv2
import numpy as np

from controller.common.images import Pixels, write_image
from controller.common.video import VideoWriter
from controller.demo.ride import FRAME_S, ride
from controller.demo.stills import show_stills
from controller.demo.world import POLICY, POLICY_FILE
from controller.run.link import start_monitor
from controller.run.perception import Perception
from controller.run.report import describe_directive
from controller.signs.detector import Detector
from controller.track.ensemble import Ensemble
from monitor import Action
from monitor.decide.sign import Label

PLAYBACK_SPEED = 2


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    """Run the four networks and the monitor on a rendered ride, and write the results to FOLDER."""
    folder.mkdir(parents=True, exist_ok=True)
    journal = folder / "demo-journal"
    shutil.rmtree(journal, ignore_errors=True)
    perception = Perception(Detector(threads=1), Ensemble(), POLICY)

    print("Claims about one picture, sent to the monitor's socket (median round trip):")
    faults = [f"the verdict on {name} is wrong" for name in show_stills(perception, folder)]
    print("\nA ride. The train obeys the monitor's directive:")
    faults += show_ride(perception, folder, journal)
    command = ["replay", str(journal)]
    print(f"\nrailcert-monitor {' '.join(command)}", flush=True)
    if subprocess.run([sys.executable, "-P", "-m", "monitor", *command], check=False).returncode:
        faults.append("the journal does not replay")

    print(f"\nThe video is {folder / 'ride.mp4'}, and the pictures are beside it.")
    for fault in faults:
        print(f"FAILED: {fault}", file=sys.stderr)
    sys.exit(bool(faults))


def show_ride(perception: Perception, folder: Path, journal: Path) -> list[str]:
    """Prints each change of directive, and gives what went wrong."""
    faults, tiles, frames = [], [], 0
    with (
        VideoWriter(folder / "ride.mp4", PLAYBACK_SPEED / FRAME_S) as video,
        start_monitor(POLICY_FILE, journal) as link,
    ):
        for scene, moments in groupby(ride(perception, link), attrgetter("scene")):
            print(f"  {scene.title}", flush=True)
            shown, first_pictures = None, dict[Action, Pixels]()
            for moment in moments:
                world, directive = moment.world, moment.directive
                if (directive.action, directive.cause) != shown:
                    shown = directive.action, directive.cause
                    state = f"{frames * FRAME_S:5.1f} s {3.6 * world.speed_m_s:3.0f} km/h"
                    print(f"    {state}  {describe_directive(directive)}", flush=True)
                first_pictures.setdefault(directive.action, moment.picture)
                video.write(moment.picture)
                frames += 1
            if scene.pictured:
                tiles.append(first_pictures[directive.action])
            if (directive.action is Action.PROCEED) != scene.proceeds:
                faults.append(f"{scene.title!r} ended in {describe_directive(directive)}")
            if world.aspect is Label.SH0 and world.to_signal_m <= 0:
                faults.append("the train passed the Sh0")
    write_image(folder / "ride.jpg", contact_sheet(tiles))
    return faults


def contact_sheet(tiles: list[Pixels]) -> Pixels:
    sheet = np.vstack([np.hstack(pair) for pair in zip(tiles[::2], tiles[1::2], strict=True)])
    return np.asarray(cv2.resize(sheet, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


if __name__ == "__main__":
    main()
