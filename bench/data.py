"""Where the real data lie: beside the checkout, unless RAILCERT_DATA says otherwise."""

import os
from pathlib import Path

from controller.datasets.index_file import INDEX, read_index

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("RAILCERT_DATA", ROOT.parent / "shared" / "data"))


def nordland_index(*splits: str) -> list[dict[str, str]]:
    rows = read_index(DATA / "nordland" / INDEX, "name", "split")
    return [row for _, row in rows if row["split"] in splits]
