"""Makes every run itself, and writes index.html and evidence.json. Exits with 1 if any failed."""

import argparse
import hashlib
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import cv2
import msgspec

from evidence import (
    boundary,
    inventory,
    mutants,
    rates,
    recordings,
    testing,
    theorems,
    timing,
    trace,
)
from evidence.page import write_report
from evidence.section import ROOT, NotRunError, Section
from monitor import Policy, PolicyError

FORMAT = 1
TITLES = {
    "boundary": "Trust boundary",
    "trace": "Traceability",
    "proofs": "Proofs",
    "tests": "Tests and coverage",
    "conditions": "Conditions (MC/DC)",
    "mutants": "Mutants",
    "rates": "False accepts",
    "latency": "Latency",
    "recordings": "Recorded certificates",
    "inventory": "Trusted base",
}


def attempt(name: str, step: Callable[[], Section], skipped: bool) -> dict[str, Any]:
    print(f"{TITLES[name]} ...", file=sys.stderr)
    start = time.monotonic()
    try:
        if skipped:
            raise NotRunError("skipped on request")
        section = step()
        status = "failed" if section.problems else "passed"
    except NotRunError as why:
        section, status = Section(f"Not run: {why}."), "not run"
    except Exception as error:
        section, status = Section("The step broke off.", problems=[repr(error)]), "failed"
    print(f"{status}: {name}", *section.problems, sep="\n  ", flush=True)
    seconds = round(time.monotonic() - start)
    return {"title": TITLES[name], "status": status, "seconds": seconds} | asdict(section)


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", help="by default, examples/train.toml")
    parser.add_argument("--data", help="a folder of recorded .msgpack certificates")
    parser.add_argument("--skip", default="", help=f"any of: {', '.join(TITLES)}")
    parser.add_argument("--quick", action="store_true", help="fewer generated cases")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "evidence")
    arguments = parser.parse_args(argv)
    skipped = set(arguments.skip.replace(",", " ").split())
    data = Path(arguments.data) if arguments.data else None
    policy_file = Path(arguments.policy or ROOT / "examples" / "train.toml")
    if skipped - TITLES.keys():
        parser.error(f"no such step: {', '.join(sorted(skipped - TITLES.keys()))}")
    if data and not data.is_dir():
        parser.error(f"{data} is no folder")
    try:
        policy = Policy.load(policy_file)
    except PolicyError as error:
        parser.error(str(error))

    # A run that is broken off must not leave an earlier one's report to be taken for its own.
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name in ("index.html", "evidence.json", "sbom.cdx.json"):
        (arguments.output / name).unlink(missing_ok=True)
    cv2.setNumThreads(1)
    report: dict[str, Any] = {
        "format": FORMAT,
        "made": datetime.now(UTC).isoformat(timespec="seconds"),
        "commit": inventory.commit(),
        "machine": inventory.machine(),
        "quick": arguments.quick,
        "policy_file": policy_file.name,
        "policy_sha256": hashlib.sha256(policy_file.read_bytes()).hexdigest(),
        "policy": msgspec.to_builtins(policy),
    }
    steps: dict[str, Callable[[], Section]] = {
        "boundary": boundary.run,
        "trace": trace.run,
        "proofs": theorems.run,
        "tests": testing.run_tests,
        "conditions": testing.run_conditions,
        "mutants": mutants.run,
        "rates": lambda: rates.run(policy, arguments.quick),
        "latency": lambda: timing.run(policy, arguments.quick),
        "recordings": lambda: recordings.run(data, policy),
        "inventory": lambda: inventory.run(arguments.output),
    }
    report["steps"] = {name: attempt(name, step, name in skipped) for name, step in steps.items()}
    statuses = {
        step["status"] for name, step in report["steps"].items() if data or name != "recordings"
    }
    report["status"] = (
        "failed" if "failed" in statuses else "incomplete" if "not run" in statuses else "passed"
    )
    write_report(report, arguments.output)
    print(f"{report['status']}: see {arguments.output / 'index.html'}")
    return int(report["status"] == "failed")


if __name__ == "__main__":
    sys.exit(main())
