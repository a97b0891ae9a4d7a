"""Fuzzes with atheris. A finding lands in build/fuzz/; add it to tests/channel/test_fuzz.py."""

import argparse
import importlib
import subprocess
import sys
from pathlib import Path

import atheris

TARGETS = ["decoder", "protocol"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", nargs="?", choices=TARGETS, help="default: each in turn")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    options = parser.parse_args()
    if options.target is None:
        # libFuzzer ends its process, so each target needs one of its own.
        command = [sys.executable, "-m", "tests.fuzz", f"--seconds={options.seconds}"]
        raise SystemExit(max(subprocess.call([*command, name]) != 0 for name in TARGETS))
    with atheris.instrument_imports(include=["monitor", "spec"]):
        target = importlib.import_module(f"tests.fuzz.{options.target}")
    corpus = Path("build/fuzz", options.target)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    flags = [f"-max_total_time={options.seconds}", f"-artifact_prefix={corpus}-"]
    atheris.Setup([sys.argv[0], *flags, str(corpus)], target.run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
