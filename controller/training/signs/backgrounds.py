"""The cab frames that signs are pasted on, split so that no two splits share one."""

import hashlib
from pathlib import Path

from controller.common.errors import InputError
from controller.common.images import list_images
from controller.datasets.index_file import INDEX, read_index

SPLITS = ("train", "val", "test")
HELD_OUT_SHARE = 0.1


def split_backgrounds(folder: Path, wanted: list[str]) -> dict[str, list[Path]]:
    """By the folder's index.csv, or else in blocks by name, since neighbours look alike."""
    pictures = list_images(folder / "images" if (folder / "images").is_dir() else folder)
    # Copies of one file count once, or they could end up in two splits.
    pictures = sorted(
        {hashlib.sha256(path.read_bytes()).digest(): path for path in pictures}.values()
    )
    if (index_file := folder / INDEX).is_file():
        rows = read_index(index_file, "name", "split")
        index = {row["name"].casefold(): row["split"].casefold() for _, row in rows}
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


def _split_of(picture: Path, index: dict[str, str], path: Path) -> str:
    split = index.get(picture.stem.casefold(), index.get(picture.name.casefold()))
    if split not in SPLITS:
        raise InputError(f"{path}: {picture.name} needs a row with the split train, val or test")
    return split
