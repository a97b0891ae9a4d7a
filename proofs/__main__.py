"""Proves each theorem, runs its witness, and refutes it with each of its planted faults."""

import argparse
import ast
import json
import multiprocessing
import sys
from collections.abc import Iterator
from pathlib import Path

from proofs import solver

ROOT = Path(__file__).resolve().parents[1]
EXPECTED = Path(__file__).with_name("expected.txt")


def decide_functions() -> Iterator[str]:
    for path in sorted((ROOT / "monitor" / "decide").glob("*.py")):
        for node in ast.parse(path.read_text("utf-8")).body:
            prefix = f"monitor.decide.{path.stem}."
            members = [node]
            if isinstance(node, ast.ClassDef):
                prefix, members = f"{prefix}{node.name}.", node.body
            for member in members:
                # An enum's `__new__` runs on import, and decides nothing.
                if isinstance(member, ast.FunctionDef) and member.name != "__new__":
                    yield prefix + member.name


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="theorems or modules; by default all")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    results, problems = [], []
    called: set[str] = set()

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["proofs.solver", "cv2", "msgspec"])
    with context.Pool(arguments.jobs, maxtasksperchild=1) as pool:
        entries = pool.apply(solver.catalogue)
        if arguments.names:
            wanted = {*arguments.names, *(f"proofs.{name}" for name in arguments.names)}
            entries = [entry for entry in entries if {entry.name, entry.module} & wanted]
            problems += [] if entries else ["no such theorem"]
        start = pool.apply_async
        jobs = [
            (
                start(solver.witness, [entry]),
                start(solver.prove, [entry]),
                {name: start(solver.refute, [entry, each]) for name, each in entry.faults.items()},
            )
            for entry in entries
        ]
        for entry, (witnessing, proving, refuting) in zip(entries, jobs, strict=True):
            (witnessed, functions), proof = witnessing.get(), proving.get()
            refutations = {name: job.get() for name, job in refuting.items()}
            called |= functions
            failures = {
                f"not proved: {proof.message}": proof.message != solver.CONFIRMED,
                "its witness does not meet it": not witnessed,
            } | {
                f"the fault '{name}' does not refute it: {outcome.message}": not outcome.refuted
                for name, outcome in refutations.items()
            }
            failed = [f"{entry.module}.{entry.name}: {why}" for why, bad in failures.items() if bad]
            problems += failed
            seconds = round(sum(outcome.seconds for outcome in (proof, *refutations.values())), 1)
            results.append(entry._asdict() | {"passed": not failed, "seconds": seconds})
            print(f"{'FAILED' if failed else 'proved'} {entry.name} ({seconds} s)", file=sys.stderr)

    if not arguments.names:
        expected, found = set(EXPECTED.read_text().split()), {entry.name for entry in entries}
        problems += [f"{name}: expected, but missing" for name in sorted(expected - found)]
        problems += [f"{name}: not in proofs/expected.txt" for name in sorted(found - expected)]
        problems += [f"{name}: in no theorem" for name in decide_functions() if name not in called]
    if arguments.json:
        print(json.dumps({"theorems": results, "problems": problems}))
    else:
        passed = sum(result["passed"] for result in results)
        print(*problems, f"proofs: {passed} passed, {len(problems)} failed", sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
