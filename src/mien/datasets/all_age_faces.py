"""All-Age-Faces (Cheng et al. 2019): mostly Asian faces, where `00123A45.jpg` is aged 45.

It publishes no test set, so its validation set is "test", and "val" is a part of its training set.
"""

from pathlib import Path

import numpy as np

from mien.datasets.dataset import (
    Dataset,
    Label,
    age_bands,
    column,
    hashed_splits,
    listed_splits,
    picture_paths,
    read_pairs,
)


def recognise(root: Path) -> bool:
    return (root / "image sets").is_dir() and (root / "original images").is_dir()


def read(root: Path) -> Dataset:
    train, test = (read_pairs(root / "image sets" / name) for name in ("train.txt", "val.txt"))
    names = [*train, *test]
    ages = np.array([Path(name).stem.partition("A")[2] for name in names], np.float32)
    male = np.array([*train.values(), *test.values()], np.float32)
    splits = np.r_[hashed_splits(train, val=0.1), column("test" for _ in test)]
    return Dataset(
        name="All-Age-Faces",
        paths=picture_paths(root / "original images", names),
        splits=listed_splits(root, names, splits),
        labels={"age": Label("years", ages), "male": Label("yes_no", male)},
        groups={"age_band": age_bands(ages), "sex": column(("female", "male"))[male.astype(int)]},
        terms="none stated; its authors ask for a citation",
    )
