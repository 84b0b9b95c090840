"""The answers that are most surely wrong, which is also where wrong labels show."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, zip_longest

import numpy as np

from mien.datasets import Label
from mien.evaluation.detection import FALSE, match_boxes
from mien.evaluation.metrics import angle_errors
from mien.evaluation.scoring import has_answer, point_errors
from mien.geometry import Array, box_centres, box_sizes

_TOLERATED_POINT_ERROR = 0.05
_TOLERATED_DEGREES = 15
_LEAST_BOX_SCORE = 0.5


@dataclass(frozen=True)
class Mistake:
    """`frame` says where the face is. `points` holds the labelled and the predicted landmarks."""

    source: str
    label: str
    labelled: str
    answered: str
    frame: tuple[complex, complex]
    points: tuple[Array, ...] = field(default=(), compare=False)

    def to_dict(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in ("source", "label", "labelled", "answered")}


def find_mistakes(
    pairs: Mapping[str, tuple[Label, Label]], paths: Array, frames: Array | None
) -> list[Mistake]:
    """All of them: each label's worst, then each label's second worst, and so on."""
    ranked = [
        _false_boxes(true, predicted, paths)
        if frames is None
        else _ranked(name, true, predicted, paths, frames)
        for name, (true, predicted) in pairs.items()
    ]
    return list(filter(None, chain.from_iterable(zip_longest(*ranked))))


def _ranked(
    name: str, true: Label, predicted: Label, paths: Array, frames: Array
) -> Iterator[Mistake]:
    answerable = has_answer(true) & predicted.known
    true, predicted = true.as_choice(), predicted.as_choice()
    if true.kind == "classes":
        right, chosen = true.values.argmax(axis=1), predicted.values.argmax(axis=1)
        severity = predicted.values.max(axis=1) * (right != chosen)
    elif true.kind in ("years", "year_bands"):
        ages = true.values.reshape(len(paths), -1)
        severity = np.maximum(
            predicted.values[:, 1] - ages[:, -1], ages[:, 0] - predicted.values[:, 2]
        )
    elif true.kind == "angles":
        severity = angle_errors(predicted.values, true.values).max(axis=1)
        answerable &= severity > _TOLERATED_DEGREES
    else:
        severity = point_errors(true, predicted)
        answerable &= severity > _TOLERATED_POINT_ERROR
    severity = np.where(answerable, severity, 0)
    for row in np.argsort(-severity, kind="stable")[: (severity > 0).sum()]:
        if true.kind == "classes":
            words = (
                true.classes[right[row]],
                f"{predicted.classes[chosen[row]]} {severity[row]:.1%}",
            )
        elif true.kind in ("years", "year_bands"):
            words = (
                "-".join(f"{age:g}" for age in ages[row]),
                "{:.0f} ({:.0f}-{:.0f})".format(*predicted.values[row]),
            )
        elif true.kind == "angles":
            words = _pose_words(true.values[row]), _pose_words(predicted.values[row])
        else:
            words = "68 points", f"off by {severity[row]:.1%}"
        points = (true.values[row], predicted.values[row]) if true.kind == "points" else ()
        yield Mistake(paths[row], name, *words, tuple(frames[row].tolist()), points)


def _pose_words(angles: Array) -> str:
    return "yaw {:z.0f}°, pitch {:z.0f}°, roll {:z.0f}°".format(*angles.tolist())


def _false_boxes(true: Label, predicted: Label, paths: Array) -> Iterator[Mistake]:
    false = [
        (path, row)
        for path, boxes, detections in zip(paths, true.values, predicted.values, strict=True)
        for row in detections[
            match_boxes(detections[:, :4], boxes[:, :4], boxes[:, 4] == 1) == FALSE
        ]
        if row[4] >= _LEAST_BOX_SCORE
    ]
    for path, row in sorted(false, key=lambda item: -item[1][4]):
        frame = complex(*box_centres(row[:4])), complex(box_sizes(row[:4]))
        yield Mistake(path, "boxes", "no face", f"face {row[4]:.1%}", frame)
