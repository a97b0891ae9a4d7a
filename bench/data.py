"""Where the real data lie: beside the checkout, unless RAILCERT_DATA says otherwise."""

import csv
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("RAILCERT_DATA", ROOT.parent / "shared" / "data"))


def nordland_index(*splits: str) -> list[dict[str, str]]:
    with (DATA / "nordland" / "index.csv").open(newline="") as file:
        return [row for row in csv.DictReader(file) if row["split"] in splits]
