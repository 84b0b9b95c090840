"""A model's answers held against the true labels: overall, by group, and at their worst."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from mien.datasets import Dataset, Label
from mien.datasets.dataset import column
from mien.datasets.describing import LeftOut
from mien.errors import UsageError
from mien.evaluation.gaps import FOUND, Gap, find_gaps, worst_group
from mien.evaluation.metrics import Figure, Resampled, mean, resample_weights
from mien.evaluation.mistakes import Mistake, find_mistakes
from mien.evaluation.scoring import Measures, Scores, figures, mean_scores, score
from mien.geometry import Array

Pairs = Mapping[str, tuple[Label, Label]]

MEAN = "mean of yes/no labels"


@dataclass(frozen=True)
class Breakdown:
    """For each group: each label's scores, its missed faces, and the share that was found.

    For each label: its `gaps`, the widest first, and the `worst` group if there is one.
    """

    groups: dict[str, dict[str, Scores]]
    missed: dict[str, int]
    found: dict[str, Figure]
    gaps: dict[str, list[Gap]]
    worst: dict[str, str | None]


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
        return asdict(replace(self, mistakes=[])) | {
            "mistakes": [mistake.to_dict() for mistake in self.mistakes],
            "left_out_counts": self.left_out_counts,
        }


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
    found = np.fromiter((path not in missed for path in dataset.paths[rows]), bool)
    notes = [f"{dataset.absent:,} listed pictures are absent"] if dataset.absent else []
    notes += [note for name, note in dataset.notes.items() if name in pairs]
    return Audit(
        model=model,
        data=dataset.name,
        basis=basis,
        evaluated=int(found.sum()),
        labels={name: scores for name, (scores, _) in _score_all(pairs, weights).items()},
        by={n: _break_down(group_column(dataset, n)[rows], pairs, found, weights) for n in by},
        left_out=left_out,
        mistakes=find_mistakes(pairs, dataset.paths[rows], frames),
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
        choice = label.as_choice()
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
    return dict(sorted(members, key=lambda item: _by_numbers(item[0])))


def _by_numbers(name: str) -> list[str | float]:
    """A key that puts 20 before 100, and 3-9 before 10-19."""
    parts = re.split(r"((?:^-)?\d+(?:\.\d+)?)", name)
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


def _score_all(pairs: Pairs, weights: Array) -> dict[str, tuple[Scores, Measures]]:
    scored = {name: part for name, pair in pairs.items() if (part := score(*pair, weights))}
    yes_no = [part for name, part in scored.items() if pairs[name][0].kind == "yes_no"]
    if yes_no and sum(true.kind == "yes_no" for true, _ in pairs.values()) > 1:
        scored[MEAN] = mean_scores(yes_no)
    return scored


def _break_down(values: Array, pairs: Pairs, found: Array, weights: Array) -> Breakdown:
    groups: dict[str, dict[str, Scores]] = {}
    shares: dict[str, Resampled] = {}
    headlines: dict[tuple[str, str], dict[str, Resampled]] = defaultdict(dict)
    for group, rows in _members(values).items():
        groups[group], own = {}, weights[:, rows]
        shares[group] = Resampled(mean(found[rows], own), len(rows))
        parts = {key: (true.take(rows), answer.take(rows)) for key, (true, answer) in pairs.items()}
        for label, (scores, measures) in _score_all(parts, own).items():
            groups[group][label], name = scores, next(iter(scores.figures))
            count = measures[name].count if _is_share(label, name) else scores.count
            headlines[label, name][group] = Resampled(measures[name].values, count)
    comparisons = len(groups) + sum(map(len, headlines.values()))
    missed = list(find_gaps(FOUND, shares, comparisons, is_share=True))
    gaps = {label: missed.copy() for label, _ in headlines}
    for (label, name), samples in headlines.items():
        gaps[label] += find_gaps(name, samples, comparisons, _is_share(label, name))
        gaps[label].sort(key=lambda gap: -gap.shortfall)
    worst = {label: worst_group(own) for label, own in gaps.items()}
    return Breakdown(groups, dict(Counter(values[~found])), figures(shares), gaps, worst)


def _is_share(label: str, measure: str) -> bool:
    """Whether the measure counts faces, each of which is either right or wrong."""
    return label != MEAN and measure in ("accuracy", "band_accuracy", "within_8_percent")
