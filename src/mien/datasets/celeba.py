"""CelebA (Liu et al. 2015): the aligned pictures and their 40 attributes."""

from pathlib import Path

import numpy as np

from mien.datasets.dataset import Dataset, Label, column, listed_splits, picture_paths, read_pairs

_ATTRIBUTES = "list_attr_celeba"
_PICTURES = "img_align_celeba"
_SPLITS = {"0": "train", "1": "val", "2": "test"}


def _find(root: Path, name: str) -> Path | None:
    """The download keeps its parts in three folders, which people often flatten.

    Kaggle's copy has CSV files for the lists, and its pictures one folder deeper.
    """
    folders, suffixes = (_PICTURES, "", "Anno", "Eval", "Img"), (".txt", ".csv", "")
    places = (root / folder / f"{name}{suffix}" for folder in folders for suffix in suffixes)
    return next((place for place in places if place.exists()), None)


def recognise(root: Path) -> bool:
    return _find(root, _ATTRIBUTES) is not None


def read(root: Path) -> Dataset:
    def part(name: str) -> Path:
        return _find(root, name) or root / f"{name}.txt"

    text = part(_ATTRIBUTES).read_text(encoding="utf-8-sig").replace(",", " ").strip()
    # The official list begins with its length, and Kaggle's with the first column's name.
    header, *lines = text.split(maxsplit=1)[1].splitlines()
    attributes = header.lower().split()
    names = [line.partition(" ")[0] for line in lines]
    signs = np.loadtxt(lines, np.int8, usecols=range(1, len(attributes) + 1), ndmin=2)
    partition = read_pairs(part("list_eval_partition"))
    groups = {}
    if identities := _find(root, "identity_CelebA"):
        groups["identity"] = column(map(read_pairs(identities).__getitem__, names))
    return Dataset(
        name="CelebA",
        paths=picture_paths(_find(root, _PICTURES) or root, names),
        splits=listed_splits(root, names, column(_SPLITS[partition[name]] for name in names)),
        labels={
            name: Label("yes_no", (values > 0).astype(np.float32))
            for name, values in zip(attributes, signs.T, strict=True)
        },
        groups=groups,
        terms="non-commercial research",
    )
