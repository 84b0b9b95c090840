"""Labels side by side as one matrix, with a column for each logit."""

from collections.abc import Mapping, Sequence

import numpy as np

from mien.datasets import Label
from mien.errors import UsageError
from mien.geometry import Array
from mien.models.card import OutputHead
from mien.models.probability import sigmoid, softmax

OUTPUT = "logits"


def heads_for(labels: Mapping[str, Label]) -> tuple[OutputHead, ...]:
    heads, first = [], 0
    for name, label in labels.items():
        if label.kind != "yes_no" and label.kind != "classes":
            raise UsageError(f"{name} is neither yes/no nor classes")
        heads.append(OutputHead(name, label.kind, OUTPUT, label.classes or (name,), first))
        first += len(heads[-1].labels)
    return tuple(heads)


def as_matrix(labels: Mapping[str, Label]) -> Array:
    return np.column_stack([label.values for label in labels.values()]).astype(np.float32)


def raw_probabilities(heads: Sequence[OutputHead], logits: Array) -> Array:
    """The uncalibrated probability of each column."""
    every = sigmoid(logits)
    for head in heads:
        if head.kind == "classes":
            every[:, head.columns] = softmax(logits[:, head.columns])
    return every


def log_loss(heads: Sequence[OutputHead], logits: Array, targets: Array) -> tuple[float, Array]:
    """The summed cross-entropy over known targets, and its gradient by the logits."""
    known, true, predicted = (
        ~np.isnan(targets),
        np.nan_to_num(targets),
        raw_probabilities(heads, logits),
    )
    losses = np.logaddexp(0, logits) - true * logits
    for head in heads:
        if head.kind == "classes":
            part = logits[:, head.columns]
            surprise = np.logaddexp.reduce(part, axis=1, keepdims=True) - part
            losses[:, head.columns] = true[:, head.columns] * surprise
    return float(losses.sum(where=known, dtype=float)), (predicted - true) * known
