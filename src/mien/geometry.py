"""Boxes, points and the frames in which faces are cropped.

Coordinates are continuous: the top left pixel covers 0 to 1, and y points down. A frame is a
complex pair (centre, axis): the axis runs along the line of the eyes, and is as long as the face
is wide.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

STRIDES = (8, 16, 32)

# Where each point goes when the picture is mirrored.
MIRRORED_FIVE = np.array([1, 0, 2, 4, 3])
MIRRORED_68 = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
]  # fmt: skip


def to_complex(points: Array) -> Array:
    return points[..., 0] + 1j * points[..., 1]


def to_points(numbers: Array) -> Array:
    numbers = np.array(numbers, np.result_type(numbers, np.complex64), order="C")
    return numbers[..., None].view(numbers.real.dtype)


def box_sizes(boxes: Array) -> Array:
    """The longer side of each box."""
    return np.maximum(boxes[..., 2] - boxes[..., 0], boxes[..., 3] - boxes[..., 1])


def box_areas(boxes: Array) -> Array:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def box_centres(boxes: Array) -> Array:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def intersections(first: Array, second: Array) -> Array:
    """The area that each box of `first` (rows) shares with each box of `second` (columns)."""
    left, top, right, bottom = first.T[:, :, None]
    widths = np.minimum(right, second[:, 2]) - np.maximum(left, second[:, 0])
    heights = np.minimum(bottom, second[:, 3]) - np.maximum(top, second[:, 1])
    return np.maximum(widths, 0) * np.maximum(heights, 0)


def overlaps(first: Array, second: Array) -> Array:
    """Intersection over union of each box of `first` (rows) with each of `second` (columns)."""
    shared = intersections(first, second)
    union = box_areas(first)[:, None] + box_areas(second) - shared
    return shared / np.maximum(union, 1e-9)


@lru_cache(maxsize=32)
def cells(width: int, height: int) -> Array:
    """The detector's cells as rows of x, y and stride: fine levels first, each row by row."""
    levels = []
    for stride in STRIDES:
        y, x = np.mgrid[stride // 2 : height : stride, stride // 2 : width : stride]
        levels.append(np.stack([x.ravel(), y.ravel(), np.full(x.size, stride)], axis=1))
    return np.concatenate(levels).astype(np.float32)


def five_points(landmarks: Array) -> Array:
    """The eyes, the tip of the nose and the corners of the mouth, from 68 landmarks."""
    eyes = landmarks[..., 36:48, :].reshape(*landmarks.shape[:-2], 2, 6, 2).sum(axis=-2) / 6
    return np.concatenate([eyes, landmarks[..., [30, 48, 54], :]], axis=-2)


def face_frames(points: Array) -> Array:
    """The frames (..., 2) of faces, from their five points (..., 5, 2)."""
    left_eye, right_eye, _, left_lip, right_lip = to_complex(points).T
    eyes, mouth = (left_eye + right_eye) / 2, (left_lip + right_lip) / 2
    across, down = right_eye - left_eye, mouth - eyes
    direction = np.exp(1j * np.angle(across - 1j * down))
    # A turned head shortens one of the two lines and a nod the other, so the longer one leads.
    width = 2.2 * ((abs(across) ** 4 + abs(down) ** 4) / 2) ** 0.25
    return np.array([(eyes + mouth) / 2, direction * np.maximum(width, 1.0)]).T


@dataclass(frozen=True, slots=True)
class Crop:
    """How a network's input is cut from a frame.

    The input is `width` by `height` pixels, `span` frames wide, and centred `drop` frames below
    the frame's centre.
    """

    width: int
    height: int
    span: float = 1.0
    drop: float = 0.0

    def placement(self, frames: Array) -> tuple[Array, Array]:
        """Complex `origin` and `step`: the crop's point z lies at origin + step * z."""
        centre, axis = frames[..., 0], frames[..., 1]
        step = axis * (self.span / self.width)
        origin = centre + 1j * self.drop * axis - step * complex(self.width, self.height) / 2
        return origin, step

    def padded(self, margin: int) -> "Crop":
        """With `margin` more pixels on each side, at the same scale."""
        width, height = self.width + 2 * margin, self.height + 2 * margin
        return Crop(width, height, self.span * width / self.width, self.drop)

    def own_frame(self) -> Array:
        """Where the face lies in such a crop."""
        axis = self.width / self.span
        return np.array([complex(self.width / 2, self.height / 2 - self.drop * axis), axis])

    def to_picture(self, points: Array, frames: Array) -> Array:
        """Points (..., n, 2) in a crop's pixels, in the picture's."""
        origin, step = self.placement(frames)
        return to_points(origin[..., None] + step[..., None] * to_complex(points))

    def from_picture(self, points: Array, frames: Array) -> Array:
        """Points (..., n, 2) in the picture's pixels, in a crop's."""
        origin, step = self.placement(frames)
        return to_points((to_complex(points) - origin[..., None]) / step[..., None])
