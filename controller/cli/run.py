"""`railcert run`."""

import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import click
import cv2

from controller.cli.options import (
    EXISTING_FILE,
    EXISTING_PATH,
    OUTPUT_FILE,
    OUTPUT_FOLDER,
    detector_options,
    json_option,
    track_models_option,
)
from controller.common.errors import InputError
from controller.common.progress import progress, write_line
from monitor import Cause, ChannelError, Policy, read_key

SOCKET = click.Path(dir_okay=False, path_type=Path)  # connecting says why, if it is not there


@click.command()
@click.argument("source", metavar="INPUT", type=EXISTING_PATH)
@click.option("--policy", type=EXISTING_FILE, help="The monitor's policy file.")
@click.option("--journal", type=OUTPUT_FOLDER, help="That monitor records the ride here.")
@click.option("--socket", type=SOCKET, help="Use the monitor that listens here instead.")
@click.option("--key", type=EXISTING_FILE, help="The key of the monitor at --socket.")
@click.option(
    "-o",
    "--output",
    "--video",
    "video",
    type=OUTPUT_FILE,
    help="An annotated video, such as ride.mp4.",
)
@click.option("--certificates", type=OUTPUT_FOLDER, help="Write <frame name>.msgpack here.")
@detector_options()
@track_models_option()
@click.option("--no-signs", is_flag=True, help="Claim only the track.")
@click.option("--no-track", is_flag=True, help="Claim only signs.")
@json_option
def run(
    source: Path,
    policy: Path | None,
    journal: Path | None,
    socket: Path | None,
    key: Path | None,
    video: Path | None,
    certificates: Path | None,
    detector_file: Path | None,
    threshold: float | None,
    input_size: int | None,
    track_models: tuple[Path, ...],
    no_signs: bool,
    no_track: bool,
    as_json: bool,
) -> None:
    """Take a picture, a folder or a video through the networks to the monitor.

    Prints a line a frame. Exit status: 1 if a claim was rejected, 2 if a frame was unreadable.
    """
    from controller.common.video import VideoWriter
    from controller.run.frames import open_source
    from controller.run.link import connect, start_monitor
    from controller.run.overlay import annotate
    from controller.run.perception import Perception
    from controller.run.report import EXIT_STATUS, Status
    from controller.run.ride import ride
    from controller.signs.detector import Detector
    from controller.track.ensemble import Ensemble

    if no_signs and no_track:
        raise click.UsageError("--no-signs with --no-track leaves nothing to claim")
    if socket and journal:
        raise click.UsageError("the monitor at --socket keeps its own journal")
    if key and not socket:
        raise click.UsageError("--key needs --socket")
    if video and video.exists() and video.samefile(source):
        raise click.UsageError("the video would overwrite the input")
    rules = Policy.load(policy) if policy else None if socket else Policy()
    frames = open_source(source)
    for path in frames.passed_over:
        click.echo(f"Skipping {click.format_filename(path)}: not a picture's name", err=True)
    # A frame to each core is faster than all cores on each frame.
    cv2.setNumThreads(1)
    perception = Perception(
        None if no_signs else Detector(detector_file, threshold, input_size, threads=1),
        None if no_track else Ensemble(track_models, threads=1),
        rules,
    )

    counts: Counter[Status] = Counter()
    causes: Counter[Cause] = Counter()
    try:
        with ExitStack() as stack:
            link = stack.enter_context(
                connect(socket, read_key(key) if key else None)
                if socket
                else start_monitor(policy, journal)
            )
            writer = stack.enter_context(VideoWriter(video, frames.fps)) if video else None
            reports = ride(frames.frames, perception, link, certificates)
            started = time.perf_counter()
            for report in progress(reports, "Running", total=frames.length):
                write_line(report.as_json() if as_json else report.as_text())
                counts[report.status] += 1
                if report.directive:
                    causes[report.directive.cause] += 1
                if writer:
                    caption = f"{report.frame.name}: {report.status}"
                    writer.write(
                        annotate(
                            report.claims,
                            report.verdict,
                            report.directive,
                            caption,
                            rules,
                            report.room,
                        )
                    )
            rate = counts.total() / (time.perf_counter() - started)
    except ChannelError as error:
        raise InputError(str(error)) from error

    summary = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    click.echo(f"Frames: {summary}; {rate:.1f} a second", err=True)
    if stale := causes[Cause.STALE]:
        click.echo(f"Too slow for the policy's channel.max_picture_age_ms: {stale}", err=True)
    if causes[Cause.UNCONFIGURED]:
        click.echo("The directive stays stop until the policy has [camera] and [train].", err=True)
    sys.exit(max(EXIT_STATUS[status] for status in counts))
