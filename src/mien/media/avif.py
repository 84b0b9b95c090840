"""Opening an AVIF of any size, with its colour space, which Pillow does not report."""

import re
import struct
from types import SimpleNamespace
from typing import IO, cast

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

from mien.media.colour import CICP

# libavif's own limit.
_MOST_PIXELS = 16_384**2
# The main picture's colour box comes before that of a gain map.
_COLOUR_BOX = re.compile(rb"colr(?:nclx(.{4})|prof|rICC)|mdat", re.DOTALL)
_HEADER_BYTES = 2**16


class Avif(AvifImageFile):
    """Pillow has the decoder fail on a frame of half its size limit, which is 45 megapixels."""

    def _open(self) -> None:
        file = cast(IO[bytes], self.fp)
        box = _COLOUR_BOX.search(file.read(_HEADER_BYTES))
        if box and box[1]:
            self.info[CICP] = struct.unpack(">2H", box[1])
        file.seek(0)
        super()._open()
        # The stored frame may be larger than the picture, but only by some padding.
        room = min(2 * self.width * self.height, _MOST_PIXELS)
        if Image.MAX_IMAGE_PIXELS and room > Image.MAX_IMAGE_PIXELS // 2:
            decode = self._decoder.get_frame
            self._decoder = SimpleNamespace(get_frame=lambda frame, _: decode(frame, room))
