"""UTKFace (Zhang et al. 2017): tight crops named `age_sex_group_date`."""

import re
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
)

# A few names lack a field. Nothing says which, so only their age is read. One date
# lacks a digit.
_NAME = re.compile(r"(\d{1,3})_(?:([01])_([0-4])_|[\d_]+?)\d{16,17}.*\.jpg")
_ETHNIC_GROUPS = {"0": "White", "1": "Black", "2": "Asian", "3": "Indian", "4": "Other"}


def _folder(root: Path) -> Path:
    return root / "UTKFace" if (root / "UTKFace").is_dir() else root


def recognise(root: Path) -> bool:
    return any(_NAME.fullmatch(path.name) for path in _folder(root).glob("*.jpg"))


def read(root: Path) -> Dataset:
    listing = sorted(path.name for path in _folder(root).iterdir())
    matches = list(filter(None, map(_NAME.fullmatch, listing)))
    names = [match[0] for match in matches]
    ages = np.array([match[1] for match in matches], np.float32)
    male = np.array([match[2] == "0" if match[2] else np.nan for match in matches], np.float32)
    return Dataset(
        name="UTKFace",
        paths=picture_paths(_folder(root), names),
        splits=listed_splits(root, names, hashed_splits(names, val=0.1, test=0.1)),
        labels={"age": Label("years", ages), "male": Label("yes_no", male)},
        groups={
            "age_band": age_bands(ages),
            "sex": column({"0": "male", "1": "female"}.get(match[2], "") for match in matches),
            "ethnic_group": column(_ETHNIC_GROUPS.get(match[3], "") for match in matches),
        },
        terms="non-commercial research",
    )
