"""Runs the monitor's tests: as shipped for results and coverage, then instrumented for MC/DC."""

import ast
import json
import os
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

from evidence import mcdc
from evidence.section import ROOT, Section, python, trusted_files
from evidence.trace import MONITOR_TESTS

PYTEST = ("-m", "pytest", "--numprocesses=2", "--quiet", "-p", "no:cacheprovider", *MONITOR_TESTS)
OUTCOMES = {"failure": "failed", "error": "failed", "skipped": "not run"}


def run_tests() -> Section:
    with tempfile.TemporaryDirectory() as folder:
        results, report = Path(folder, "tests.xml"), Path(folder, "coverage.json")
        options = (
            f"--junitxml={results}",
            "--cov=monitor",
            "--cov-branch",
            f"--cov-report=json:{report}",
        )
        run = python(*PYTEST, *options, env=os.environ | {"COVERAGE_FILE": f"{folder}/coverage"})
        cases, coverage = (
            ElementTree.parse(results).iter("testcase"),
            json.loads(report.read_text()),
        )

    files: dict[str, Counter[str]] = defaultdict(Counter)
    problems, skipped = [], []
    for case in cases:
        name = f"{case.get('classname')}::{case.get('name')}"
        detail = next((child for child in case if child.tag in OUTCOMES), None)
        files[case.get("classname", "")][
            OUTCOMES[detail.tag] if detail is not None else "passed"
        ] += 1
        if detail is not None and detail.tag == "skipped":
            skipped.append({"test": name, "why": detail.get("message")})
        elif detail is not None:
            problems.append(f"{name}: {detail.get('message', '')[:300]}")
    if run.returncode and not problems:
        problems.append(f"pytest ended with {run.returncode}: {run.stdout[-1000:]}")

    covered = []
    for path, file in coverage["files"].items():
        n = file["summary"]
        covered.append(
            {
                "file": path,
                "statements": f"{n['covered_lines']} of {n['num_statements']}",
                "branches": f"{n['covered_branches']} of {n['num_branches']}",
            }
        )
        for what in ("missing_lines", "missing_branches", "excluded_lines"):
            problems += [f"{path}: {what.replace('_', ' ')} {file[what]}"] if file[what] else []
    total, n = sum(files.values(), Counter[str]()), coverage["totals"]
    summary = (
        f"{total['passed']} tests passed, {total['failed']} failed, {total['not run']} not run; "
        f"{n['covered_branches']} of {n['num_branches']} branches and "
        f"{n['covered_lines']} of {n['num_statements']} statements covered."
    )
    tests = [{"module": name} | dict(counts) for name, counts in sorted(files.items())]
    return Section(summary, {"Tests": tests, "Not run": skipped, "Coverage": covered}, problems)


def run_conditions() -> Section:
    from monitor import Policy

    with tempfile.TemporaryDirectory() as folder:
        python(*PYTEST, "-p", "evidence.mcdc", env=os.environ | {"RAILCERT_MCDC": folder})
        records = [json.loads(path.read_text()) for path in Path(folder).iterdir()]
    rows = []
    for path in trusted_files():
        tree = ast.parse(path.read_text("utf-8"))
        for place, decision in mcdc.decisions(tree, path.relative_to(ROOT).as_posix()):
            vectors = [vector for each in records for vector in each["vectors"].get(place, ())]
            rows += [
                {
                    "decision": place,
                    "condition": ast.unparse(leaf),
                    "met": mcdc.is_independent(vectors, k),
                }
                for k, leaf in enumerate(mcdc.leaves(decision))
            ]
    alone, policy = {code for each in records for code in each["alone"]}, Policy()
    for table in ("signs", "gate", "track"):
        rows += [
            {"decision": f"[{table}]", "condition": str(code), "met": code in alone}
            for code in getattr(policy, table).bands
        ]
    problems = [
        f"{row['decision']}: `{row['condition']}` never changed the outcome alone"
        for row in rows
        if not row["met"]
    ]
    summary = f"{len(rows) - len(problems)} of {len(rows)} conditions changed an outcome alone."
    return Section(summary, {"Conditions": rows}, problems)
