"""Refusing labels that cannot be learnt, with the cause and where to find it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mien.datasets import Dataset
from mien.datasets.dataset import label_name
from mien.errors import DatasetError, UsageError
from mien.geometry import Array

LEAST_EXAMPLES = 5


def choose_labels(dataset: Dataset, names: Sequence[str] | None) -> Dataset:
    """The data set with only these labels, and only the pictures that have one of them."""
    learnable = [
        name for name, label in dataset.labels.items() if label.kind in ("yes_no", "classes")
    ]
    for name, problem in dataset.unusable.items():
        if not names or name in map(label_name, names):
            raise DatasetError(
                problem + ("" if names else "; or choose other columns with --labels")
            )
    offer = (
        f"its yes/no and class labels are {', '.join(learnable)}" if learnable else "it has none"
    )
    chosen = list(dict.fromkeys(map(label_name, names))) if names else learnable
    for name in chosen:
        if name not in learnable:
            never = name in dataset.groups and name not in dataset.labels
            why = "is never learnt" if never else "is no yes/no or class label"
            raise UsageError(f"{name!r} {why} in {dataset.name}; {offer}")
    if not chosen:
        raise DatasetError(f"{dataset.name} has no yes/no or class label to learn")
    return replace(dataset, labels={name: dataset.labels[name] for name in chosen})


def check_examples(dataset: Dataset, what: str, groups: Array | None = None) -> None:
    """Every label needs two classes, and each class of a user's enough examples, called `what`."""
    for name, label in dataset.labels.items():
        members = dict(
            zip(label.as_choice().classes, map(np.flatnonzero, label.tops.T), strict=True)
        )
        present = [key for key, rows in members.items() if len(rows)]
        hint = "; or choose other labels with --labels" if len(dataset.labels) > 1 else ""
        if len(present) < 2:
            found = (
                f"only the class {present[0]!r} (first: {dataset.place(members[present[0]][0])})"
                if present
                else "no value"
            )
            raise DatasetError(f"{name!r} has {found} among the {what}; it needs two or more{hint}")
        if dataset.official:
            continue
        for key, rows in members.items():
            if len(rows) < LEAST_EXAMPLES:
                places = f" ({', '.join(map(dataset.place, rows.tolist()))})" if len(rows) else ""
                raise DatasetError(
                    f"{name!r} has too few examples of {key!r}: {len(rows)} among the {what}"
                    f"{places}; a class needs {LEAST_EXAMPLES}{hint}"
                )
            if groups is not None and len(set(groups[rows])) < 2:
                raise DatasetError(
                    f"every example of {key!r} in {name!r} is one identity or one picture's copy "
                    f"(first: {dataset.place(rows[0])}), so none could be held out to test{hint}"
                )
