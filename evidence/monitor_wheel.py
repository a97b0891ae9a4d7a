"""Builds a wheel of the monitor alone, offline: no controller, and no AGPL weights.

python -m evidence.monitor_wheel dist
"""

import argparse
import json
import shutil
import tempfile
import tomllib
from pathlib import Path

import build

ROOT = Path(__file__).resolve().parents[1]
PYPROJECT = """
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "railcert-monitor"
description = "The trusted monitor of railcert, alone"
version = {version}
requires-python = {python}
dependencies = {dependencies}
scripts.railcert-monitor = {script}

[tool.setuptools]
packages.find.include = ["monitor*"]
package-data.monitor = ["py.typed"]
"""


def build_wheel(output: Path) -> Path:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    fields = {
        "version": project["version"],
        "python": project["requires-python"],
        "dependencies": project["dependencies"],
        "script": project["scripts"]["railcert-monitor"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch)
        shutil.copytree(ROOT / "monitor", source / "monitor")
        # JSON's strings and lists are TOML's too.
        text = PYPROJECT.format_map({key: json.dumps(value) for key, value in fields.items()})
        (source / "pyproject.toml").write_text(text, "utf-8")
        builder = build.ProjectBuilder(source)
        return Path(builder.build("wheel", output))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    print(build_wheel(parser.parse_args().output))
