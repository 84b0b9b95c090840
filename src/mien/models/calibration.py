"""Fitting the numbers that turn a network's logits into honest probabilities."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import brentq, minimize, minimize_scalar
from scipy.special import log_softmax

from mien.geometry import Array
from mien.models.card import OutputHead
from mien.models.probability import AGE_QUANTILES, age_estimates, softmax

_SCALES = (0.02, 10.0)
_SIMILAR_YEARS, _LEAST_AGE_SHARE = 2, 0.002


def calibrate(head: OutputHead, logits: Array, true: Array) -> OutputHead:
    """The head with the scale that fits held-out faces best. `true` has NaN where unknown.

    A scale changes no decision, and unlike a bias it does not learn how common a label happens to
    be among those faces.
    """
    if head.kind == "yes_no":
        scales = [
            _class_scale(np.c_[0 * column, column], np.c_[1 - answers, answers])
            for column, answers in zip(logits.T, true.reshape(logits.shape).T, strict=True)
        ]
    elif head.kind == "classes":
        scales = [_class_scale(logits, true)]
    else:
        scales = [_age_scale(logits, true, np.zeros(1), float(np.ptp(AGE_QUANTILES)))]
    return replace(head, scale=tuple(round(scale, 4) for scale in scales))


def calibrate_votes(head: OutputHead, logits: Array, shares: Array) -> OutputHead:
    """A head of classes with a bias too, for held-out faces that are drawn like the training ones.

    A network that learnt shares of votes gives the rare classes too seldom as the top vote.
    """
    known = ~np.isnan(shares).any(axis=1)
    tops, logits = _tops(shares[known]), logits[known].astype(float)

    def loss(line: Array) -> float:
        stated = log_softmax(line[0] * logits + line[1:], axis=1)
        return float(np.square(line[1:]).sum() / 2 - (tops * stated).sum())

    scale, *bias = minimize(loss, np.r_[1.0, np.zeros(shares.shape[1])]).x.round(4).tolist()
    return replace(head, scale=(scale,), bias=tuple(bias))


def calibrate_ages(
    head: OutputHead, logits: Array, ages: Array, coverage: float, undone_prior: float
) -> OutputHead:
    """A head of years whose interval holds this share of `ages`, and holds rare ones more often.

    Most faces in data sets are young adults', towards whom a network draws children and the old.
    `undone_prior` is how many times the logarithm of an age's share comes off its logit.
    """
    usual = gaussian_filter1d(softmax(logits).mean(axis=0), _SIMILAR_YEARS) + _LEAST_AGE_SHARE
    bias = -undone_prior * np.log(usual / usual.max(), dtype=float)
    scale = _age_scale(logits, ages, bias, coverage)
    return replace(head, scale=(round(scale, 4),), bias=tuple(bias.round(3).tolist()))


def calibrate_scores(
    head: OutputHead, logits: Array, real: Array, prior: Array | float = 0.0, most: float = np.inf
) -> OutputHead:
    """A head whose logits, up to `most`, add to `prior` to give the log-odds of a real face."""

    def loss(line: Array) -> float:
        stated = prior + np.minimum(line[0] * logits + line[1], most)
        return float(np.logaddexp(0, stated * np.where(real, -1, 1)).sum() + (line[0] - 1) ** 2)

    scale, bias = minimize(loss, [1.0, 0.0]).x.round(4).tolist()
    return replace(head, scale=(scale,), bias=(bias,))


def _class_scale(logits: Array, shares: Array) -> float:
    known = ~np.isnan(shares).any(axis=1)
    if not known.any():
        return 1.0
    count, classes = shares[known].shape
    # Laplace's rule keeps a faultless handful of faces from proving certainty.
    targets = (_tops(shares[known]) * count + 2 / classes) / (count + 2)

    def loss(scale: float) -> float:
        return float(-(targets * log_softmax(scale * logits[known].astype(float), axis=1)).sum())

    return float(minimize_scalar(loss, bounds=_SCALES).x)


def _tops(shares: Array) -> Array:
    """A probability is that of being the top vote, which ties share."""
    tops = shares == shares.max(axis=1, keepdims=True)
    return tops / tops.sum(axis=1, keepdims=True)


def _age_scale(logits: Array, ages: Array, bias: Array, coverage: float) -> float:
    def excess_coverage(scale: float) -> float:
        _, low, high = age_estimates(softmax(scale * logits + bias)).T
        return float(((low <= ages) & (ages <= high)).mean() - coverage)

    return float(brentq(excess_coverage, 0.1, _SCALES[1], xtol=1e-3))
