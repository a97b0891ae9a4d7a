"""The mask export that a user would write: json, SciPy's splines and Pillow. DATASET OUT"""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.interpolate import CubicSpline

GREYS = {"left": 85, "right": 170, "ego": 255}


def curve(points: list[dict[str, int]]) -> list[tuple[float, float]]:
    knots = sorted({(p["x"], p["y"]) for p in points if abs(p["x"]) < 1e5}, key=lambda p: p[1])
    if len(knots) < 2:
        return []
    along = np.append(0, np.sqrt(np.linalg.norm(np.diff(knots, axis=0), axis=1)).cumsum())
    dense = CubicSpline(along, knots)(np.linspace(0, along[-1], 16 * len(knots)))
    return [(x, y) for x, y in dense.tolist()]


def export(root: Path, out: Path) -> None:
    out.mkdir()
    for path in root.glob("annotations/*.json"):
        mask = Image.new("L", (1920, 1080))
        tracks = json.loads(path.read_text())["tracks"].values()
        for track in sorted(tracks, key=lambda each: GREYS[each["relative position"]]):
            left, right = (curve(track[side]["points"]) for side in ("left rail", "right rail"))
            if left and right:
                ImageDraw.Draw(mask).polygon(left + right[::-1], GREYS[track["relative position"]])
        mask.save(out / f"{path.stem}.png")


if __name__ == "__main__":
    export(Path(sys.argv[1]), Path(sys.argv[2]))
