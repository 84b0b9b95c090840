"""Average precision of boxes, as WIDER FACE defines it."""

from collections.abc import Sequence

import numpy as np

from mien.geometry import Array, overlaps

HIT, FALSE, IGNORED = 1, 0, -1
_THRESHOLDS = 1000


def match_boxes(detections: Array, true: Array, counted: Array) -> Array:
    """HIT, FALSE or IGNORED for each of the detections, which come best first.

    A box on a face that is not `counted` is ignored, and a second box on one face is false.
    """
    outcomes = np.full(len(detections), FALSE)
    if not (len(detections) and len(true)):
        return outcomes
    # The official code counts both end pixels of a side.
    inclusive = np.array([0, 0, 1, 1])
    overlap = overlaps(detections + inclusive, true + inclusive)
    nearest, matched = overlap.argmax(axis=1), overlap.max(axis=1) >= 0.5
    rows = np.flatnonzero(matched)
    outcomes[rows[np.unique(nearest[rows], return_index=True)[1]]] = HIT
    outcomes[matched & ~counted[nearest]] = IGNORED
    return outcomes


def detection_ap(
    detections: Sequence[Array], true: Sequence[Array], counted: Sequence[Array], weights: Array
) -> Array:
    """The area under the precision envelope at 1,000 even thresholds of the rescaled score.

    For each picture, `detections` has rows of a box and its score, best first. `weights` is
    (resamples, pictures).
    """
    scores = np.concatenate([rows[:, 4] for rows in detections])
    if not len(scores):
        return np.zeros(len(weights))
    top, spread = scores.max(), max(np.ptp(scores), 1e-9)
    hits, claims = np.zeros((2, len(detections), _THRESHOLDS), np.float32)
    for index, rows in enumerate(detections):
        outcomes = match_boxes(rows[:, :4], true[index][:, :4], counted[index])
        levels = ((top - rows[:, 4]) / spread * _THRESHOLDS).astype(int).clip(max=_THRESHOLDS - 1)
        hits[index] = np.bincount(levels, outcomes == HIT, _THRESHOLDS)
        claims[index] = np.bincount(levels, outcomes != IGNORED, _THRESHOLDS)
    hits, claims = weights @ hits, weights @ claims
    precision = hits.cumsum(axis=1) / np.maximum(claims.cumsum(axis=1), 1e-9)
    envelope = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    return (hits * envelope).sum(axis=1) / (weights @ [flags.sum() for flags in counted])
