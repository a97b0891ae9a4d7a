"""The cab frames that signs are pasted on, split so that no two splits share one."""

import hashlib
from pathlib import Path

from controller.common.errors import InputError
from controller.common.images import list_images
from controller.datasets.index_file import INDEX, read_splits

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
        index = read_splits(index_file, pictures)
        for path in pictures:
            if index.get(path) not in SPLITS:
                raise InputError(
                    f"{index_file}: {path.name} needs a row with the split train, val or test"
                )
        splits = {split: [path for path in pictures if index[path] == split] for split in SPLITS}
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
