"""The fits that give a model, its calibration, and answers for faces that it has not seen."""

import hashlib
import logging
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.base import clone

from mien.datasets import Dataset
from mien.datasets.dataset import column
from mien.errors import UsageError
from mien.evaluation.answers import as_labels
from mien.evaluation.audit import Pairs
from mien.geometry import Array
from mien.methods.head import Head
from mien.methods.hold_out import HoldOut
from mien.methods.label_checks import check_examples
from mien.methods.method import Example, Method
from mien.methods.splits import folds
from mien.methods.targets import as_matrix

log = logging.getLogger(__name__)

_FOLDS = 5


@dataclass(frozen=True)
class Outcome:
    """`probabilities` are answers for `rows` that were reached without those rows' labels."""

    model: Method
    rows: Array
    probabilities: dict[str, Array]
    basis: str

    def pairs(self, faces: Dataset) -> Pairs:
        predicted = as_labels(self.model.heads_, self.probabilities)
        return {
            name: (true, predicted[name]) for name, true in faces.take(self.rows).labels.items()
        }


@dataclass(frozen=True)
class Run:
    method: Method
    faces: Dataset
    examples: Array
    groups: Array
    checkpoints: Path
    always_folds: bool

    def begin(self, resume: bool) -> None:
        if not resume:
            self.clear()
        elif any(not path.name.startswith(self._key()) for path in self.checkpoints.glob("[!.]*")):
            raise UsageError(
                "cannot resume, as the pictures, labels or settings have changed; "
                "--overwrite starts anew"
            )

    def clear(self) -> None:
        shutil.rmtree(self.checkpoints, ignore_errors=True)

    def hold_out(self, rows: HoldOut) -> Outcome:
        check_examples(replace(self.faces.take(rows.fit), official=True), "pictures to fit")
        model = self._fit(rows.fit, "the model")
        model.calibrate(self.examples[rows.calibrate], self.faces.take(rows.calibrate).labels)
        basis = f"held out from {len(rows.fit):,} to fit and {len(rows.calibrate):,} to calibrate"
        return Outcome(model, rows.test, model.predict_proba(self.examples[rows.test]), basis)

    def fit_once(self) -> Outcome:
        """One fold of a cross-validation, whose model is then the one that is kept."""
        fold_of = self._folds(np.arange(len(self.faces)))
        # The largest groups land in the first folds.
        fit, held = (np.flatnonzero(test(fold_of, fold_of.max())) for test in (np.less, np.equal))
        check_examples(replace(self.faces.take(fit), official=True), "pictures to fit")
        model = self._fit(fit, "the model once")
        model.calibrate(self.examples[held], self.faces.take(held).labels)
        basis = f"held out from {len(fit):,} to fit"
        return self._calibrated(model, held, model.logits(self.examples[held]), basis)

    def cross_validate(self) -> Outcome:
        rows = np.arange(len(self.faces))
        fold_of, logits = self._folds(rows), np.empty_like(as_matrix(self.faces.labels))
        count = len(np.unique(fold_of))
        for number, fold in enumerate(np.unique(fold_of), 1):
            fitted = self._fit(rows[fold_of != fold], f"fold {number} of {count}")
            logits[fold_of == fold] = fitted.logits(self.examples[fold_of == fold])
        basis = f"cross-validated in {count} folds"
        return self._calibrated(self._fit(rows, "the model"), rows, logits, basis)

    def with_head(self, features: Array) -> "Run":
        """The same faces under a method that is quick, with settings that are chosen only once."""
        log.info("checking every label with the method head")
        examples = column(Example(values, b"", b"") for values in features)
        best = Head(seed=self.method.seed).fit(examples, self.faces.labels, self.groups)
        head = Head(best.network_, best.features_, best.penalty_, seed=self.method.seed)
        return replace(self, method=head, examples=examples)

    def _calibrated(self, model: Method, rows: Array, logits: Array, basis: str) -> Outcome:
        """`logits` are for `rows`, from models that had not seen them."""
        fold_of, answers = self._folds(rows), []
        # Each fold is calibrated by the others, so that its calibration error is honest too.
        for fold in np.unique(fold_of):
            others = fold_of != fold
            model.calibrate_logits(logits[others], self.faces.take(rows[others]).labels)
            answers.append(model.calibrated_probabilities(logits[~others]))
        probabilities = {
            name: np.concatenate([part[name] for part in answers]) for name in answers[0]
        }
        model.calibrate_logits(logits, self.faces.take(rows).labels)
        return Outcome(model, rows[np.argsort(fold_of, kind="stable")], probabilities, basis)

    def _folds(self, rows: Array) -> Array:
        return folds(self.faces.take(rows).labels, self.groups[rows], _FOLDS, self.method.seed)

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
        digest.update(b"folds" * self.always_folds)
        return digest.hexdigest()[:12]
