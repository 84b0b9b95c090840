"""Carrying faces from one frame to the next by their landmarks, which costs less than a search."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mien.analysis.alignment import AlignedFace, align, with_alignment
from mien.analysis.describer import Describer
from mien.analysis.detections import SAME_FACE, Detections
from mien.analysis.detector import Detector
from mien.analysis.settings import Settings
from mien.geometry import Array, box_sizes, overlaps
from mien.media.picture import Picture
from mien.results import Result

# The detector looks again after so many frames or seconds, whichever is sooner.
SEARCH_FRAMES, SEARCH_SECONDS = 15, 0.5
# The portrait network looks again after so many frames, or once a blendshape has moved so far.
_PORTRAIT_FRAMES, _PORTRAIT_MOVEMENT = 5, 0.1
# In log-odds. Landmarks that are somewhat off still place the next crop.
_LEAST_SOUNDNESS = -1.5


@dataclass(frozen=True, eq=False, repr=False)
class LandmarkTracker:
    """It holds no state: each call takes the last frame's detections, and gives the next's."""

    detector: Detector
    describer: Describer
    settings: Settings
    describe: Callable[[Picture, Detections], Result]
    holds_portraits: bool

    def search(self, picture: Picture) -> Detections:
        network = self.describer.face
        found = with_alignment(self.detector.detect(picture, self.settings), network, picture)
        if found and self.can_follow(found):
            # Crops are then placed as in the frames between, or the landmarks would twitch here.
            again = align(network, picture, np.array([face.frame for face in _faces(found)]))
            found = replace(found, aligned=np.array(again))
        return self.describer.read(picture, found)

    def can_follow(self, detections: Detections) -> bool:
        return not self.settings.cropped and all(map(_is_held, _faces(detections)))

    def follow(self, picture: Picture, last: Detections) -> Detections | None:
        """The same faces in the next frame, with their scores. None if any is lost."""
        before = _faces(last)
        after = align(self.describer.face, picture, np.array([face.frame for face in before]))
        if not all(map(_is_held, after)):
            return None
        if self.holds_portraits:
            after = list(map(_with_held_portrait, before, after, strict=True))
        shapes = np.array(list(map(_carried, last.shapes, before, after, strict=False)))
        moved = replace(last, shapes=shapes, aligned=np.array(after)).within(picture.size)
        # Two crops can slide onto one face.
        merged = (overlaps(moved.boxes, moved.boxes) > SAME_FACE).sum() > len(moved)
        if merged or box_sizes(moved.boxes).min() < self.settings.min_face:
            return None
        return self.describer.read(picture, moved.largest_first())


def _faces(detections: Detections) -> list[AlignedFace]:
    return [] if detections.aligned is None else detections.aligned.tolist()


def _is_held(face: AlignedFace) -> bool:
    return face.presence > 0 and face.soundness > _LEAST_SOUNDNESS and not face.misframed


def _with_held_portrait(before: AlignedFace, after: AlignedFace) -> AlignedFace:
    """Attributes and age change only as the face does, so a still face keeps them for a while."""
    held = before.portrait
    if (
        held is None
        or held.age + 1 >= _PORTRAIT_FRAMES
        or abs(after.blendshapes - held.blendshapes).max() > _PORTRAIT_MOVEMENT
    ):
        return after
    return replace(after, portrait=held._replace(age=held.age + 1))


def _carried(shape: Array, before: AlignedFace, after: AlignedFace) -> Array:
    """A box keeps its place around the landmarks, and so follows a head that turns."""
    old, new = (face.landmarks for face in (before, after))
    low, growth = old.min(axis=0), np.ptp(new, axis=0) / np.ptp(old, axis=0)
    return (shape - low) * growth + new.min(axis=0)
