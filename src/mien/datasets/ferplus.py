"""FER+ (Barsoum et al. 2016): ten votes on the expression of each FER-2013 face."""

import csv
from pathlib import Path

import numpy as np

from mien.datasets.dataset import Dataset, Label, column, listed_splits, picture_paths
from mien.results import EXPRESSIONS

_FOLDERS = {"FER2013Train": "train", "FER2013Valid": "val", "FER2013Test": "test"}


def recognise(root: Path) -> bool:
    return any((root / folder / "label.csv").is_file() for folder in _FOLDERS)


def read(root: Path) -> Dataset:
    names, splits, counts = [], [], []
    for folder, split in _FOLDERS.items():
        if (root / folder).is_dir():
            with open(root / folder / "label.csv", newline="", encoding="utf-8-sig") as file:
                for name, _box, *row in filter(None, csv.reader(file)):
                    names.append(f"{folder}/{name}")
                    splits.append(split)
                    counts.append(row)
    every = np.array(counts, np.float32)
    # The official rule drops single votes, and keeps a face if one class has over half of the rest.
    majority = every.max(axis=1) > every.sum(axis=1, where=every > 1) / 2
    # The last two columns are "unknown" and "not a face".
    votes, doubts = np.split(every, [len(EXPRESSIONS)], axis=1)
    votes[doubts.max(axis=1) >= votes.max(axis=1)] = np.nan
    shares = votes / votes.sum(axis=1, keepdims=True)
    return Dataset(
        name="FER+",
        paths=picture_paths(root, names),
        splits=listed_splits(root, names, column(splits)),
        labels={"expression": Label("classes", shares, EXPRESSIONS, has_majority=majority)},
        terms="labels MIT; pictures from the web",
        cropped=True,
    )
