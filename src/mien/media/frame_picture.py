"""A video's frame as a picture, of which only the parts that are read become RGB."""

from collections.abc import Sequence

import av
import numpy as np
from PIL import Image

from mien.geometry import Array
from mien.media import colour, pixels
from mien.media.display import Layout
from mien.media.picture import Part, Picture

# What nearly all cameras write: three planes of bytes, two of them at half the size.
_CUTTABLE_FORMATS = ("yuv420p", "yuvj420p")
# FFmpeg converts whole blocks of pixels by one routine, and what is left over by another.
_BLOCK = 32
_MOST_SHARE = 0.6
_UNDOING_ORIENTATION = {6: 8, 8: 6}


class FramePicture(Picture):
    def __init__(self, stored: av.VideoFrame, layout: Layout) -> None:
        super().__init__(Image.Image())
        self._stored, self._layout = stored, layout
        self._part: Part | None = None
        whole = (stored.width, stored.height)
        self._is_cuttable = (
            stored.format.name in _CUTTABLE_FORMATS
            and not stored.interlaced_frame
            and (layout.size, layout.box) == (whole, (0, 0, *whole))
            and not (stored.width % 2 or stored.height % 2)
        )

    def stored_view(self, reduction: float = 1.0) -> tuple[Image.Image, int]:
        if self._image is None:
            self._image = self._decode(self._layout.render(self._stored))
        return self._image, 1

    def stored_part(self, box: Sequence[float], reduction: float = 1.0) -> Part:
        if self._image is None and self._is_cuttable:
            inside = np.reshape(box, (2, 2)).clip(0, self.size)
            if not (self._part and _holds(self._part, inside)):
                self._part = self._converted_part(inside)
            if self._part:
                return self._part
        return super().stored_part(box, reduction)

    def _open(self) -> None:
        left, top, right, bottom = self._layout.box
        self.size = pixels.upright_size((right - left, bottom - top), self._layout.orientation)
        self.format, self.orientation = None, 1
        self._to_srgb = colour.conversion_for_codes(
            self._stored.color_primaries, self._stored.color_trc
        )

    def _converted_part(self, corners: Array) -> Part | None:
        """None where the whole frame costs little more."""
        whole, orientation = np.array(self._layout.size), self._layout.orientation
        stored = _moved(corners / self.size, orientation) * whole / _BLOCK
        stored = np.minimum([np.floor(stored[0]), np.ceil(stored[1])] * np.array(_BLOCK), whole)
        left, top, right, bottom = stored.ravel().astype(int).tolist()
        size = right - left, bottom - top
        if not 0 < np.prod(size) < _MOST_SHARE * whole.prod():
            return None
        piece = _cut(self._stored, left, top, right, bottom)
        image = self._decode(Layout(size, (0, 0, *size), orientation).render(piece))
        upright = _moved(stored / whole, _UNDOING_ORIENTATION.get(orientation, orientation))
        return Part(image, 1, complex(*(upright[0] * self.size).round()))


def _moved(shares: Array, orientation: int) -> Array:
    return np.reshape(pixels.stored_box(shares.ravel().tolist(), orientation), (2, 2))


def _holds(part: Part, corners: Array) -> bool:
    low, high = corners - (part.corner.real, part.corner.imag)
    return bool((low >= 0).all() and (high <= part.image.size).all())


def _cut(frame: av.VideoFrame, left: int, top: int, right: int, bottom: int) -> av.VideoFrame:
    piece = av.VideoFrame(right - left, bottom - top, frame.format.name)
    piece.colorspace, piece.color_range = frame.colorspace, frame.color_range
    for source, target, step in zip(frame.planes, piece.planes, (1, 2, 2), strict=True):
        rows, into = (
            np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
            for plane in (source, target)
        )
        into[:, : target.width] = rows[top // step : bottom // step, left // step : right // step]
    return piece
