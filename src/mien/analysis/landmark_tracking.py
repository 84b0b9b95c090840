"""Carrying faces from one frame to the next by their landmarks, which costs less than a search."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mien.analysis.alignment import AlignedFace, align, with_alignment
from mien.analysis.detections import SAME_FACE, Detections
from mien.analysis.detector import Detector
from mien.analysis.settings import Settings
from mien.geometry import Array, box_sizes, overlaps
from mien.media.picture import Picture
from mien.models.model import Model
from mien.results import Result

# The detector looks again after so many frames or seconds, whichever is sooner.
SEARCH_FRAMES, SEARCH_SECONDS = 15, 0.5


@dataclass(frozen=True, eq=False, repr=False)
class LandmarkTracker:
    """It holds no state: each call takes the last frame's detections, and gives the next's."""

    detector: Detector
    network: Model
    settings: Settings
    describe: Callable[[Picture, Detections], Result]

    def search(self, picture: Picture) -> Detections:
        return with_alignment(self.detector.detect(picture, self.settings), self.network, picture)

    def can_follow(self, detections: Detections) -> bool:
        return not self.settings.cropped and all(map(_is_held, _faces(detections)))

    def follow(self, picture: Picture, last: Detections) -> Detections | None:
        """The same faces in the next frame, with their scores. None if any is lost."""
        before = _faces(last)
        after = align(self.network, picture, np.array([face.frame for face in before]))
        if not all(map(_is_held, after)):
            return None
        shapes = np.array(list(map(_carried, last.shapes, before, after, strict=False)))
        moved = replace(last, shapes=shapes, aligned=np.array(after)).within(picture.size)
        # Two crops can slide onto one face.
        merged = (overlaps(moved.boxes, moved.boxes) > SAME_FACE).sum() > len(moved)
        if merged or box_sizes(moved.boxes).min() < self.settings.min_face:
            return None
        return moved.largest_first()


def _faces(detections: Detections) -> list[AlignedFace]:
    return [] if detections.aligned is None else detections.aligned.tolist()


def _is_held(face: AlignedFace) -> bool:
    return face.presence > 0 and face.soundness > 0 and not face.misframed


def _carried(shape: Array, before: AlignedFace, after: AlignedFace) -> Array:
    """A box keeps its place around the landmarks, and so follows a head that turns."""
    old, new = (face.landmarks for face in (before, after))
    low, growth = old.min(axis=0), np.ptp(new, axis=0) / np.ptp(old, axis=0)
    return (shape - low) * growth + new.min(axis=0)
