"""What a model predicts, as labels, and which of a data set's labels each answer can be held to."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mien.analysis.describer import MALE, Description
from mien.datasets import Dataset, Label
from mien.datasets.cells import YES_OR_NO, to_degrees
from mien.datasets.dataset import Kind, label_name
from mien.errors import alternatives
from mien.geometry import Array
from mien.models.card import OutputHead
from mien.results import ATTRIBUTES, EXPRESSIONS
from mien.results.face import ANSWERS

_SYNONYMS = {
    "angry": "anger",
    "disgusted": "disgust",
    "eyes_closed": "not_eyes_open",
    "eyes_shut": "not_eyes_open",
    "f": "female",
    "fearful": "fear",
    "happy": "happiness",
    "m": "male",
    "man": "male",
    "men": "male",
    "sad": "sadness",
    "surprised": "surprise",
    "woman": "female",
    "women": "female",
}

ANGLES = tuple(ANSWERS["pose"].keys)
_COVERS = ("occluded", "wearing_mask")
_COVER_COLUMNS = [ANSWERS["quality"].keys.index(name) for name in _COVERS]


class ShippedHead(NamedTuple):
    """An answer that the describer works out from the networks' own heads."""

    name: str
    kind: Kind
    labels: tuple[str, ...] = ()


Head = OutputHead | ShippedHead

SHIPPED_HEADS = (
    ShippedHead("attributes", "yes_no", ATTRIBUTES),
    ShippedHead("expression", "classes", EXPRESSIONS),
    ShippedHead("sex", "classes", ("female", "male")),
    ShippedHead("age", "years"),
    ShippedHead("landmarks", "points"),
    ShippedHead("pose", "angles"),
    ShippedHead("eyes", "yes_no", ("eyes_open", "left_eye_open", "right_eye_open")),
    ShippedHead("covers", "yes_no", _COVERS),
)


def shipped_answers(description: Description) -> dict[str, Array]:
    male = description.attributes[:, MALE]
    return {
        "attributes": description.attributes,
        "expression": description.expression,
        "sex": np.c_[1 - male, male],
        "age": description.age,
        "landmarks": description.landmarks,
        "pose": description.pose,
        "eyes": description.eyes,
        "covers": description.quality[:, _COVER_COLUMNS],
    }


def with_pose(dataset: Dataset) -> Dataset:
    """A label file's three columns of degrees as one label, `pose`. They still serve as groups."""
    if dataset.lines is None or not dataset.groups.keys() >= set(ANGLES):
        return dataset
    angles = [to_degrees(name, dataset.groups[name], dataset.lines) for name in ANGLES]
    if np.isnan(angles).all(axis=1).any():
        return dataset
    labels = {name: label for name, label in dataset.labels.items() if name not in ANGLES}
    return replace(dataset, labels=labels | {"pose": Label("angles", np.column_stack(angles))})


def as_labels(heads: Iterable[Head], answers: Mapping[str, Array]) -> dict[str, Label]:
    labels = {}
    for head in heads:
        if head.kind == "yes_no":
            for index, name in enumerate(head.labels):
                labels[name] = Label("yes_no", answers[head.name][:, index])
        elif head.kind != "cells":
            labels[head.name] = Label(head.kind, answers[head.name], head.labels)
    return labels


def pair_up(
    true: Mapping[str, Label], predicted: Mapping[str, Label]
) -> dict[str, tuple[Label, Label]]:
    """For each true label that the model answers: it and the answer, with the same classes."""
    pairs = {}
    for name, label in true.items():
        # An answer of the same name is tried first.
        candidates = sorted(predicted.items(), key=lambda item: label_name(item[0]) != name)
        for predicted_name, answer in candidates:
            if pair := _pair(name, label, label_name(predicted_name), answer):
                pairs[name] = pair
                break
    return pairs


def stray_class(dataset: Dataset, name: str, predicted: Mapping[str, Label]) -> str:
    """The value that keeps a label of classes from the answer that it is meant for, or ""."""
    true = dataset.labels[name]
    for predicted_name, answer in predicted.items():
        known = YES_OR_NO if answer.kind == "yes_no" else set(map(_plain, answer.classes))
        strays = [index for index, text in enumerate(true.classes) if _plain(text) not in known]
        meant = label_name(predicted_name) == name or (
            answer.classes and len(strays) < len(true.classes) / 2
        )
        if meant and strays and len(rows := np.flatnonzero(true.values[:, strays].sum(axis=1) > 0)):
            value = true.classes[true.values[rows[0]].argmax()]
            expected = alternatives(answer.classes or [answer.kind.replace("_", " or ")])
            return f"{name!r} has {value!r} in {dataset.place(rows[0])}, and should be {expected}"
    return ""


def _pair(
    name: str, true: Label, predicted_name: str, predicted: Label
) -> tuple[Label, Label] | None:
    true_classes, predicted_classes = (
        [_plain(c) for c in label.classes] for label in (true, predicted)
    )
    if true.kind == predicted.kind == "classes":
        # Unrelated columns share numbers and letters by chance.
        telling = name == predicted_name or all(
            len(c) > 1 and not c.isdigit() for c in true.classes
        )
        if set(true_classes) <= set(predicted_classes) and (telling or name in ("gender", "class")):
            places = np.eye(len(predicted_classes))[
                [predicted_classes.index(c) for c in true_classes]
            ]
            return replace(true, values=true.values @ places, classes=predicted.classes), predicted
    elif true.kind == "yes_no" and name in predicted_classes:
        return true, Label("yes_no", predicted.values[:, predicted_classes.index(name)])
    elif true.kind == "classes" and predicted.kind == "yes_no":
        denials = {f"{word}_{predicted_name}" for word in ("no", "not", "non", "without")}
        if predicted_name in true_classes and set(true_classes) <= {predicted_name, *denials}:
            return Label("yes_no", true.values[:, true_classes.index(predicted_name)]), predicted
    elif name == predicted_name and predicted.kind == true.kind.replace("year_bands", "years"):
        return true, predicted
    return None


def _plain(class_name: str) -> str:
    name = label_name(class_name)
    return _SYNONYMS.get(name, name)
