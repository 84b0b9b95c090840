"""Which faces fit a model, which calibrate it, and which measure it."""

from dataclasses import dataclass

import numpy as np

from mien.datasets import Dataset
from mien.errors import DatasetError
from mien.geometry import Array
from mien.methods.splits import folds

_LEAST_TO_HOLD_OUT = 2000
# A fifth of fewer faces would measure and calibrate too roughly.
_LEAST_TO_FIT_ONCE = 500
_PARTS = 7


@dataclass(frozen=True)
class HoldOut:
    """Rows of the data set."""

    fit: Array
    calibrate: Array
    test: Array


def check_splits(dataset: Dataset) -> None:
    blank = dataset.splits == ""
    if blank.any() and not blank.all():
        place = dataset.place(int(blank.argmax()))
        raise DatasetError(f"{place} has no split while others have; use train, val or test")


def is_split(dataset: Dataset) -> bool:
    present = set(dataset.splits)
    return "train" in present and bool(present & {"val", "test"})


def may_fit_once(dataset: Dataset) -> bool:
    """Whether one of the folds of a cross-validation can stand for them all."""
    return not is_split(dataset) and _LEAST_TO_FIT_ONCE <= len(dataset) < _LEAST_TO_HOLD_OUT


def plan(dataset: Dataset, groups: Array, seed: int) -> HoldOut | None:
    """None for a small set with no split of its own, which needs cross-validation."""
    if not is_split(dataset):
        if len(dataset) < _LEAST_TO_HOLD_OUT:
            return None
        # The largest groups land in the first parts, so the last ones are held out.
        parts = folds(dataset.labels, groups, _PARTS, seed)
        masks = parts < _PARTS - 2, parts == _PARTS - 2, parts == _PARTS - 1
    else:
        train, val, test = (dataset.splits == name for name in ("train", "val", "test"))
        if not (val.any() and test.any()):
            val, test = train.copy(), val | test
            val[train] = (
                folds(dataset.take(train).labels, groups[train], _PARTS, seed) == _PARTS - 1
            )
        masks = train & ~val, val, test
    if not all(mask.any() for mask in masks):
        raise DatasetError("there are too few different people or pictures to hold any out")
    return HoldOut(*map(np.flatnonzero, masks))
