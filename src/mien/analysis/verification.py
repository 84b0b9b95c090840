"""A second opinion on the detector's doubtful detections.

The face network sees each from the pixels that are decoded already, which for a small face are more
than the detector had. The two networks' log-odds add up to the final score.
"""

from math import inf

import numpy as np

from mien.analysis.alignment import AlignedFace, align
from mien.analysis.detections import SAME_FACE, Detections
from mien.geometry import Array, box_sizes, overlaps
from mien.media.picture import Picture
from mien.models.model import Model
from mien.models.probability import log_odds, sigmoid

DETECTOR_SHARE = 0.6
# The face network may add no more log-odds than this, so hopeless candidates need not be shown.
MOST_SUPPORT = 2.2
_DOUBTFUL_SCORES = (0.05, 0.99)
_LEAST_SIZE = 20


def least_promising_score(min_score: float) -> float:
    """The least score of the detector's from which a detection can still reach `min_score`."""
    needed = float(sigmoid((log_odds(np.array(min_score)) - MOST_SUPPORT) / DETECTOR_SHARE))
    return min(max(needed, _DOUBTFUL_SCORES[0]), _DOUBTFUL_SCORES[1], min_score)


def doubtful_rows(detections: Detections) -> Array:
    low, high = _DOUBTFUL_SCORES
    doubtful = (detections.scores >= low) & (detections.scores < high)
    return np.flatnonzero(doubtful & (box_sizes(detections.boxes) >= _LEAST_SIZE))


def verified(detections: Detections, network: Model, picture: Picture) -> Detections:
    rows = doubtful_rows(detections)
    if not len(rows):
        return detections
    scores, aligned = detections.scores.copy(), np.full(len(detections), None)
    # Most are no faces, and not worth decoding a large picture again for.
    faces = align(network, picture, detections[rows].frames, enlargement=inf)
    if picture.stored_view(inf)[1] == 1:
        aligned[rows] = faces
    support = np.minimum([face.presence for face in faces], MOST_SUPPORT)
    support[_has_slid(faces, rows, detections, picture.size)] = -MOST_SUPPORT
    scores[rows] = sigmoid(DETECTOR_SHARE * log_odds(scores[rows]) + support)
    return Detections(scores, detections.shapes, aligned)


def _has_slid(
    faces: list[AlignedFace], rows: Array, detections: Detections, size: tuple[int, int]
) -> Array:
    """Whether each crop ended up on a surer detection's face, and so says nothing for its own."""
    # The boxes end at the picture's edges, so the landmarks must too.
    landmarks = np.clip([face.landmarks for face in faces], 0, size)
    shared = overlaps(np.hstack([landmarks.min(axis=1), landmarks.max(axis=1)]), detections.boxes)
    is_surer = detections.scores[shared.argmax(axis=1)] > detections.scores[rows]
    return is_surer & (shared.max(axis=1) > SAME_FACE)
