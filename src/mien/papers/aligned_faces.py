"""A data set's faces, aligned once and then cut and scored for any number of methods."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from mien.analysis.analyzer import Analyzer
from mien.datasets import Dataset, Label
from mien.datasets.describing import describe_dataset, require_any
from mien.evaluation.answers import as_labels
from mien.evaluation.metrics import resample_weights
from mien.evaluation.scoring import Scores, mean_scores, score
from mien.geometry import Array
from mien.media.picture import Picture
from mien.methods.crop_method import CropMethod
from mien.methods.hold_out import is_split, plan
from mien.methods.method import Example, Method
from mien.methods.splits import folds
from mien.papers.experiment import Experiment
from mien.parallel import ordered_map

MEAN = "mean"
_MOST_QUICK_PICTURES = 400
# How a set with no split of its own is parted, in fifths.
_FIFTHS = np.array(["train", "train", "train", "val", "test"], object)


@dataclass(frozen=True)
class AlignedFaces:
    """Labelled faces, each in its frame."""

    dataset: Dataset
    frames: Array
    # Samples taken from one another share what has been cut.
    _cut: dict[object, dict[str, Example]] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.dataset)

    @property
    def labels(self) -> Mapping[str, Label]:
        return self.dataset.labels

    @property
    def groups(self) -> Array:
        """A number for each face, the same for faces of one person."""
        people = self.dataset.groups.get("identity", self.dataset.paths)
        return np.unique(people, return_inverse=True)[1]

    def take(self, rows: Array | slice) -> "AlignedFaces":
        return replace(self, dataset=self.dataset.take(rows), frames=self.frames[rows])

    def split(self, name: str) -> "AlignedFaces":
        return self.take(self.dataset.splits == name)

    def only(self, *names: str) -> "AlignedFaces":
        """With these labels alone, and the faces that have one of them."""
        labels = {name: self.labels[name] for name in names}
        known = np.any([label.known for label in labels.values()], axis=0)
        return replace(self, dataset=replace(self.dataset, labels=labels)).take(known)

    def examples(self, method: CropMethod) -> list[Example]:
        """What `method.prepare` would give for the pictures."""
        done = self._cut.setdefault((type(method).read_at, method.patch()), {})
        paths = self.dataset.paths

        def cut(row: int) -> Example:
            with Picture(paths[row]) as picture:
                return Example(method.read_at(picture, self.frames[row, None]), b"", b"")

        rows = [row for row, path in enumerate(paths) if path not in done]
        done.update(zip(paths[rows], ordered_map(cut, rows), strict=True))
        return [done[path] for path in paths]

    def scores(self, method: Method, logits: Array) -> dict[str, Scores]:
        """The figures of each label, and their `MEAN`, from a method's logits for these faces."""
        predicted, weights = (
            as_labels(method.heads_, method.calibrated_probabilities(logits)),
            resample_weights(self.groups),
        )
        scored = {
            name: part
            for name, true in self.labels.items()
            if (part := score(true, predicted[name], weights))
        }
        means, _ = mean_scores(list(scored.values()))
        return {name: scores for name, (scores, _) in scored.items()} | {MEAN: means}


def align_faces(experiment: Experiment, dataset: Dataset) -> AlignedFaces:
    """The faces that our pipeline detects, each in "train", "val" or "test"."""
    dataset = dataset.spread(_MOST_QUICK_PICTURES) if experiment.quick else dataset

    def align() -> dict[str, Array]:
        analyzer = Analyzer(answers=["landmarks"])
        described = describe_dataset(
            dataset, analyzer, lambda picture, description: None, experiment.progress
        )
        require_any(len(described.rows), described.left_out)
        return {"rows": described.rows, "frames": described.frames}

    aligned = experiment.arrays(f"faces of {len(dataset)} {dataset.name} pictures", align)
    sample = AlignedFaces(dataset.take(aligned["rows"]), aligned["frames"])
    sample = replace(sample, dataset=replace(sample.dataset, splits=_splits(sample)))
    counts = ", ".join(f"{len(sample.split(name)):,} {name}" for name in ("train", "val", "test"))
    own = "its own split" if is_split(dataset) else "split here"
    missed = len(dataset) - len(sample)
    experiment.note(f"{dataset.name}, {own}: {counts}; {missed:,} pictures gave no face.")
    return sample


def _splits(sample: AlignedFaces) -> Array:
    choices = {name: label for name, label in sample.labels.items() if label.kind != "years"}
    if not is_split(sample.dataset):
        return _FIFTHS[folds(choices, sample.groups, len(_FIFTHS), seed=0)]
    rows = plan(replace(sample.dataset, labels=choices), sample.groups, 0)
    splits = np.full(len(sample), "", object)
    assert rows
    splits[rows.fit], splits[rows.calibrate], splits[rows.test] = "train", "val", "test"
    return splits
