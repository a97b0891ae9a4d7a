"""What users stored with release 0.1.0 must open whole, by commands and documented names alone.

make_stored.py wrote stored/. A test works on a copy, since opening some files writes to them.
"""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]


@pytest.fixture
def stored(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("stored"), tmp_path / "stored")
    for archive in folder.glob("*.tar.xz"):
        shutil.unpack_archive(archive, folder)
    return folder


@pytest.fixture
def command():
    """Runs this checkout's `railcert` or `railcert-monitor`, and gives its output."""

    def run(script, *arguments, status=0):
        module, function = SCRIPTS[script].split(":")
        program = f"import {module}; raise SystemExit({module}.{function}())"
        words = [sys.executable, "-c", program, *map(str, arguments)]
        result = subprocess.run(words, cwd=ROOT, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    return run
