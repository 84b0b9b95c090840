"""The one set of measures.

Each takes `weights`, (resamples, faces), and gives one value a resample. The first row of the
weights is all ones, and so gives the figure itself; the others give its interval.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mien.geometry import Array

BINS = 10
_RESAMPLES = 200
_Z = 1.96
_JAW_POINTS = 17
# Resamples of fewer faces are too much alike to give a mean its interval.
_LEAST_FOR_INTERVAL = 10


@dataclass(frozen=True)
class Figure:
    """A measured value with its 95% interval, where the faces suffice for one."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Resampled:
    """A measure under each row of weights. A proportion has the `count` that it rests on."""

    values: Array
    count: float | None = None

    def independent_count(self) -> float:
        """What a proportion's `count` is worth, where many pictures may show one person."""
        assert self.count
        value, variance = float(self.values[0]), float(self.values[1:].var())
        varies = 0 < value < 1 and variance > 1e-12
        return min(self.count, value * (1 - value) / variance) if varies else self.count

    def figure(self, faces: float = np.inf) -> Figure | None:
        value = float(self.values[0])
        if np.isnan(value):
            return None
        if self.count is None:
            margin = _Z * float(self.values[1:].std())
            if faces < _LEAST_FOR_INTERVAL or margin < 1e-4 * value:
                return Figure(round(value, 5))
            return Figure(*(round(x, 5) for x in (value, max(value - margin, 0), value + margin)))
        # Wilson's interval stays honest at 100%, where every resample agrees.
        value, slack = min(value, 1.0), _Z**2 / self.independent_count()
        centre = (value + slack / 2) / (1 + slack)
        margin = (slack * value * (1 - value) + slack**2 / 4) ** 0.5 / (1 + slack)
        return Figure(*(round(x, 5) for x in (value, max(centre - margin, 0), centre + margin)))


def resample_weights(units: Array) -> Array:
    """A Bayesian bootstrap. Faces of one unit, such as one person, share their weight."""
    random = np.random.default_rng(0)
    weights = random.standard_exponential((_RESAMPLES + 1, units.max(initial=0) + 1), np.float32)
    weights[0] = 1
    return weights[:, units]


def single_top(shares: Array) -> Array:
    """Which rows have one class ahead of all others. Ties and unknown rows have no right answer."""
    return (shares == shares.max(axis=1, keepdims=True)).sum(axis=1) == 1


def mean(values: Array, weights: Array) -> Array:
    return weights @ values.astype(np.float32) / weights.sum(axis=1)


def mean_among(values: Array, among: Array, weights: Array) -> Resampled:
    """The mean over some of the faces, or NaN if there are none. Flags give a proportion."""
    if not among.any():
        return Resampled(np.full(len(weights), np.nan))
    count = int(among.sum()) if values.dtype == bool else None
    return Resampled(mean(values[among], weights[:, among]), count)


def tally(kinds: Array, count: int, weights: Array, values: Array | None = None) -> Array:
    """(resamples, count): the weighted number of faces of each kind, or the sum of their values."""
    values = np.ones(len(kinds)) if values is None else values
    members = sparse.csr_array((values, (np.arange(len(kinds)), kinds)), (len(kinds), count))
    totals: Array = weights @ members.astype(np.float32)
    return totals.astype(float)


def confusion(true: Array, predicted: Array, classes: int, weights: Array) -> Array:
    """(resamples, true class, predicted class)."""
    return tally(true * classes + predicted, classes**2, weights).reshape(-1, classes, classes)


def average_precision(true: Array, scores: Array, weights: Array) -> Array:
    levels, ranks = np.unique(-scores, return_inverse=True)
    # Only levels that hold a positive add to the sum, so the others join the next that does.
    steps = np.unique(ranks[true])
    groups = np.searchsorted(steps, np.arange(len(levels)))[ranks]
    hits = tally(groups, len(steps) + 1, weights, true)[:, :-1]
    claims = tally(groups, len(steps) + 1, weights)[:, :-1].cumsum(axis=1)
    return (hits * hits.cumsum(axis=1) / claims).sum(axis=1) / hits.sum(axis=1)


def calibration_error(happened: Array, predicted: Array, weights: Array) -> Array:
    """The mean gap between a predicted probability and how often it came true, over ten bins."""
    gaps = tally(_bins(predicted), BINS, weights, predicted - happened)
    return abs(gaps).sum(axis=1) / weights.sum(axis=1)


def reliability(happened: Array, predicted: Array) -> list[tuple[float, float, int]]:
    """For each bin in use: the mean probability, the share that came true, and the count."""
    members = (_bins(predicted) == index for index in range(BINS))
    return [
        (
            round(float(predicted[rows].mean()), 4),
            round(float(happened[rows].mean()), 4),
            int(rows.sum()),
        )
        for rows in members
        if rows.any()
    ]


def landmark_errors(predicted: Array, true: Array) -> Array:
    """Each face's mean point distance, over the distance between its outer eye corners."""
    eyes = np.linalg.norm(true[:, 36] - true[:, 45], axis=1)
    return np.linalg.norm(predicted - true, axis=2).mean(axis=1) / eyes


def inner_landmark_errors(predicted: Array, true: Array) -> Array:
    """Each face's mean distance of the inner 51 points, over the size of the box around all 68.

    Unlike the distance between the eyes, that size does not vanish in profile.
    """
    sizes = np.sqrt(np.ptp(true, axis=1).prod(axis=1))
    return np.linalg.norm(predicted - true, axis=2)[:, _JAW_POINTS:].mean(axis=1) / sizes


def angle_errors(predicted: Array, true: Array) -> Array:
    """The degrees between angles, the shorter way round."""
    return abs((predicted - true + 180) % 360 - 180)


def _bins(predicted: Array) -> Array:
    return (predicted * BINS).astype(int).clip(0, BINS - 1)
