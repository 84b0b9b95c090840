"""From labelled pictures to a calibrated model file, and an honest measure of it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from sklearn.base import clone

from mien.analysis.analyzer import Analyzer
from mien.analysis.describer import Description
from mien.datasets import Dataset, read_dataset
from mien.datasets.dataset import column
from mien.datasets.describing import LeftOut, Progress, describe_dataset, no_progress, require_any
from mien.errors import DatasetError, UsageError
from mien.evaluation.audit import Audit, audit
from mien.evaluation.mistakes import find_mistakes
from mien.geometry import Array
from mien.media.picture import Picture
from mien.methods.exclusions import exclusions
from mien.methods.head import Head, features_of
from mien.methods.hold_out import check_splits, is_split, may_fit_once, plan
from mien.methods.label_checks import check_examples, choose_labels
from mien.methods.method import Example, Method
from mien.methods.run import Run
from mien.methods.splits import copies, linked_groups, sharing
from mien.models.card import Card

UNLABELLED = "no label"

_SAME_PEOPLE = (
    "if a person is in several pictures, these figures flatter; an identity column prevents that"
)
_MISTAKES_OF_HEAD = (
    "so that every label is checked, the mistakes are those of the method head, cross-validated on "
    "all faces"
)


def checkpoints_of(output: Path) -> Path:
    return output.with_name(f"{output.name}.checkpoints")


def train(
    data: str | os.PathLike[str] | Dataset,
    output: str | os.PathLike[str],
    method: Method | None = None,
    *,
    labels: Sequence[str] | None = None,
    cross_validate: bool = False,
    resume: bool = False,
    progress: Progress = no_progress,
) -> tuple[Card, Audit]:
    """Write a model file, and measure it on faces used for neither fitting nor calibration.

    Args:
        data: class folders, a CSV file, or a known data set.
        output: the `.onnx` file to write. It is replaced if it exists.
        method: an estimator, which is left unfitted. Default: `Head()`.
        labels: the labels to learn. Default: all.
        cross_validate: measure on every face, at the price of six fits, even where one would do.
        resume: go on from the checkpoints of a stopped run.
    """
    method, output = method or Head(), Path(output)
    method.check_settings()
    dataset = choose_labels(data if isinstance(data, Dataset) else read_dataset(data), labels)
    check_splits(dataset)
    if cross_validate and is_split(dataset):
        raise UsageError(f"{dataset.name} has a split of its own; remove it to cross-validate")
    labelled = np.any([label.known for label in dataset.labels.values()], axis=0)
    left_out = [LeftOut(path, UNLABELLED) for path in dataset.paths[~labelled]]
    dataset = replace(dataset.take(labelled), cropped=dataset.cropped or method.cropped)
    check_examples(dataset, "pictures")
    method = clone(method).set_params(cropped=dataset.cropped)

    once = method.SLOW and not cross_validate and may_fit_once(dataset)

    def read(picture: Picture, description: Description) -> tuple[Example, Array | None]:
        return method.example(picture, description), features_of(description) if once else None

    described = describe_dataset(dataset, Analyzer(), read, progress)
    require_any(len(described.rows), described.left_out + left_out)
    faces = dataset.take(described.rows)
    examples, features = map(column, zip(*described.taken, strict=True))
    alike = linked_groups(len(faces), copies([example.fingerprint for example in examples]))
    excluded = exclusions(faces, [example.hash for example in examples], alike)
    left_out += [*described.left_out, *excluded.values()]
    kept = ~np.isin(np.arange(len(faces)), list(excluded))
    if is_split(faces) and not is_split(faces.take(kept)):
        raise DatasetError(
            f"nothing is left to train or test on, as with {next(iter(excluded.values()))}; give "
            "each identity and each picture's copies one split, or remove the splits"
        )
    faces = faces.take(kept)
    links = chain(sharing(alike[kept]), sharing(faces.people()))
    groups = linked_groups(len(faces), links)
    check_examples(faces, "pictures with one main face", groups)

    once = once and may_fit_once(faces)
    run = Run(method, faces, examples[kept], groups, checkpoints_of(output), cross_validate)
    run.begin(resume)
    if not cross_validate and (chosen := plan(faces, groups, method.seed)):
        outcome = run.hold_out(chosen)
    else:
        outcome = run.fit_once() if once else run.cross_validate()
    card = outcome.model.save(output, dataset)
    frames, rows = described.frames[kept], outcome.rows
    result = audit(
        output.name, outcome.basis, faces, rows, frames[rows], outcome.pairs(faces), left_out
    )
    if once:
        checked = run.with_head(features[kept]).cross_validate()
        mistakes = find_mistakes(
            checked.pairs(faces), faces.paths[checked.rows], frames[checked.rows]
        )
        result = replace(result, mistakes=mistakes, notes=[*result.notes, _MISTAKES_OF_HEAD])
    run.clear()
    if "identity" not in faces.groups and not is_split(faces):
        result.notes.append(_SAME_PEOPLE)
    return card, result
