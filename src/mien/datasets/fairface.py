"""FairFace (Kärkkäinen and Joo 2021): Flickr photos with an age band, sex and ethnic group.

It publishes no test set, so its validation set is "test", and "val" is a part of its training set.
"""

from pathlib import Path

import numpy as np

from mien.datasets.dataset import (
    Dataset,
    Label,
    column,
    hashed_splits,
    listed_splits,
    picture_paths,
    read_rows,
)

_LISTS = ("fairface_label_train.csv", "fairface_label_val.csv")
_OLDEST = 100


def recognise(root: Path) -> bool:
    return any((root / name).is_file() for name in _LISTS)


def read(root: Path) -> Dataset:
    rows = [row for name in _LISTS if (root / name).is_file() for row in read_rows(root / name)]
    names = [row["file"] for row in rows]
    bands = column(row["age"].replace("more than 70", "70+") for row in rows)
    years = np.array([band.replace("+", f"-{_OLDEST}").split("-") for band in bands], np.float32)
    sexes = column(row["gender"].lower() for row in rows)
    splits = hashed_splits(names, val=0.05)
    splits[[name.startswith("val/") for name in names]] = "test"
    return Dataset(
        name="FairFace",
        paths=picture_paths(root, names),
        splits=listed_splits(root, names, splits),
        labels={
            "age": Label("year_bands", years),
            "male": Label("yes_no", (sexes == "male").astype(np.float32)),
        },
        groups={
            "age_band": bands,
            "sex": sexes,
            "ethnic_group": column(row["race"].replace("_", " or ") for row in rows),
        },
        terms="CC BY 4.0",
    )
