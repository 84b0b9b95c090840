"""A model's answers held against the true labels: overall, by group, and at their worst."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from mien.datasets import Dataset, Label
from mien.datasets.dataset import column
from mien.datasets.describing import LeftOut
from mien.errors import UsageError
from mien.evaluation.metrics import resample_weights
from mien.evaluation.mistakes import Mistake, worst_mistakes
from mien.evaluation.scoring import Scores, as_choice, mean_scores, score
from mien.geometry import Array

Pairs = Mapping[str, tuple[Label, Label]]

MEAN = "mean of yes/no labels"
# The worst of a few faces is mostly chance.
_LEAST_WORST_GROUP = 20


@dataclass(frozen=True)
class Breakdown:
    """For each group: each label's scores, and its pictures whose face was missed."""

    groups: dict[str, dict[str, Scores]]
    missed: dict[str, int]
    worst: dict[str, str]


@dataclass(frozen=True)
class Audit:
    """`labels` includes `MEAN` where there are several yes/no labels."""

    model: str
    data: str
    basis: str
    evaluated: int
    labels: dict[str, Scores]
    by: dict[str, Breakdown]
    left_out: list[LeftOut]
    mistakes: list[Mistake]
    notes: list[str] = field(default_factory=list)

    @property
    def left_out_counts(self) -> dict[str, int]:
        return dict(Counter(item.reason for item in self.left_out))

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        for mistake in fields["mistakes"]:
            del mistake["frame"]
        return {**fields, "left_out_counts": self.left_out_counts}


def audit(
    model: str,
    basis: str,
    dataset: Dataset,
    rows: Array,
    frames: Array | None,
    pairs: Pairs,
    left_out: list[LeftOut],
    by: Sequence[str] = (),
) -> Audit:
    """`pairs` holds the true labels and the predictions for these `rows` of the data set.

    The rows may include pictures whose face was missed, which are predicted as NaN.
    """
    # Pictures of one person are not independent, so they are resampled together.
    weights = resample_weights(dataset.take(rows).people())
    missed = {item.source for item in left_out if item.missed}
    was_missed = np.fromiter((path in missed for path in dataset.paths), bool)
    breakdowns = {}
    for name in by:
        values = group_column(dataset, name)
        groups = {}
        for group, members in _members(values[rows]).items():
            parts = {
                key: (true.take(members), predicted.take(members))
                for key, (true, predicted) in pairs.items()
            }
            groups[group] = _score_all(parts, weights[:, members])
        breakdowns[name] = Breakdown(groups, dict(Counter(values[was_missed])), _worst(groups))
    notes = [f"{dataset.absent:,} listed pictures are absent"] if dataset.absent else []
    notes += [note for name, note in dataset.notes.items() if name in pairs]
    return Audit(
        model=model,
        data=dataset.name,
        basis=basis,
        evaluated=int((~was_missed[rows]).sum()),
        labels=_score_all(pairs, weights),
        by=breakdowns,
        left_out=left_out,
        mistakes=worst_mistakes(pairs, dataset.paths[rows], frames),
        notes=notes,
    )


def group_column(dataset: Dataset, name: str) -> Array:
    """Any column or label as text. `sex+age_band` crosses two."""
    label = dataset.labels.get(name)
    if "+" in name and not label and name not in dataset.groups:
        parts = [group_column(dataset, part.strip("_")) for part in name.split("+")]
        return column(map(", ".join, zip(*parts, strict=True)))
    # A label file's own spelling tells `NA` from an empty cell.
    if label and (label.kind == "yes_no" or (label.classes and name not in dataset.groups)):
        choice = as_choice(label)
        values = np.where(label.known, column(choice.classes)[choice.values.argmax(axis=1)], "")
    elif name in dataset.groups:
        values = dataset.groups[name]
    elif label and label.kind == "years":
        values = column(f"{age:g}" for age in label.values)
    elif name == "split":
        values = dataset.splits
    else:
        choices = [
            key
            for key, label in dataset.labels.items()
            if label.kind in ("yes_no", "classes", "years")
        ]
        names = ", ".join(dict.fromkeys([*dataset.groups, *choices, "split"]))
        raise UsageError(f"{dataset.name} has no column {name!r} to group by; it has {names}")
    return np.where(values == "", "unknown", values)


def _members(values: Array) -> dict[str, Array]:
    names, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    members = zip(
        names, np.split(np.argsort(inverse, kind="stable"), counts.cumsum()), strict=False
    )
    # Padded numbers put 3-9 before 10-19.
    return dict(sorted(members, key=lambda item: re.sub(r"\d+", lambda n: n[0].zfill(9), item[0])))


def _score_all(pairs: Pairs, weights: Array) -> dict[str, Scores]:
    scored = {name: part for name, pair in pairs.items() if (part := score(*pair, weights))}
    scores = {name: part[0] for name, part in scored.items()}
    yes_no = [part for name, part in scored.items() if pairs[name][0].kind == "yes_no"]
    if yes_no and sum(true.kind == "yes_no" for true, _ in pairs.values()) > 1:
        scores[MEAN] = mean_scores(yes_no)
    return scores


def _worst(groups: Mapping[str, Mapping[str, Scores]]) -> dict[str, str]:
    worst = {}
    for label in dict.fromkeys(label for scores in groups.values() for label in scores):
        rivals = {group: scores[label] for group, scores in groups.items() if label in scores}
        large = [group for group, scores in rivals.items() if scores.count >= _LEAST_WORST_GROUP]
        worst[label] = min(
            large if len(large) > 1 else rivals, key=lambda group: rivals[group].merit
        )
    return worst
