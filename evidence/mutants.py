"""Mutation testing of monitor/ with mutmut. Every survivor needs its reason in survivors/."""

import os
import shutil
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from controller.common.toml_file import write_toml
from evidence.inventory import check_files
from evidence.section import ROOT, UNASSESSED, Section, conclude

EXPLANATIONS = Path(__file__).with_name("survivors")
DETECTED = ("killed", "timeout", "segfault")
MOST_SURVIVORS = 0.03
Mutant = tuple[str, str, dict[str, str]]  # name, status, and what a survivor changed


def describe(name: str) -> dict[str, str]:
    """A mutant by its function and its changed text, which outlive line numbers."""
    from mutmut.mutation.diff_apply import get_diff_for_mutant

    module, _, function = name.rpartition("__mutmut_")[0].rpartition(".")
    # Without the path, mutmut would search only the part whose settings it read first.
    path = Path(*module.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    lines = get_diff_for_mutant(name, path=path).splitlines()[2:]
    old, new = (
        " ".join(line[1:].strip() for line in lines if line.startswith(sign)) for sign in "-+"
    )
    function = function.removeprefix("x_").removeprefix("xǁ").replace("ǁ", ".")
    return {"function": f"{module}.{function}", "old": old, "new": new}


def mutate(part: str) -> Iterator[Mutant]:
    """One part against its own tests, in a copy whose earlier results mutmut keeps where valid."""
    folder = ROOT / "build" / "mutants" / part
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    settings = project["tool"]["mutmut"]
    # tests/check answers for these, and tests/channel for the rest.
    in_check = sorted(path.relative_to(ROOT).as_posix() for path in check_files())
    if part == "check":
        settings["only_mutate"] = in_check
    else:
        settings["do_not_mutate"] = [*in_check, *UNASSESSED]
    settings["pytest_add_cli_args_test_selection"].insert(0, f"tests/{part}")
    for name in ("monitor", "tests", *settings["also_copy"]):
        shutil.rmtree(folder / name, ignore_errors=True)
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    write_toml(folder / "pyproject.toml", project)

    # No mutant is left to the tests on real data, so the result does not depend on having them.
    environment = os.environ | {"RAILCERT_MUTANTS": "1", "RAILCERT_DATA": str(folder / "none")}
    environment.pop("RAILCERT_REQUIRE_DATA", None)
    mutmut = [sys.executable, "-m", "mutmut"]
    # Many of the channel's mutants wait on a socket until they time out.
    jobs = f"--max-children={(os.cpu_count() or 1) * (3 if part == 'channel' else 1)}"
    subprocess.run(
        [*mutmut, "run", jobs], cwd=folder, env=environment, stdout=sys.stderr, check=True
    )
    listed = subprocess.check_output([*mutmut, "results", "--all", "true"], cwd=folder, text=True)
    with chdir(folder):
        for name, status in (line.strip().split(": ") for line in listed.splitlines()):
            yield name, status, {} if status in DETECTED else describe(name)


def run() -> Section:
    return assess([*mutate("check"), *mutate("channel")])


def assess(mutants: list[Mutant]) -> Section:
    reasons = {
        (each["function"], each["new"]): each["why"]
        for path in EXPLANATIONS.glob("*.toml")
        for each in tomllib.loads(path.read_text("utf-8"))["survivor"]
    }
    counts: dict[str, Counter[str]] = {"decide": Counter(), "elsewhere": Counter()}
    survivors, problems = [], []
    for name, status, mutant in mutants:
        layer = "decide" if name.startswith("monitor.decide.") else "elsewhere"
        counts[layer][status] += 1
        if status not in DETECTED:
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
    print("Mutating monitor/; a first run takes half an hour on two cores.", file=sys.stderr)
    conclude(run())
