"""Whole `railcert labels` commands on L4R_NLB: seconds and peak memory, start-up included."""

import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from bench.data import DATA, ROOT
from bench.labels_data import l4r_nlb
from bench.report import Row, Tables, main

LABELS = [sys.executable, "-c", "from controller.entry import main; main()", "labels"]
PLAIN = [sys.executable, "-m", "bench.labels_baseline"]
FRAMES = 10_253
# A small process of its own, because a child's peak memory starts from its parent's.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def make_dataset(seasons: Path, root: Path, count: int) -> Path:
    """The real annotations, repeated or thinned out to that many frames."""
    sources = sorted(seasons.glob("*/annotations/*.json"))
    shutil.copytree(next(seasons.glob("*/camera")), root / "camera")
    (root / "annotations").mkdir()
    for number in range(count):
        source = sources[number * len(sources) // count]
        (root / "annotations" / f"{number:06}.json").hardlink_to(source)
    return root


def timed(name: str, frames: int, command: Sequence[object], limit_s: float | None = None) -> Row:
    measured = [sys.executable, "-c", STOPWATCH, *map(str, command)]
    status, seconds, peak_kib = map(float, subprocess.check_output(measured, cwd=ROOT).split())
    if status != (1 if name == "check" else 0):  # L4R_NLB breaks some of its own rules
        raise RuntimeError(f"{name} ended with status {status:.0f}")
    return _row(name, frames, seconds, limit_s) | {"peak MiB": round(peak_kib / 1024)}


def time_editor(root: Path) -> Row:
    """From starting the command to the first frame on the screen of a running browser."""
    (root / "images").mkdir()
    picture = shutil.copy(DATA / "nordland" / "images" / "fullhd_01.jpg", root)
    for path in (root / "annotations").iterdir():
        (root / "images" / f"{path.stem}.jpg").hardlink_to(picture)
    command = [*LABELS, "annotate", str(root), "--no-browser"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as server:
            try:
                assert server.stdout
                page.goto(server.stdout.readline().split()[-1])
                page.locator("#objects > *").first.wait_for()
                page.evaluate("() => new Promise(requestAnimationFrame)")
                return _row("annotate", FRAMES, time.perf_counter() - start, 2)
            finally:
                server.terminate()


def _row(name: str, frames: int, seconds: float, limit_s: float | None) -> Row:
    target: Row = {"target s": limit_s, "met": seconds < limit_s} if limit_s else {}
    return {"command": name, "frames": frames, "seconds": round(seconds, 2)} | target


def measure(quick: bool) -> Tables:
    with l4r_nlb() as seasons, TemporaryDirectory() as scratch:
        work, few, many = Path(scratch), FRAMES // 10, FRAMES * 10
        tenth = make_dataset(seasons, work / "tenth", few)

        def export(kind: str, source: Path, frames: int, limit_s: float | None = None) -> Row:
            command = [*LABELS, "export", source, "-f", kind, "-o", work / f"{kind}-{frames}"]
            return timed(f"export {kind}", frames, command, limit_s)

        rows = [
            timed("stats", FRAMES, [*LABELS, "stats", seasons], 5),
            time_editor(make_dataset(seasons, work / "editor", FRAMES)),
            timed("plain masks", few, [*PLAIN, tenth, work / "plain"]),
            export("masks", tenth, few),
        ]
        if not quick:
            rows += [
                export("masks", seasons, FRAMES, 120),
                *(export(kind, seasons, FRAMES) for kind in ("yolo", "coco", "openlabel")),
                timed("check", FRAMES, [*LABELS, "check", seasons]),
                timed("stats", many, [*LABELS, "stats", make_dataset(seasons, work / "ten", many)]),
            ]
    return {"railcert labels": rows}


if __name__ == "__main__":
    main(__doc__, measure)
