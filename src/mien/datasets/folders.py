"""A user's pictures, sorted into one folder a class."""

import os
from pathlib import Path

import numpy as np

from mien.datasets.dataset import SPLIT_NAMES, Dataset, Label, column
from mien.errors import DatasetError
from mien.media.finding import Finder, is_hidden_folder

LABEL = "class"
# A known set that lacks its label files must not pass for class folders.
_SET_FOLDERS = {
    folder: f"{name}, which also needs {labels}"
    for name, labels, folders in (
        ("FER+", "a label.csv in each folder", ("FER2013Train", "FER2013Valid", "FER2013Test")),
        ("CelebA", "list_attr_celeba.txt", ("img_align_celeba",)),
        ("WIDER FACE", "wider_face_split/", ("WIDER_train", "WIDER_val")),
        ("AffectNet", "annotations/ in each folder", ("train_set", "val_set")),
        ("All-Age-Faces", "image sets/", ("original images",)),
        ("300-W", "its .pts files", ("afw", "helen", "lfpw", "ibug")),
        ("LFWA", "lfw_att_40.mat", ("lfw",)),
    )
    for folder in folders
}


def read(root: Path, needs_classes: bool = True) -> Dataset:
    """Class folders lie in `root`, or in its `train`, `val` and `test` folders."""
    tops = _subfolders(root)
    parts = {root: ""}
    if tops and all(top.name.lower() in SPLIT_NAMES for top in tops):
        parts = {top: SPLIT_NAMES[top.name.lower()] for top in tops}
    finder, rows = Finder(), []
    for part, split in parts.items():
        for path in finder.expand(str(part)):
            folder, *rest = Path(os.path.relpath(path, part)).parts
            rows.append((path, split, folder if rest else ""))
    classes = sorted({name for *_, name in rows} - {""})
    if needs_classes and not classes:
        raise DatasetError(
            f"{root} is no known data set, and has no subfolders of pictures, one for each class; "
            "for labels in a CSV file, name that file"
        )
    parts_of_sets = _SET_FOLDERS.keys() & classes
    # One of them beside other folders may be a class, such as real faces beside generated ones.
    if needs_classes and len(parts_of_sets) >= min(len(classes), 2):
        folder = min(parts_of_sets)
        raise DatasetError(f"{root / folder} is no class: it belongs to {_SET_FOLDERS[folder]}")
    if not rows:
        raise DatasetError(f"{root} holds no pictures")
    paths, splits, names = map(column, zip(*rows, strict=True))
    shares = (names[:, None] == classes).astype(np.float32)
    # A picture beside the class folders has no label.
    shares[names == ""] = np.nan
    return Dataset(
        name=root.resolve().name,
        paths=paths,
        splits=splits,
        labels={LABEL: Label("classes", shares, tuple(classes))} if classes else {},
        official=False,
    )


def _subfolders(root: Path) -> list[Path]:
    return sorted(
        path for path in root.iterdir() if path.is_dir() and not is_hidden_folder(path.name)
    )
