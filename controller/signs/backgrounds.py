"""The cab frames that signs are pasted on, split so that no two splits share one."""

import csv
import hashlib
from pathlib import Path

from controller.errors import InputError
from controller.images import list_images

SPLITS = ("train", "val", "test")
HELD_OUT_SHARE = 0.1


def split_backgrounds(folder: Path, wanted: list[str]) -> dict[str, list[Path]]:
    """By the folder's index.csv, or else in blocks by name, since neighbours look alike."""
    pictures = list_images(folder / "images" if (folder / "images").is_dir() else folder)
    # Copies of one file count once, or they could end up in two splits.
    pictures = sorted(
        {hashlib.sha256(path.read_bytes()).digest(): path for path in pictures}.values()
    )
    if (index_file := folder / "index.csv").is_file():
        index = _read_index(index_file)
        splits = {
            split: [path for path in pictures if _split_of(path, index, index_file) == split]
            for split in SPLITS
        }
    else:
        block = max(1, round(HELD_OUT_SHARE * len(pictures)))
        blocks = pictures[: -2 * block], pictures[-2 * block : -block], pictures[-block:]
        splits = dict(zip(SPLITS, blocks, strict=True))
    for split in wanted:
        if not splits[split]:
            raise InputError(
                f"{folder}: no background for the split {split}; "
                "train, val and test each need pictures of their own"
            )
    return splits


def _read_index(path: Path) -> dict[str, str]:
    """The split of each name."""
    lines = path.read_text("utf-8-sig", "replace").casefold().splitlines()
    for separator in ",;\t":
        rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
        header, *rows = [row for row in rows if any(row)] or [[]]
        if {"name", "split"} <= set(header):
            records = [dict(zip(header, row, strict=False)) for row in rows]
            return {record.get("name", ""): record.get("split", "") for record in records}
    raise InputError(f"{path}: its first row must name the columns `name` and `split`")


def _split_of(picture: Path, index: dict[str, str], path: Path) -> str:
    split = index.get(picture.stem.casefold(), index.get(picture.name.casefold()))
    if split not in SPLITS:
        raise InputError(f"{path}: {picture.name} needs a row with the split train, val or test")
    return split
