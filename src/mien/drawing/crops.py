"""Faces cut out of their picture, level and centred."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np
from PIL import Image

from mien.drawing.crop_styles import Cropping
from mien.geometry import Array, Crop, face_frames, five_points, to_complex
from mien.media.crop import cut, fine_enough
from mien.media.picture import Picture

# Where an upright face's five points lie, as fractions of its box.
_USUAL_POINTS = np.array([[0.28, 0.38], [0.72, 0.38], [0.5, 0.57], [0.32, 0.74], [0.68, 0.74]])
# Where ArcFace (Deng et al. 2019) wants them, as indices of pixels in a crop of 112.
_ARCFACE_POINTS = np.array(
    [
        [38.2946, 51.6963],
        [73.5318, 51.5014],
        [56.0252, 71.7366],
        [41.5493, 92.3655],
        [70.7299, 92.2041],
    ]
)


class Located(Protocol):
    @property
    def box(self) -> Sequence[float]: ...

    @property
    def landmarks(self) -> Sequence[tuple[float, float]] | None: ...


def aligned(
    picture: Picture,
    faces: Sequence[Located],
    crop: Crop,
    frames_of: Callable[[Array], Array] = face_frames,
) -> Iterator[Image.Image]:
    """A face without landmarks is only centred."""
    if faces:
        frames = frames_of(np.array([_five_points(face) for face in faces]))
        image, frames = fine_enough(picture, frames, crop)
        yield from (cut(image, frame, crop) for frame in frames)


def styled(picture: Picture, faces: Sequence[Located], how: Cropping) -> Iterator[Image.Image]:
    """The crops that users ask for."""
    how.check_landmarks(all(face.landmarks for face in faces))
    if how.style == "mien":
        return aligned(picture, faces, Crop(how.side, how.side, span=1.9, drop=-0.15))
    frames_of = {"arcface": _arcface_frames, "ffhq": _ffhq_frames}[how.style]
    return aligned(picture, faces, Crop(how.side, how.side), frames_of)


def _arcface_frames(points: Array) -> Array:
    """The turn, scale and shift that bring the five points closest to the template's."""
    template = to_complex((_ARCFACE_POINTS + 0.5) / 112 - 0.5)
    face = to_complex(points)
    means = face.mean(axis=1)
    offsets = face - means[:, None]
    axes = (abs(offsets) ** 2).sum(axis=1) / (offsets.conj() @ (template - template.mean()))
    return np.stack([means - axes * template.mean(), axes], axis=1)


def _ffhq_frames(points: Array) -> Array:
    """The square of Karras et al. 2019, from the eyes and the corners of the mouth."""
    left_eye, right_eye, _, left_lip, right_lip = to_complex(points).T
    eyes = (left_eye + right_eye) / 2
    across, down = right_eye - left_eye, (left_lip + right_lip) / 2 - eyes
    side = np.maximum(4 * abs(across), 3.6 * abs(down)).clip(min=1)
    return np.stack([eyes + 0.1 * down, side * np.exp(1j * np.angle(across - 1j * down))], axis=1)


def _five_points(face: Located) -> Array:
    if face.landmarks:
        return five_points(np.array(face.landmarks))
    top_left, bottom_right = np.reshape(face.box, (2, 2))
    return top_left + _USUAL_POINTS * (bottom_right - top_left)
