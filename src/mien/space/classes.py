"""The classes of a data set's labels, each named `label=class`, as one side of two."""

from collections.abc import Collection

import numpy as np

from mien.datasets import Dataset
from mien.datasets.dataset import label_name
from mien.errors import DatasetError, UsageError
from mien.geometry import Array

LEAST_FACES = 5
_MOST_LISTED = 50


def class_keys(dataset: Dataset) -> dict[str, tuple[str, str]]:
    """For each `label=class`, the two names."""
    return {
        f"{name}={one}": (name, one)
        for name, label in dataset.labels.items()
        for one in label.as_choice().classes
    }


def choose(keys: Collection[str], wanted: str | None, owner: str) -> str:
    """The key that a user means by `label=class`, a class, or a label of two (its second class)."""
    if not keys:
        raise UsageError(
            f"{owner} has no label; labels come from class folders, a CSV file or a known data set"
        )
    if wanted and wanted in keys:
        return wanted
    spelt = label_name(wanted or "")
    parts = {key: [label_name(part) for part in (key, *key.partition("=")[::2])] for key in keys}
    for place in range(3):
        found = [key for key in keys if parts[key][place] == spelt or wanted is None]
        if len(found) == 1 or (len(found) == 2 and parts[found[0]][1] == parts[found[1]][1]):
            return found[-1]
    offer = [key.removesuffix("=yes") for key in keys if not key.endswith("=no")]
    listed = ", ".join(offer[:_MOST_LISTED]) + (", ..." if len(offer) > _MOST_LISTED else "")
    asked = f"has no one class {wanted!r}" if wanted else "has several labels or classes"
    raise UsageError(f"{owner} {asked}; name one of {listed}")


def choose_in(dataset: Dataset, wanted: str | None) -> str:
    if problem := dataset.unusable.get(label_name(wanted or "").partition("=")[0]):
        raise DatasetError(problem)
    return choose(class_keys(dataset), wanted, dataset.name)


def sides(dataset: Dataset, key: str) -> Array:
    """1 for each face in the class, 0 for one in another, and NaN where that is unknown."""
    name, one = class_keys(dataset)[key]
    label = dataset.labels[name].as_choice()
    return np.where(label.known, label.values.argmax(axis=1) == label.classes.index(one), np.nan)


def side_names(dataset: Dataset, key: str) -> tuple[str, str]:
    """What to call the faces outside the class, and those in it."""
    name, one = class_keys(dataset)[key]
    label = dataset.labels[name]
    if label.kind == "yes_no":
        return (f"not {name}", name) if one == "yes" else (name, f"not {name}")
    others = [other for other in label.classes if other != one]
    return others[0] if len(others) == 1 else f"not {one}", one


def fewest(inside: Array) -> int:
    """The number of faces on the smaller side."""
    return int(min((inside == 0).sum(), (inside == 1).sum()))


def check_sides(inside: Array, key: str, what: str = "faces") -> None:
    if fewest(inside) < LEAST_FACES:
        raise DatasetError(
            f"{key} needs {LEAST_FACES} {what} inside it and {LEAST_FACES} outside, "
            f"and has {(inside == 1).sum():,} and {(inside == 0).sum():,}"
        )


def two_sides(dataset: Dataset | None, wanted: str | None) -> tuple[str, Array]:
    """The key that a user means, and its `sides`, each of which has enough faces."""
    if not dataset:
        raise DatasetError("these faces have no labels")
    key = choose_in(dataset, wanted)
    check_sides(inside := sides(dataset, key), key)
    return key, inside


def direction(codes: Array, inside: Array) -> Array:
    """From the mean code outside a class to the mean code inside it."""
    return codes[inside == 1].mean(axis=0) - codes[inside == 0].mean(axis=0)
