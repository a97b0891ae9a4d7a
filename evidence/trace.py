"""Traces hazards, requirements, code, and tests or proofs to each other, both ways."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from evidence.section import ROOT, Section, conclude, monitor_files

# Every test here must name a requirement.
MONITOR_TESTS = ("tests/check", "tests/channel")
# It lists every requirement that has a code, and implements none.
INDEX = "monitor/decide/codes.py"
CITATION = re.compile(r"\b(?!SHA|CRC|UTF)([A-Z]{3})-(\d+)(?: to \1-(\d+))?\b")
Links = dict[str, set[str]]


class Requirement(NamedTuple):
    name: str
    title: str
    hazards: set[str]
    has_origin: bool


def cited(text: str) -> set[str]:
    return {
        f"{prefix}-{number}"
        for prefix, first, last in CITATION.findall(text)
        for number in range(int(first), int(last or first) + 1)
    }


def requirements(root: Path) -> Iterator[Requirement]:
    for path in sorted((root / "spec" / "requirements").glob("*.md")):
        for block in path.read_text("utf-8").split("\n## ")[1:]:
            name, _, title = block.partition("\n")[0].partition(" ")
            if CITATION.fullmatch(name):
                hazards = set(re.findall(r"H-\d+", block.partition("\nHazards:")[2]))
                yield Requirement(name, title, hazards, "\nOrigin:" in block)


def code_links(root: Path) -> Links:
    return {
        str(path.relative_to(root)): cited(text)
        for path in monitor_files(root)
        if re.search(r"^(def|class) ", text := path.read_text("utf-8"), re.MULTILINE)
    }


def verifier_links(root: Path, pattern: str, mark: str) -> Links:
    """The requirements that each test's `requirement` marks, or each `theorem`, name."""
    links = {}
    for path in sorted(root.glob(pattern)):
        body = ast.parse(path.read_text("utf-8")).body
        shared = [n for n in body if isinstance(n, ast.Assign) and "pytestmark" in ast.unparse(n)]
        for node in (node for node in body if isinstance(node, ast.FunctionDef)):
            marks = [
                call
                for source in (*shared, *node.decorator_list)
                for call in ast.walk(source)
                if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(mark)
            ]
            if node.name.startswith("test_") if mark == "requirement" else marks:
                names = " ".join(ast.unparse(each) for call in marks for each in call.args)
                # Marks that are computed, as from the theorems, are traced at their source.
                if cited(names) or not marks:
                    links[f"{path.relative_to(root)}::{node.name}"] = cited(names)
    return links


def run(root: Path = ROOT) -> Section:
    hazards = dict(re.findall(r"\| (H-\d+) \| (.*) \|", (root / "spec/hazards.md").read_text()))
    stated = list(requirements(root))
    names = [each.name for each in stated]
    code = code_links(root)
    tests = verifier_links(root, "tests/**/test_*.py", "requirement")
    proofs = verifier_links(root, "proofs/*_theorems.py", "theorem")

    problems = [f"{name}: stated twice" for name in sorted(set(names)) if names.count(name) > 1]
    for place, ids in (code | tests | proofs).items():
        problems += [f"{place}: cites unknown {name}" for name in sorted(ids - set(names))]
        if not ids and place.startswith(("monitor", *MONITOR_TESTS)):
            problems.append(f"{place}: cites no requirement")
    code.pop(INDEX, None)
    matrix = []
    for each in stated:
        files, tested, proved = (
            [place for place, ids in links.items() if each.name in ids]
            for links in (code, tests, proofs)
        )
        lacks = {
            "names no hazard": not each.hazards,
            "names an unknown hazard": not each.hazards <= hazards.keys(),
            "has no origin": not each.has_origin,
            "is implemented by no code": not files,
            "has no test or proof": not tested + proved,
        }
        problems += [f"{each.name} {what}" for what, missing in lacks.items() if missing]
        matrix.append(
            {
                "requirement": f"{each.name} {each.title}",
                "hazards": ", ".join(sorted(each.hazards)),
                "code": files,
                "theorems": [place.partition("::")[2] for place in proved],
                "tests": tested,
            }
        )
    guards = {name: [each.name for each in stated if name in each.hazards] for name in hazards}
    problems += [f"{name} has no requirement" for name in hazards if not guards[name]]
    by_hazard = [
        {"hazard": f"{name} {text}", "requirements": ", ".join(guards[name])}
        for name, text in hazards.items()
    ]
    summary = (
        f"{len(hazards)} hazards, {len(stated)} requirements, {len(code)} modules, "
        f"{sum(map(bool, tests.values()))} test functions, {len(proofs)} theorems."
    )
    return Section(summary, {"Hazards": by_hazard, "Requirements": matrix}, problems)


if __name__ == "__main__":
    conclude(run())
