"""Mutation testing of monitor/ with mutmut. Every survivor needs its reason in survivors/."""

import os
import sys
import tomllib
from collections import Counter
from pathlib import Path

from evidence.section import ROOT, Section, conclude, python

EXPLANATIONS = Path(__file__).with_name("survivors")
DETECTED = ("killed", "timeout", "segfault")
MOST_SURVIVORS = 0.03


def describe(name: str) -> dict[str, str]:
    """A mutant by its function and its changed text, which outlive line numbers."""
    from mutmut.mutation.diff_apply import get_diff_for_mutant

    module, _, function = name.rpartition("__mutmut_")[0].rpartition(".")
    lines = get_diff_for_mutant(name).splitlines()[2:]
    old, new = (
        " ".join(line[1:].strip() for line in lines if line.startswith(sign)) for sign in "-+"
    )
    function = function.removeprefix("x_").removeprefix("xǁ").replace("ǁ", ".")
    return {"function": f"{module}.{function}", "old": old, "new": new}


def run() -> Section:
    from bench.data import DATA

    # mutmut keeps its results in mutants/, and repeats those whose code or tests have changed.
    environment = os.environ | {"RAILCERT_MUTANTS": "1", "RAILCERT_DATA": str(DATA)}
    if (finished := python("-m", "mutmut", "run", env=environment)).returncode:
        raise RuntimeError(f"mutmut failed: {finished.stdout[-2000:]}")
    lines = python("-m", "mutmut", "results", "--all", "true").stdout.splitlines()
    return assess(dict(line.strip().split(": ") for line in lines))


def assess(statuses: dict[str, str]) -> Section:
    reasons = {
        (each["function"], each["new"]): each["why"]
        for path in EXPLANATIONS.glob("*.toml")
        for each in tomllib.loads(path.read_text("utf-8"))["survivor"]
    }
    counts: dict[str, Counter[str]] = {"decide": Counter(), "elsewhere": Counter()}
    survivors, problems = [], []
    for name, status in statuses.items():
        layer = "decide" if name.startswith("monitor.decide.") else "elsewhere"
        counts[layer][status] += 1
        if status not in DETECTED:
            mutant = describe(name)
            why = reasons.get((mutant["function"], mutant["new"]))
            survivors.append(mutant | {"why": why})
            if layer == "decide" or not why:
                problems.append("{function}: `{old}` as `{new}`: ".format(**mutant) + status)
    rows = []
    for layer, count in counts.items():
        alive = count.total() - sum(count[status] for status in DETECTED)
        met = count.total() > 0 and alive < max(
            1, MOST_SURVIVORS * count.total() * (layer != "decide")
        )
        rows.append({"layer": layer, "mutants": count.total(), **count, "alive": alive, "met": met})
        problems += [] if met else [f"{layer}: {alive} of {count.total()} mutants survived"]
    summary = "; ".join(f"{r['layer']}: {r['alive']} of {r['mutants']} survived" for r in rows)
    return Section(f"{summary}.", {"Mutants": rows, "Survivors": survivors}, problems)


if __name__ == "__main__":
    os.chdir(ROOT)
    print("Mutating monitor/; a first run takes half an hour on two cores.", file=sys.stderr)
    conclude(run())
