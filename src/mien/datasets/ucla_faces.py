"""UCLA's course faces: cut-out faces with 68 landmarks, and copies of them sorted by sex."""

from pathlib import Path

import numpy as np

from mien.datasets.dataset import Dataset, Label, column, listed_splits
from mien.datasets.landmark_files import check_counts, read_landmarks
from mien.errors import DatasetError
from mien.media.finding import Finder

NAME = "UCLA faces"

_SEXES = ("female", "male")
_TRAINING_SHARE = 0.8


def recognise(root: Path) -> bool:
    return (root / "images").is_dir() and any((root / "landmarks").glob("*.mat"))


def read(root: Path) -> Dataset:
    pictures = [Path(path) for path in Finder().expand(str(root / "images"))]
    if not pictures:
        raise DatasetError(f"{root / 'images'} holds no pictures")
    files = [root / "landmarks" / f"{picture.stem}.mat" for picture in pictures]
    for picture, file in zip(pictures, files, strict=True):
        if not file.is_file():
            raise DatasetError(f"mismatched landmarks: {picture} has no {file}")
    shapes = [read_landmarks(file) for file in files]
    check_counts({str(file): len(shape) for file, shape in zip(files, shapes, strict=True)})
    labels = {"landmarks": Label("points", np.stack(shapes))}
    names = [picture.name for picture in pictures]
    sexes = np.array([[(root / f"{s}_images" / name).exists() for s in _SEXES] for name in names])
    if sexes.any():
        shares = np.where(sexes.sum(axis=1, keepdims=True) == 1, sexes, np.nan)
        labels["sex"] = Label("classes", shares.astype(np.float32), _SEXES)
    first = np.arange(len(names)) < _TRAINING_SHARE * len(names)
    return Dataset(
        name=NAME,
        paths=column(map(str, pictures)),
        splits=listed_splits(root, names, np.where(first, "train", "test").astype(object)),
        labels=labels,
        terms="teaching",
        cropped=True,
    )
