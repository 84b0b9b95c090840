"""What every method shares: detecting faces, probabilities, calibration and the model file."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnx
from PIL import Image
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from mien.analysis.analyzer import Analyzer
from mien.analysis.describer import Description
from mien.datasets import Dataset, Label
from mien.datasets.dataset import column
from mien.datasets.describing import describe_dataset
from mien.errors import DatasetError, UsageError
from mien.geometry import Array
from mien.media.picture import Picture
from mien.media.sources import Source, is_open_file
from mien.methods.settings import CheckedSettings
from mien.methods.splits import fingerprint
from mien.methods.targets import OUTPUT, as_matrix, heads_for
from mien.models.calibration import calibrate
from mien.models.card import Card, pack_hashes, picture_hash
from mien.models.probability import calibrated_logits, probabilities
from mien.models.writing import write_model

# Several labels by name, or else one class a face.
Targets = Mapping[str, Label] | Sequence[Any] | Array

_ONLY_LABEL = "class"


@dataclass(frozen=True, slots=True)
class Example:
    """A face as one method reads it, with the hash and the fingerprint of its picture.

    `read_as` records the settings that the values depend on. Under others, `source` is read again.
    """

    values: Array
    hash: bytes
    fingerprint: bytes
    read_as: object = None
    source: Source | None = None


Inputs = Source | Iterable[Source] | Iterable[Example]


class Method(CheckedSettings, ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """A method supplies `_read`, `_fit`, `_logits` and `_export`.

    `X` holds pictures with one main face each, or what `prepare` made of them. `y` holds one class
    a face, or is a mapping from names to `Label`s.
    """

    # Whether a fit takes so long that cross-validation should be avoided.
    SLOW = False

    cropped: bool
    seed: int

    def prepare(self, X: Inputs) -> list[Example]:
        """Detect the faces once, for pictures that will be used several times.

        Faces that were prepared under another crop, or by another method, are read again.
        """
        items: list[Any] = _listed(X)
        current = (None, self._read_as())
        rows = [
            row
            for row, item in enumerate(items)
            if not (isinstance(item, Example) and item.read_as in current)
        ]
        if not rows:
            return items
        self.check_settings()
        sources = column(
            items[row].source if isinstance(items[row], Example) else items[row] for row in rows
        )
        pictures = Dataset("", sources, column(""), {}, cropped=self.cropped, official=False)
        described = describe_dataset(pictures, Analyzer(), self.example)
        if described.left_out:
            raise DatasetError(
                f"{described.left_out[0]} ({len(described.left_out):,} pictures give no face)"
            )
        for row, example, source in zip(rows, described.taken, sources, strict=True):
            items[row] = replace(example, read_as=current[1], source=source)
        return items

    def example(self, picture: Picture, description: Description) -> Example:
        digest = picture_hash(picture.name) if picture.name else b""
        return Example(self._read(picture, description), digest, fingerprint(picture))

    def fit(
        self, X: Inputs, y: Targets, groups: Array | None = None, checkpoint: Path | None = None
    ) -> Self:
        """Faces of one group stay on one side of any inner split. Long runs resume `checkpoint`."""
        faces, labels = self._begin(X, y)
        groups = np.arange(len(faces)) if groups is None else np.asarray(groups)
        self._fit(faces, labels, groups, checkpoint)
        return self

    def _begin(self, X: Inputs, y: Targets) -> tuple[list[Array], Mapping[str, Label]]:
        """Forget any earlier fit, and take note of what is to be learnt."""
        self.check_settings()
        examples = self.prepare(X)
        if isinstance(y, Mapping):
            self.__dict__.pop("classes_", None)
        else:
            self.classes_ = np.unique(_as_classes(y))
            if len(self.classes_) < 2:
                raise DatasetError("y has one class only; learning needs two or more")
        labels = self._labels(y, len(examples))
        self.heads_ = heads_for(labels)
        self.hashes_ = {example.hash for example in examples}
        return [example.values for example in examples], labels

    def calibrate(self, X: Inputs, y: Targets) -> Self:
        """Make the probabilities honest, on faces that `fit` has not seen."""
        examples = self.prepare(X)
        self.hashes_ |= {example.hash for example in examples}
        return self.calibrate_logits(self.logits(examples), self._labels(y, len(examples)))

    def calibrate_logits(self, logits: Array, labels: Mapping[str, Label]) -> Self:
        targets = as_matrix({head.name: labels[head.name] for head in self.heads_})
        self.heads_ = tuple(
            calibrate(head, logits[:, head.columns], targets[:, head.columns])
            for head in self.heads_
        )
        return self

    def logits(self, X: Inputs) -> Array:
        """The uncalibrated outputs, with each label's columns side by side."""
        check_is_fitted(self, "heads_")
        return self._logits([example.values for example in self.prepare(X)])

    def calibrated_probabilities(self, logits: Array) -> dict[str, Array]:
        calibrated = calibrated_logits(self.heads_, {OUTPUT: logits})
        return {head.name: probabilities(head.kind, calibrated[head.name]) for head in self.heads_}

    def predict_proba(self, X: Inputs) -> Any:
        """(faces, classes) or, after fitting a mapping, such an array for each name."""
        by_label = self.calibrated_probabilities(self.logits(X))
        return by_label[_ONLY_LABEL] if hasattr(self, "classes_") else by_label

    def predict(self, X: Inputs) -> Any:
        predicted = self.predict_proba(X)
        if hasattr(self, "classes_"):
            return self.classes_[predicted.argmax(axis=1)]
        return {
            head.name: predicted[head.name][:, 0] > 0.5
            if head.kind == "yes_no"
            else np.array(head.labels)[predicted[head.name].argmax(axis=1)]
            for head in self.heads_
        }

    def save(self, path: str | os.PathLike[str], data: Dataset | None = None) -> Card:
        """Write the model file. It names `data` and takes on its terms."""
        check_is_fitted(self, "heads_")
        graph, card = self._export()
        card = replace(card, heads=self.heads_, pictures=pack_hashes(self.hashes_))
        if data:
            terms = (f"{data.name}: {data.terms}",) if data.terms else ()
            card = replace(
                card, training_data=(*card.training_data, data.name), terms=card.terms + terms
            )
        write_model(graph, card, Path(path))
        return card

    def check_settings(self) -> None:
        self._require_within(seed=(0, 2**32 - 1))

    def _labels(self, y: Targets, count: int) -> Mapping[str, Label]:
        if not isinstance(y, Mapping):
            shares = (_as_classes(y).reshape(-1, 1) == self.classes_).astype(np.float32)
            shares[~shares.any(axis=1)] = np.nan
            y = {_ONLY_LABEL: Label("classes", shares, tuple(map(str, self.classes_)))}
        for name, label in y.items():
            if len(label.values) != count:
                raise UsageError(f"there are {count} pictures, but {len(label.values)} of {name}")
        return y

    def _read_as(self) -> tuple[object, ...]:
        """All that `_read` depends on, besides the picture."""
        return type(self)._read.__qualname__, self.cropped

    @abstractmethod
    def _read(self, picture: Picture, description: Description) -> Array:
        """What the method needs of the one described face."""

    @abstractmethod
    def _fit(
        self,
        faces: list[Array],
        labels: Mapping[str, Label],
        groups: Array,
        checkpoint: Path | None,
    ) -> None: ...

    @abstractmethod
    def _logits(self, faces: list[Array]) -> Array: ...

    @abstractmethod
    def _export(self) -> tuple[onnx.ModelProto, Card]:
        """A graph from `pixels` to `logits`, and its card but for the heads and the pictures."""


def _listed(X: Any) -> list[Any]:
    """One picture is a list of one, although a path, a file or an array could be iterated."""
    if isinstance(X, np.ndarray):
        is_one = X.dtype.kind in "biuf" and (X.ndim == 2 or X.shape[2:] in ((1,), (3,), (4,)))
    else:
        is_one = isinstance(X, str | bytes | os.PathLike | Image.Image | Example) or is_open_file(X)
    return [X] if is_one else list(X)


def _as_classes(y: Sequence[Any] | Array) -> Array:
    for index, value in enumerate(y):
        # These are how Python, NumPy and pandas print their missing values.
        if not isinstance(value, str) and str(value) in ("None", "nan", "<NA>"):
            raise DatasetError(f"y[{index}] is {value}, which is no class; leave that picture out")
    return np.asarray(y)
