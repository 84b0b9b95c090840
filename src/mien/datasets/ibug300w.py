"""300-W (Sagonas et al. 2013): 68 landmarks for one face a picture."""

import re
from pathlib import Path

import numpy as np

from mien.datasets.dataset import Dataset, Label, column, hashed_splits, listed_splits
from mien.datasets.landmark_files import check_counts, read_landmarks

# "test" is what the papers call the common set.
_FOLDERS = {
    "afw": "train",
    "helen/trainset": "train",
    "lfpw/trainset": "train",
    "helen/testset": "test",
    "lfpw/testset": "test",
    "ibug": "challenging",
}


def recognise(root: Path) -> bool:
    return any(any((root / folder).glob("*.pts")) for folder in _FOLDERS)


def read(root: Path) -> Dataset:
    official = {
        path: split
        for folder, split in _FOLDERS.items()
        for path in sorted((root / folder).glob("*.pts"))
    }
    pictures = [
        path.with_suffix(".png" if path.with_suffix(".png").exists() else ".jpg")
        for path in official
    ]
    shapes = {str(path): read_landmarks(path) for path in official}
    check_counts({name: len(shape) for name, shape in shapes.items()})
    splits = column(official.values())
    # Faces of one photo are named 123_1 and 123_2, and must stay on one side.
    photos = (re.sub(r"_\d$", "", path.stem) for path in official)
    splits = np.where(splits == "train", hashed_splits(photos, val=0.06), splits)
    return Dataset(
        name="300-W",
        paths=column(map(str, pictures)),
        splits=listed_splits(root, [path.name for path in pictures], splits),
        labels={"landmarks": Label("points", np.stack(list(shapes.values())))},
        terms="non-commercial research",
    )
