"""The L4R_NLB annotations, unpacked for as long as a test or a benchmark needs them."""

import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.data import DATA


@contextmanager
def l4r_nlb() -> Iterator[Path]:
    """Yields the folder that holds the four seasons."""
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(DATA / "l4r-nlb.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        yield Path(folder)
