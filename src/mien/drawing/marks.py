"""A picture with its faces marked and captioned."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mien.drawing.crops import Located
from mien.geometry import Array, intersections
from mien.pose import axes_of

_BOX = (64, 224, 176)
_PLATE = (16, 24, 32, 200)
_LEAST_WIDTH_WITH_LANDMARKS = 48
# The head's sideways, upward and forward axes: each one's colour, and its length in box widths.
_AXES = (((255, 96, 96), 0.2), ((96, 232, 96), 0.2), ((96, 160, 255), 0.45))
_NOSE_TIP = 30


class Captioned(Located, Protocol):
    @property
    def pose(self) -> Mapping[str, float] | None: ...

    def captions(self) -> list[list[str]]:
        """Choices of lines, from the fullest to the briefest."""


def draw_faces(image: Image.Image, faces: Sequence[Captioned], scale: float = 1.0) -> None:
    """Draw on `image`, which is `scale` times the size that the faces' coordinates speak of."""
    canvas = ImageDraw.Draw(image, "RGBA")
    boxes = np.reshape([face.box for face in faces], (-1, 4)) * scale
    for face, box in zip(faces, boxes, strict=True):
        width = box[2] - box[0]
        canvas.rectangle(box.tolist(), outline=_BOX, width=max(round(width**0.5 / 5), 1))
        if width >= _LEAST_WIDTH_WITH_LANDMARKS:
            for x, y in face.landmarks or ():
                canvas.circle((x * scale - 0.5, y * scale - 0.5), width / 140, fill=_BOX)
            if face.pose:
                origin = (
                    face.landmarks[_NOSE_TIP]
                    if face.landmarks
                    else np.reshape(face.box, (2, 2)).mean(axis=0)
                )
                _draw_axes(canvas, face.pose, np.multiply(origin, scale), width)
    taken = boxes
    for face, box in zip(faces, boxes, strict=True):
        size = np.clip(
            (box[2] - box[0]) / 8, max(max(image.size) / 110, 11), max(image.size) / 45 + 6
        )
        if choices := face.captions():
            taken = _caption(canvas, choices, box, _font(round(size)), taken, image.size)


def _draw_axes(
    canvas: ImageDraw.ImageDraw, pose: Mapping[str, float], origin: Array, width: float
) -> None:
    axes = axes_of(np.array([pose["yaw"], pose["pitch"], pose["roll"]]))
    for axis, (colour, length) in zip(axes, _AXES, strict=True):
        ends = np.r_[origin, origin + axis * length * width]
        canvas.line(ends.tolist(), colour, max(round(width / 70), 1))


def _caption(
    canvas: ImageDraw.ImageDraw,
    choices: list[list[str]],
    box: Array,
    font: ImageFont.FreeTypeFont,
    taken: Array,
    bounds: tuple[int, int],
) -> Array:
    """Write as many lines as fit without hiding a face or a caption; return the space now taken."""
    padding = font.size / 4
    for text in map("\n".join, choices):
        size = np.add(canvas.multiline_textbbox((0, 0), text, font)[2:], 2 * padding)
        corners = np.array(
            [
                (box[0], box[3] + 1),
                (box[0], box[1] - size[1] - 1),
                (box[2] + 1, box[1]),
                (box[0] - size[0] - 1, box[1]),
            ]
        ).clip(0, np.maximum(bounds - size, 0))
        plates = np.hstack([corners, corners + size])
        hidden = intersections(plates, taken).sum(axis=1)
        if hidden.min() == 0:
            break
    # In a dense crowd a caption would hide more than it tells.
    if hidden.min() > 0.3 * size.prod() and len(taken) > 1:
        return taken
    plate = plates[hidden.argmin()]
    canvas.rectangle(plate.tolist(), fill=_PLATE)
    canvas.multiline_text(tuple(plate[:2] + padding), text, "white", font)
    return np.vstack([taken, plate])


@lru_cache(maxsize=64)
def _font(size: int) -> ImageFont.FreeTypeFont:
    font = ImageFont.load_default(size)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font
