"""Faces cut out of their picture, level and centred."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from PIL import Image

from mien.geometry import Array, Crop, face_frames, five_points
from mien.media.crop import cut, fine_enough
from mien.media.picture import Picture

_ALIGNED = Crop(256, 256, span=1.9, drop=-0.15)
# Where an upright face's five points lie, as fractions of its box.
_USUAL_POINTS = np.array([[0.28, 0.38], [0.72, 0.38], [0.5, 0.57], [0.32, 0.74], [0.68, 0.74]])


class Located(Protocol):
    @property
    def box(self) -> Sequence[float]: ...

    @property
    def landmarks(self) -> Sequence[tuple[float, float]] | None: ...


def aligned(
    picture: Picture, faces: Sequence[Located], crop: Crop = _ALIGNED
) -> Iterator[Image.Image]:
    """A face without landmarks is only centred."""
    if faces:
        frames = face_frames(np.array([_five_points(face) for face in faces]))
        image, frames = fine_enough(picture, frames, crop)
        yield from (cut(image, frame, crop) for frame in frames)


def _five_points(face: Located) -> Array:
    if face.landmarks:
        return five_points(np.array(face.landmarks))
    top_left, bottom_right = np.reshape(face.box, (2, 2))
    return top_left + _USUAL_POINTS * (bottom_right - top_left)
