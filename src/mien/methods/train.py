"""From labelled pictures to a calibrated model file, and an honest measure of it."""

import hashlib
import logging
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
from sklearn.base import clone

from mien.analysis.analyzer import Analyzer
from mien.datasets import Dataset, read_dataset
from mien.datasets.dataset import column
from mien.datasets.describing import LeftOut, Progress, describe_dataset, no_progress, require_any
from mien.errors import DatasetError, UsageError
from mien.evaluation.answers import as_labels
from mien.evaluation.audit import Audit, audit
from mien.geometry import Array
from mien.methods.exclusions import exclusions
from mien.methods.head import Head
from mien.methods.hold_out import HoldOut, check_splits, is_split, plan
from mien.methods.label_checks import check_examples, choose_labels
from mien.methods.method import Method
from mien.methods.splits import copies, linked_groups, sharing
from mien.methods.targets import as_matrix
from mien.models.card import Card

log = logging.getLogger(__name__)

UNLABELLED = "no label"

_SAME_PEOPLE = (
    "if a person is in several pictures, these figures flatter; an identity column prevents that"
)


def checkpoints_of(output: Path) -> Path:
    return output.with_name(f"{output.name}.checkpoints")


def train(
    data: str | os.PathLike[str] | Dataset,
    output: str | os.PathLike[str],
    method: Method | None = None,
    *,
    labels: Sequence[str] | None = None,
    resume: bool = False,
    progress: Progress = no_progress,
) -> tuple[Card, Audit]:
    """Write a model file, and measure it on faces used for neither fitting nor calibration.

    Args:
        data: class folders, a CSV file, or a known data set.
        output: the `.onnx` file to write. It is replaced if it exists.
        method: an estimator, which is left unfitted. Default: `Head()`.
        labels: the labels to learn. Default: all.
        resume: go on from the checkpoints of a stopped run.
    """
    method, output = method or Head(), Path(output)
    method.check_settings()
    dataset = choose_labels(data if isinstance(data, Dataset) else read_dataset(data), labels)
    check_splits(dataset)
    labelled = np.any([label.known for label in dataset.labels.values()], axis=0)
    left_out = [LeftOut(path, UNLABELLED) for path in dataset.paths[~labelled]]
    dataset = replace(dataset.take(labelled), cropped=dataset.cropped or method.cropped)
    check_examples(dataset, "pictures")
    method = clone(method).set_params(cropped=dataset.cropped)

    described = describe_dataset(dataset, Analyzer(), method.example, progress)
    require_any(len(described.rows), described.left_out + left_out)
    faces = dataset.take(described.rows)
    examples = column(described.taken)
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

    run = _Run(method, faces, examples[kept], groups, checkpoints_of(output), resume)
    chosen = plan(faces, groups, method.seed)
    outcome = run.hold_out(chosen) if isinstance(chosen, HoldOut) else run.cross_validate(chosen)
    card = outcome.model.save(output, dataset)
    run.clear()
    predicted = as_labels(card.heads, outcome.probabilities)
    pairs = {
        name: (label.take(outcome.rows), predicted[name]) for name, label in faces.labels.items()
    }
    frames = described.frames[kept][outcome.rows]
    result = audit(output.name, outcome.basis, faces, outcome.rows, frames, pairs, left_out)
    if "identity" not in faces.groups and not is_split(faces):
        result.notes.append(_SAME_PEOPLE)
    return card, result


@dataclass(frozen=True)
class _Outcome:
    """`probabilities` are answers for `rows` that were reached without those rows' labels."""

    model: Method
    rows: Array
    probabilities: dict[str, Array]
    basis: str


@dataclass(frozen=True)
class _Run:
    method: Method
    faces: Dataset
    examples: Array
    groups: Array
    checkpoints: Path
    resume: bool

    def __post_init__(self) -> None:
        if not self.resume:
            self.clear()
        elif any(not path.name.startswith(self._key()) for path in self.checkpoints.glob("[!.]*")):
            raise UsageError(
                "cannot resume, as the pictures, labels or settings have changed; "
                "--overwrite starts anew"
            )

    def clear(self) -> None:
        shutil.rmtree(self.checkpoints, ignore_errors=True)

    def hold_out(self, rows: HoldOut) -> _Outcome:
        check_examples(replace(self.faces.take(rows.fit), official=True), "pictures to fit")
        model = self._fit(rows.fit, "the model")
        model.calibrate(self.examples[rows.calibrate], self.faces.take(rows.calibrate).labels)
        basis = f"held out from {len(rows.fit):,} to fit and {len(rows.calibrate):,} to calibrate"
        return _Outcome(model, rows.test, model.predict_proba(self.examples[rows.test]), basis)

    def cross_validate(self, fold_of: Array) -> _Outcome:
        parts = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]
        everything, rows = np.arange(len(fold_of)), np.concatenate(parts)
        logits = np.empty_like(as_matrix(self.faces.labels))
        for number, held in enumerate(parts, 1):
            fitted = self._fit(np.delete(everything, held), f"fold {number} of {len(parts)}")
            logits[held] = fitted.logits(self.examples[held])
        model = self._fit(everything, "the model")
        answers = []
        # Each fold is calibrated by the others, so that its calibration error is honest too.
        for held in parts:
            others = np.delete(everything, held)
            model.calibrate_logits(logits[others], self.faces.take(others).labels)
            answers.append(model.calibrated_probabilities(logits[held]))
        probabilities = {
            name: np.concatenate([part[name] for part in answers]) for name in answers[0]
        }
        model.calibrate_logits(logits, self.faces.labels)
        return _Outcome(model, rows, probabilities, f"cross-validated in {len(parts)} folds")

    def _fit(self, rows: Array, name: str) -> Method:
        log.info("fitting %s on %s faces", name, f"{len(rows):,}")
        checkpoint = self.checkpoints / f"{self._key()} {name}.safetensors"
        model: Method = clone(self.method)
        return model.fit(
            self.examples[rows], self.faces.take(rows).labels, self.groups[rows], checkpoint
        )

    def _key(self) -> str:
        """Changes with anything that a checkpoint depends on."""
        settings = self.method.get_params() | {"device": None}
        digest = hashlib.sha256(
            repr((settings, list(self.faces.labels), list(self.faces.splits))).encode()
        )
        digest.update(b"".join(example.hash for example in self.examples))
        digest.update(as_matrix(self.faces.labels).tobytes() + self.groups.tobytes())
        return digest.hexdigest()[:12]
