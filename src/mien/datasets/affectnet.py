"""AffectNet (Mollahosseini et al. 2017), in either of its published layouts.

Its test set is not public, so by custom its validation set is the test set.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mien.datasets.dataset import Dataset, Label, column, listed_splits, read_rows
from mien.results import EXPRESSIONS

# Higher codes mean no expression, uncertain, or not a face.
_CODES = ("neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger", "contempt")
_LISTS = {"training.csv": "train", "validation.csv": "test"}
_FOLDERS = {"train_set": "train", "val_set": "test"}

_Row = tuple[Path, str, int]


def recognise(root: Path) -> bool:
    return (root / "Manually_Annotated_Images").is_dir() or any(
        (root / folder / "annotations").is_dir() for folder in _FOLDERS
    )


def read(root: Path) -> Dataset:
    paths, splits, codes = zip(*_listed(root), *_annotated(root), strict=True)
    shares = np.array(codes)[:, None] == [_CODES.index(name) for name in EXPRESSIONS]
    values = np.where(shares.any(axis=1, keepdims=True), shares, np.nan).astype(np.float32)
    return Dataset(
        name="AffectNet",
        paths=column(map(str, paths)),
        splits=listed_splits(root, [path.name for path in paths], column(splits)),
        labels={"expression": Label("classes", values, EXPRESSIONS)},
        terms="non-commercial research, by agreement",
        cropped=True,
    )


def _listed(root: Path) -> Iterator[_Row]:
    """The full release: CSV lists beside `Manually_Annotated_Images`."""
    for name, split in _LISTS.items():
        for listing in (root / name, root / "Manually_Annotated_file_lists" / name):
            if listing.is_file():
                for row in read_rows(listing):
                    path = root / "Manually_Annotated_Images" / row["subDirectory_filePath"]
                    yield path, split, int(row["expression"])
                break


def _annotated(root: Path) -> Iterator[_Row]:
    """The small release: one `N_exp.npy` for each `N.jpg`."""
    for folder, split in _FOLDERS.items():
        for note in sorted((root / folder / "annotations").glob("*_exp.npy")):
            picture = root / folder / "images" / note.name.replace("_exp.npy", ".jpg")
            yield picture, split, int(np.load(note, allow_pickle=False).item())
