import json
import shutil
import subprocess
import sys

import pytest

from evidence.section import ROOT
from proofs.theorem import Fault, Kind, theorem

TOY = """
def clamp(speed):
    unused = 0
    return max(0, min(speed, 25))
"""
THEOREM = """
from monitor.toy import clamp
from proofs.theorem import UNBOUNDED, Fault, Kind, theorem

FAULTS = {
    "no floor": Fault("monitor.toy", "max(0,", "max(-1,"),
    "harmless": Fault("monitor.toy", "unused = 0", "unused = 1"),
    "no ceiling": Fault("monitor.toy", "25", "26"),
    "outdated": Fault("monitor.toy", "40", "41"),
}

@theorem("SUP-7", kind=Kind.SAFETY, bounds=UNBOUNDED, witness=(1,), faults=FAULTS)
def clamped(speed: int) -> bool:
    return 0 <= clamp(speed) <= 25
"""


def test_each_planted_fault_must_refute_its_theorem(tmp_path):
    others = shutil.ignore_patterns("*_theorems.py", "__pycache__")
    shutil.copytree(ROOT / "proofs", tmp_path / "proofs", ignore=others)
    (tmp_path / "proofs" / "toy_theorems.py").write_text(THEOREM)
    (tmp_path / "monitor").mkdir()
    (tmp_path / "monitor" / "__init__.py").touch()
    (tmp_path / "monitor" / "toy.py").write_text(TOY)
    command = [sys.executable, "-m", "proofs", "--json", "--jobs=1", "clamped"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    found = json.loads(run.stdout)
    assert run.returncode == 1
    assert [problem.split("'")[1] for problem in found["problems"]] == ["harmless", "outdated"]
    assert [(each["kind"], each["passed"]) for each in found["theorems"]] == [("safety", False)]


@pytest.mark.parametrize(("bounds", "faults"), [("", {"a": Fault("a", "b", "c")}), ("One.", {})])
def test_a_theorem_needs_bounds_and_a_fault(bounds, faults):
    with pytest.raises(ValueError, match="needs its bounds and at least one planted fault"):
        theorem(kind=Kind.CASES, bounds=bounds, witness=(), faults=faults)(lambda: True)
