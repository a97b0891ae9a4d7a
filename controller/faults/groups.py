"""Finds the photographs that show the same spot, which must stay on one side of a split."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

import imagehash
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet

from controller.faults.photographs import Photograph

PAUSE = timedelta(seconds=10)
LONGEST_RUN = timedelta(minutes=5)  # or a camera that never pauses would give one group
DIFFERING_BITS = 8  # of 64


def find_groups(photographs: Sequence[Photograph], given: Sequence[str]) -> NDArray[np.intp]:
    """A number for each. Those with no given group join their neighbours in time and look."""
    groups = DisjointSet(range(len(given)))
    first: dict[str, int] = {}
    for number, name in enumerate(given):
        if name:
            groups.merge(first.setdefault(name, number), number)
    if not all(given):
        for pairs in _taken_together(photographs), _alike(photographs):
            for one, other in pairs:
                if not (given[one] and given[other]):
                    groups.merge(one, other)
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(groups[n], len(numbers)) for n in range(len(given))])


def _taken_together(photographs: Sequence[Photograph]) -> Iterator[tuple[int, int]]:
    shots = sorted((each.taken, number) for number, each in enumerate(photographs) if each.taken)
    start = 0
    for at in range(1, len(shots)):
        (before, previous), (time, number) = shots[at - 1], shots[at]
        if time - before <= PAUSE and time - shots[start][0] <= LONGEST_RUN:
            yield previous, number
        else:
            start = at


def _alike(photographs: Sequence[Photograph]) -> Iterator[tuple[int, int]]:
    hashes = np.array([_hashes(each) for each in photographs], np.uint64).T.copy()
    for number in range(1, len(photographs)):
        differing = np.bitwise_count(hashes[:, :number] ^ hashes[0, number]).min(0)
        for other in np.flatnonzero(differing <= DIFFERING_BITS):
            yield int(other), number


def _hashes(photograph: Photograph) -> list[int]:
    """Of the picture, then of its mirrored and turned copies, which data sets often hold."""
    small = Image.fromarray(photograph.rgb).convert("L").resize((32, 32), Image.Resampling.BOX)
    copies = [small, *map(small.transpose, Image.Transpose)]
    return [int(str(imagehash.phash(copy)), 16) for copy in copies]
