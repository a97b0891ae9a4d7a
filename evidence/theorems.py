"""Runs the proofs, and lists the safety properties apart from the theorems that say less."""

from typing import Any

from evidence.section import Section, python_json
from proofs.theorem import Kind

TITLES = {
    Kind.SAFETY: "Safety properties",
    Kind.FORMULA: "Restated formulas and arithmetic lemmas",
    Kind.CASES: "A few cases tried",
}


def row(theorem: dict[str, Any]) -> dict[str, Any]:
    return {
        "theorem": theorem["name"].replace("_", " "),
        "claim": theorem["claim"],
        "bounds": theorem["bounds"],
        "requirements": ", ".join(theorem["requirements"]),
        "refuted by": [
            f"{name} ({module}: `{old}` as `{new}`)"
            for name, (module, old, new) in theorem["faults"].items()
        ],
        "met": theorem["passed"],
    }


def assess(found: dict[str, Any]) -> Section:
    tables = {
        title: [row(each) for each in found["theorems"] if each["kind"] == kind]
        for kind, title in TITLES.items()
    }
    counts = "; ".join(
        f"{title.lower()}: {sum(each['met'] for each in rows)} of {len(rows)}"
        for title, rows in tables.items()
    )
    summary = (
        "Theorems on the decide layer that CrossHair confirms within their bounds, that have a "
        f"witness, and that each of their planted faults refutes. {counts.capitalize()}."
    )
    return Section(summary, tables, found["problems"])


def run() -> Section:
    return assess(python_json("-m", "proofs", "--json"))
