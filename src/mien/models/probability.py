"""From logits to probabilities and intervals."""

from collections.abc import Iterable, Mapping

import numpy as np

from mien.geometry import Array
from mien.models.card import OutputHead

# The median, which has the least absolute error, and the ends of the 80% interval.
AGE_QUANTILES = np.array([0.5, 0.1, 0.9])


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def log_odds(probabilities: Array) -> Array:
    return 2 * np.arctanh((2 * probabilities - 1).clip(-1 + 1e-12, 1 - 1e-12))


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def calibrated_logits(
    heads: Iterable[OutputHead], outputs: Mapping[str, Array]
) -> dict[str, Array]:
    return {head.name: head.calibrated(outputs[head.output]) for head in heads}


def probabilities(kind: str, logits: Array) -> Array:
    return sigmoid(logits) if kind == "yes_no" else softmax(logits)


def age_estimates(shares: Array) -> Array:
    """(n, 3) years, low and high, from the (n, years) probability of each whole year."""
    below = shares.cumsum(axis=1)
    year = (below[:, None] < AGE_QUANTILES[:, None]).sum(axis=2)
    rows = np.arange(len(shares))[:, None]
    within = (below[rows, year] - AGE_QUANTILES) / shares[rows, year]
    return np.maximum(year + 0.5 - within, 0)
