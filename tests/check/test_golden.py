"""Pins verdicts on fixed bytes, to notice when a release of OpenCV or numpy measures otherwise.

The certificates are made by integer arithmetic alone. After an intended change, review the
difference and rewrite the file with `python -m tests.check.test_golden`.
"""

from pathlib import Path

import msgspec
import numpy as np
import pytest

from bench.track_cases import NORDLAND
from controller import build_certificate
from monitor import Policy, check

GOLDEN = Path(__file__).with_name("golden.jsonl")


def certificate(k):
    y, x = np.indices((288, 512))
    grain = (x * 7919 + y * 104729 + k) ** 2 % 1009
    below = np.maximum(y - 121, 1)
    off_centre = np.abs(100 * x - 26900 - 6 * below - 9000 * (k - 3) // below)
    mask = (off_centre < 26 * below) & (below > 12)
    rails = (np.abs(off_centre - 26 * below) < 60 + below // 2) & (below > 4 * k)
    u, v, radius = x - 90, y - 70, 9 + 6 * k
    a, b = [(0, 10), (7, 7), (10, 0), (4, 9)][k % 4]
    face = (u * u + v * v < radius * radius) & (4 * np.abs(a * u + b * v) > 10 * radius)
    housing = 3 * np.maximum(np.abs(u), np.abs(v)) < 4 * radius
    grey = np.select([face, housing, rails], [200, 30, 70], 150)
    image = np.dstack([grey + grain % spread for spread in (11, 23, 37)]).astype(np.uint8)
    maps = [(mask * (235 - 9 * n) + grain % (5 + 7 * n)).astype(np.uint8) for n in range(3)]
    box = 90.5 / 512, 70.5 / 288, 2.8 * radius / 512, 2.7 * radius / 288
    return build_certificate(
        image, [("Sh0", box), ("Sh1", box), ("Wn7", (0.5, 0.8, 0.1, 0.2))], maps
    )


def verdicts():
    for k in range(7):
        verdict = check(certificate(k), NORDLAND if k else Policy())
        signs = [
            (s.accepted, s.looks_like_stop, s.disc, [r.code for r in s.reasons])
            for s in verdict.signs
        ]
        yield msgspec.json.encode({"signs": signs, "track": verdict.track}).decode()


@pytest.mark.requirement("SIG-2", "COR-8", "CER-5")
def test_verdicts_are_the_pinned_ones():
    assert list(verdicts()) == GOLDEN.read_text().splitlines()


if __name__ == "__main__":
    GOLDEN.write_text("".join(f"{line}\n" for line in verdicts()))
