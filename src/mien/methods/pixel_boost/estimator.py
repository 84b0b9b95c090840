"""The method `pixel-boost`."""

import copy
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnx
from PIL import Image
from sklearn.utils.validation import check_is_fitted

from mien.datasets import Label
from mien.errors import DatasetError, ModelError, UsageError, alternatives
from mien.evaluation.scoring import has_answer
from mien.geometry import Array, Crop
from mien.media.picture import Picture
from mien.methods.crop_method import CropMethod
from mien.methods.method import Example, Inputs
from mien.methods.pixel_boost.boosting import Booster
from mien.methods.pixel_boost.committee import MOST_COMPARISONS, VOTE_SCALE, Committee, decide
from mien.methods.pixel_boost.comparisons import CANDIDATES, SIDE, by_pixel, to_grey
from mien.methods.pixel_boost.graph import from_graph, to_graph
from mien.methods.pixel_boost.pairs import draw_pairs
from mien.models.card import Card
from mien.models.model import Model
from mien.parallel import usable_cores


class PixelBoost(CropMethod):
    """AdaBoost on comparisons of two pixels of a grey face of 20 by 20. It needs no PyTorch.

    In place of pictures, `X` may be such faces as an array of (faces, 20, 20) bytes.

    Args:
        comparisons: the rounds of AdaBoost, for each label or class.
        candidates: how many random comparisons, each with its inverse, a round searches.
        exhaustive: search all 1,596,000 in each round instead.
        balanced: answer as if the classes were equally common, which is the published rule. The
            probabilities are then too high for a rare class.
        span: the crop's width in face widths. Above 1 it needs pictures that show so much.
        mirror: also learn from mirror images. Wrong for labels that tell left from right.
        threads: for the search, or 0 for every usable core. They do not change the result.
        cropped: each picture is one face.
        seed: for the candidates.
    """

    NAME = "pixel-boost"

    def __init__(
        self,
        comparisons: int = 1000,
        candidates: int = 5000,
        exhaustive: bool = False,
        balanced: bool = False,
        span: float = 1.0,
        mirror: bool = False,
        threads: int = 0,
        cropped: bool = False,
        seed: int = 0,
    ) -> None:
        self.comparisons = comparisons
        self.candidates = candidates
        self.exhaustive = exhaustive
        self.balanced = balanced
        self.span = span
        self.mirror = mirror
        self.threads = threads
        self.cropped = cropped
        self.seed = seed

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The fitted estimator in a model file. Settings of the search are at their defaults."""
        model = Model(path)
        model.verify()
        if model.card.method != cls.NAME:
            raise ModelError(
                f"{path} was made by {model.card.method}, not by mien train --method {cls.NAME}"
            )
        committees, mean_face = from_graph(model.content)
        loaded = cls(committees[0].rounds, span=model.crop.span)
        loaded.committees_, loaded.mean_face_, loaded.card_ = committees, mean_face, model.card
        loaded.heads_, loaded.hashes_ = model.card.heads, model.card.picture_hashes()
        if [(head.name, head.kind) for head in loaded.heads_] == [("class", "classes")]:
            loaded.classes_ = np.array(loaded.heads_[0].labels)
        return loaded

    def check_settings(self) -> None:
        super().check_settings()
        self._require_within(
            comparisons=(1, MOST_COMPARISONS),
            candidates=(1, CANDIDATES),
            span=(0.25, 4),
            threads=(0, 1024),
        )

    def patch(self) -> Crop:
        return Crop(SIDE, SIDE, self.span)

    def read_at(self, picture: Picture, frames: Array) -> Array:
        return to_grey(super().read_at(picture, frames))

    def prepare(self, X: Inputs) -> list[Example]:
        if _are_crops(X):
            return [Example(face, b"", b"") for face in self.crops(X)]
        return super().prepare(X)

    def crops(self, X: Inputs) -> Array:
        """(faces, 20, 20) grey bytes: what the comparisons read, here and in C."""
        if not _are_crops(X):
            return _stack([example.values for example in self.prepare(X)])
        if (faces := np.asarray(X)).dtype != np.uint8:
            raise UsageError(f"faces of {SIDE} by {SIDE} must be uint8, not {faces.dtype}")
        return faces

    def logits(self, X: Inputs) -> Array:
        check_is_fitted(self, "committees_")
        return self._logits(self.crops(X))

    def staged_predict(self, X: Inputs) -> Iterator[Any]:
        """What `predict` would say with 1, 2, 3 and more comparisons, all in one pass."""
        check_is_fitted(self, "committees_")
        faces = self.crops(X)
        answers = {
            head.name: np.array((False, True) if head.kind == "yes_no" else head.labels)
            for head in self.heads_
        }
        for scores in zip(*(part.staged_scores(faces) for part in self.committees_), strict=True):
            if hasattr(self, "classes_"):
                yield self.classes_[decide(scores[0])]
            else:
                yield {
                    name: answers[name][decide(part)]
                    for name, part in zip(answers, scores, strict=True)
                }

    def truncated(self, comparisons: int) -> Self:
        """A copy with only the first comparisons. Calibrate it again for honest probabilities."""
        check_is_fitted(self, "committees_")
        shorter = copy.copy(self).set_params(comparisons=comparisons)
        shorter.committees_ = [part.truncated(comparisons) for part in self.committees_]
        shorter.heads_ = tuple(replace(head, scale=(1.0,)) for head in self.heads_)
        shorter.hashes_ = set(self.hashes_)
        return shorter

    def draw_pairs(self, label: str | None = None) -> Image.Image:
        """The chosen pairs on the mean face, for one label or else for the first."""
        check_is_fitted(self, "committees_")
        committees = dict(zip((head.name for head in self.heads_), self.committees_, strict=True))
        if label is not None and label not in committees:
            raise UsageError(f"there is no label {label!r}; choose {alternatives(committees)}")
        return draw_pairs(committees[label or self.heads_[0].name], self.mean_face_)

    def _fit(
        self,
        faces: list[Array],
        labels: Mapping[str, Label],
        groups: Array,
        checkpoint: Path | None,
    ) -> None:
        crops = _stack(faces)
        booster = Booster(
            self.comparisons,
            None if self.exhaustive else self.candidates,
            self.seed,
            self.threads or usable_cores(),
            checkpoint and checkpoint.with_suffix(".npz"),
        )
        self.committees_ = [
            self._committee(booster, name, crops, label) for name, label in labels.items()
        ]
        self.mean_face_ = crops.mean(axis=0).round().astype(np.uint8)
        self.card_ = Card(self.NAME, self.patch(), ())

    def _committee(self, booster: Booster, name: str, crops: Array, label: Label) -> Committee:
        rows = has_answer(label)
        if not rows.any():
            raise DatasetError(f"{name!r} has no value among the faces to fit")
        crops, shares = crops[rows], label.as_choice().values[rows]
        right, classes = shares.argmax(axis=1), np.arange(shares.shape[1])
        if self.mirror:
            crops, right = np.concatenate([crops, crops[:, :, ::-1]]), np.tile(right, 2)
        pixels, questions = by_pixel(crops), right == classes[int(len(classes) == 2) :, None]
        chosen = np.stack([booster.boost(name, pixels, answers) for answers in questions])
        # Weighting the classes equally hides how common each is, which a probability must tell.
        odds = (questions.sum(axis=1) + 1) / ((~questions).sum(axis=1) + 1)
        priors = np.rint(VOTE_SCALE * np.log(odds) * (not self.balanced)).astype(np.int32)
        return Committee(chosen[:, :, :3], chosen[:, :, 3], priors)

    def _logits(self, faces: list[Array] | Array) -> Array:
        return np.hstack(
            [
                (committee.scores(np.asarray(faces)) + 0.5) @ committee.spread(len(head.labels))
                for head, committee in zip(self.heads_, self.committees_, strict=True)
            ]
        )

    def _export(self) -> tuple[onnx.ModelProto, Card]:
        return to_graph(self.heads_, self.committees_, self.mean_face_), self.card_


def _are_crops(X: Inputs) -> bool:
    return isinstance(X, np.ndarray) and X.shape[1:] == (SIDE, SIDE)


def _stack(faces: list[Array]) -> Array:
    return np.array(faces, np.uint8).reshape(len(faces), SIDE, SIDE)
