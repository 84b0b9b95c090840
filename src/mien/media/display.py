"""How a player shows a video's stored frames: cropped, stretched and turned."""

import struct
from dataclasses import dataclass

import av
from PIL import Image

from mien.media import pixels
from mien.media.colour import CICP

# From the signs of a display matrix's a, b, c and d to the EXIF orientation that does the same.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
# Only the codec states the shape of their pixels.
_BARE_FORMATS = ("mpegts", "mpeg", "mpegvideo", "m4v")


@dataclass(frozen=True, slots=True)
class Layout:
    """`size` is the frame's once it is stretched, and `box` the part of that which is shown."""

    size: tuple[int, int]
    box: tuple[int, int, int, int]
    orientation: int

    def render(self, stored: av.VideoFrame) -> Image.Image:
        """RGB in the frame's own colour space, which its `info` names."""
        size = self.size
        # Pillow keeps four bytes a pixel too, which halves the time of the conversion.
        plane = stored.reformat(*size, "rgb0", threads=1).planes[0]
        image = Image.frombytes("RGB", size, memoryview(plane), "raw", "RGBX", plane.line_size)
        if stored.interlaced_frame:
            # The two fields show different moments, so keep one.
            field = image.resize((size[0], -(-size[1] // 2)), Image.Resampling.NEAREST)
            image = field.resize(size, Image.Resampling.BILINEAR)
        if self.box != (0, 0, *size):
            image = image.crop(self.box)
        image.info[CICP] = stored.color_primaries, stored.color_trc
        return pixels.upright(image, self.orientation)


class Display:
    """Follows a stream's layout, which may change midway, as in a broadcast or joined files."""

    def __init__(self, stream: av.VideoStream) -> None:
        is_bare = stream.container.format.name in _BARE_FORMATS
        self._aspect = float(stream.sample_aspect_ratio or 1)
        # The container's word holds for as long as the codec says what it first said.
        self._codec_aspect: float | None = self._aspect if is_bare else None
        cropping = stream.codec_context.coded_side_data.get("frame_cropping", bytes(16))
        self._margins: tuple[int, ...] = struct.unpack_from("<4I", cropping)
        self._stored_size = (0, 0)
        self._orientation = 1

    def layout(self, stored: av.VideoFrame, codec: av.VideoCodecContext) -> Layout:
        """Call it with each frame, as soon as `codec` has given it."""
        width, height = size = stored.width, stored.height
        is_resized, self._stored_size = size != self._stored_size, size
        # The codec is a few frames ahead, so ask it only where a change can begin.
        if (stored.key_frame or is_resized) and size == (codec.width, codec.height):
            aspect = float(codec.sample_aspect_ratio or 1)
            if self._codec_aspect not in (None, aspect):
                self._aspect = aspect
            self._codec_aspect = aspect
        # A rotation that the codec states comes with one frame, and holds for those after it.
        if (matrix := stored.side_data.get("DISPLAYMATRIX")) is not None:
            self._orientation = _orientation(bytes(matrix))
        elif is_resized:
            self._orientation = 1
        top, bottom, left, right = self._margins
        if left + right >= width or top + bottom >= height:
            top = bottom = left = right = 0
        start, end, whole = (round(x * self._aspect) for x in (left, width - right, width))
        end = max(end, start + 1)
        box = (start, top, end, height - bottom)
        return Layout((max(whole, end), height), box, self._orientation)


def _orientation(matrix: bytes) -> int:
    turn = struct.unpack_from("=2i4x2i", matrix)
    largest = max(map(abs, turn)) or 1
    a, b, c, d = (round(value / largest) for value in turn)
    return _ORIENTATIONS.get((a, b, c, d), 1)
