"""Labelled photographs in memory, and their folds."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from controller.common.errors import InputError
from controller.common.images import Pixels
from controller.common.progress import progress
from controller.common.workers import map_in_order
from controller.faults.groups import find_groups
from controller.faults.labels import find_labels
from controller.faults.photographs import Photograph, shown_name, try_photograph

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
USUAL_FOLDS = 5


@dataclass(frozen=True)
class DataSet:
    names: list[str]
    pictures: list[Pixels]
    defective: Flags
    parts: NDArray[np.str_]
    groups: Indices
    left_out: dict[str, str]  # the cause, by file name
    unreadable: int  # how many of those; the others are not in the index


def load_dataset(folder: Path, longer_side: int) -> DataSet:
    labels, unlisted = find_labels(folder)
    left_out = {shown_name(path, folder): "not in the index" for path in unlisted}
    read = map_in_order(partial(try_photograph, longer_side=longer_side), (x.path for x in labels))
    kept, photographs = [], []
    for label, result in zip(progress(labels, "Reading", unit="picture"), read, strict=True):
        if isinstance(result, Photograph):
            kept.append(label)
            photographs.append(result)
        else:
            left_out[shown_name(label.path, folder)] = result
    defective = np.array([label.defective for label in kept], bool)
    if defective.all() or not defective.any():
        raise InputError(
            f"{folder}: both classes are needed; found {defective.sum()} defective and "
            f"{(~defective).sum()} sound pictures, and left out {len(left_out)} files"
        )
    return DataSet(
        [shown_name(label.path, folder) for label in kept],
        [each.rgb for each in photographs],
        defective,
        np.array([label.part for label in kept]),
        find_groups(photographs, [label.group for label in kept]),
        left_out,
        unreadable=len(labels) - len(kept),
    )


def assign_folds(data: DataSet, count: int | None, seed: int) -> Indices:
    """The fold in which each picture is held out: whole groups, with the classes spread evenly."""
    defective, sound = (len(set(data.groups[data.defective == kind])) for kind in (True, False))
    count = count or max(2, min(USUAL_FOLDS, defective, sound))
    shortage = InputError(
        f"{count} folds need each class in {count} groups or more; the defective pictures are in "
        f"{defective} and the sound ones in {sound}. Pictures taken seconds apart, or alike, are "
        "one group. Add pictures of other places, ask for fewer --folds, or train with "
        "--no-validation"
    )
    if min(defective, sound) < count:
        raise shortage
    folds = np.zeros(len(data.names), np.intp)
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    for fold, (train, test) in enumerate(splitter.split(folds, data.defective, data.groups)):
        if len(set(data.defective[train])) < 2:
            raise shortage
        folds[test] = fold
    return folds
