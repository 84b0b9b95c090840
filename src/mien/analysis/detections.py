"""Candidate faces, and merging those that are the same face."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mien.geometry import Array, box_areas, box_centres, box_sizes, face_frames, intersections
from mien.models.probability import sigmoid

SAME_FACE = 0.4
_AGREEING = 0.55
_CONTAINED = 0.8
# The width of a frame, as a share of the longer side of its box.
_LEAST_FRAME, _USUAL_FRAME = 0.52, 0.75
# Below this nearly every cell would be a face.
_LEAST_SCORE = 0.001


@dataclass(frozen=True, slots=True)
class Detections:
    """`shapes` is (n, 7, 2): the two corners of each box, and then its five points.

    `aligned` has an `AlignedFace` for each that the face network has already seen, and else None.
    """

    scores: Array
    shapes: Array
    aligned: Array | None = None

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Array | slice) -> "Detections":
        aligned = None if self.aligned is None else self.aligned[rows]
        return Detections(self.scores[rows], self.shapes[rows], aligned)

    @property
    def boxes(self) -> Array:
        return self.shapes[:, :2].reshape(-1, 4)

    @property
    def points(self) -> Array:
        return self.shapes[:, 2:]

    @property
    def frames(self) -> Array:
        """Where the face network's crops go."""
        frames, sizes = face_frames(self.points), box_sizes(self.boxes)
        # A detector that cannot tell which way up a face is puts its points in a heap.
        heaped = abs(frames[:, 1]) < _LEAST_FRAME * sizes
        frames[heaped, 1] *= _USUAL_FRAME * sizes[heaped] / abs(frames[heaped, 1])
        return frames

    def within(self, size: tuple[int, int]) -> "Detections":
        """With the boxes cut at the edges of a picture."""
        return replace(self, shapes=np.hstack([self.shapes[:, :2].clip(0, size), self.points]))

    def largest_first(self) -> "Detections":
        return self[np.argsort(-box_areas(self.boxes), kind="stable")]

    def moved(self, scale: Array | float, shift: Array | float = 0.0) -> "Detections":
        return Detections(self.scores, (self.shapes + shift) * scale)

    @staticmethod
    def join(parts: Sequence["Detections"]) -> "Detections":
        return Detections(
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.shapes for part in parts]),
        )

    def merged(self, min_score: float = 0.0) -> "Detections":
        """One detection a face, best first, each the mean of the candidates that agree with it."""
        ranked = self[np.argsort(-self.scores, kind="stable")]
        boxes, weights = ranked.boxes, ranked.scores**2
        areas = box_areas(boxes)
        waiting = np.arange(len(ranked))
        leaders, shapes = [], []
        while len(waiting) and ranked.scores[waiting[0]] >= min_score:
            leader = waiting[0]
            shared = intersections(boxes[leader, None], boxes[waiting])[0]
            overlap = shared / (areas[leader] + areas[waiting] - shared)
            voters = waiting[overlap > _AGREEING]
            votes = weights[voters] / weights[voters].sum()
            leaders.append(leader)
            shapes.append(votes @ ranked.shapes[voters].reshape(-1, 14))
            waiting = waiting[(overlap < SAME_FACE) & (shared < _CONTAINED * areas[waiting])]
        return Detections(ranked.scores[leaders], np.reshape(shapes, (-1, 7, 2)))

    def prominence(self, width: float, height: float) -> Array:
        """How much each face looks like the subject of its picture: sure, large and central."""
        offsets = (box_centres(self.boxes) / (width, height) - 0.5) ** 2
        central = np.exp(-12 * offsets.sum(axis=1))
        return self.scores**2 * box_areas(self.boxes) * central


def decode(outputs: Array, centres: Array, min_score: float) -> Detections:
    """The detector's (15, cells) output as candidates."""
    scores = sigmoid(outputs[0])
    chosen = np.flatnonzero(scores >= max(min_score, _LEAST_SCORE))
    rows = outputs[:, chosen].T
    shapes = rows[:, 1:].reshape(-1, 7, 2) + centres[chosen, None, :2]
    candidates = Detections(scores[chosen].astype(float), shapes)
    return candidates[(shapes[:, 1] > shapes[:, 0] + 1).all(axis=1)]
