"""A video's frame as a picture, of which only the parts that are read become RGB."""

from collections.abc import Sequence
from math import ceil, floor, prod
from operator import mul, truediv

import av
import numpy as np
from PIL import Image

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
            self._image = self._rendered(self._stored, self._layout)
        return self._image, 1

    def stored_part(self, box: Sequence[float], reduction: float = 1.0) -> Part:
        if self._image is None and self._is_cuttable:
            inside = [min(max(edge, 0), end) for edge, end in zip(box, self.size * 2, strict=True)]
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

    def _converted_part(self, box: Sequence[float]) -> Part | None:
        """None where the whole frame costs little more."""
        whole, orientation = self._layout.size, self._layout.orientation
        left, top, right, bottom = _moved(box, self.size, whole, orientation)
        left, top = (_BLOCK * floor(edge / _BLOCK) for edge in (left, top))
        right = min(_BLOCK * ceil(right / _BLOCK), whole[0])
        bottom = min(_BLOCK * ceil(bottom / _BLOCK), whole[1])
        stored, size = (left, top, right, bottom), (right - left, bottom - top)
        if not 0 < prod(size) < _MOST_SHARE * prod(whole):
            return None
        piece = _cut(self._stored, *stored)
        image = self._rendered(piece, Layout(size, (0, 0, *size), orientation))
        undoing = _UNDOING_ORIENTATION.get(orientation, orientation)
        x, y, *_ = _moved(stored, whole, self.size, undoing)
        return Part(image, 1, complex(round(x), round(y)))

    def _rendered(self, frame: av.VideoFrame, layout: Layout) -> Image.Image:
        self._hold(prod(layout.size))
        return self._with_conversion(layout.render(frame))


def _moved(
    box: Sequence[float], before: tuple[int, int], after: tuple[int, int], orientation: int
) -> list[float]:
    """A box in a picture of the size `before`, once that is turned to the size `after`."""
    shares = pixels.stored_box(list(map(truediv, box, before * 2, strict=True)), orientation)
    return list(map(mul, shares, after * 2, strict=True))


def _holds(part: Part, box: Sequence[float]) -> bool:
    left, top, right, bottom = box
    x, y = part.corner.real, part.corner.imag
    return (
        x <= left and y <= top and right <= x + part.image.width and bottom <= y + part.image.height
    )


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
