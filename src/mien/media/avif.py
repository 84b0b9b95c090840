"""Opening an AVIF of any size, without touching Pillow's process-wide size limit."""

from types import SimpleNamespace

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile

# libavif's own limit.
_MOST_PIXELS = 16_384**2


class Avif(AvifImageFile):
    """Pillow has the decoder fail on a frame of half that limit, which is 45 megapixels."""

    def _open(self) -> None:
        super()._open()
        # The stored frame may be larger than the picture, but only by some padding.
        room = min(2 * self.width * self.height, _MOST_PIXELS)
        if Image.MAX_IMAGE_PIXELS and room > Image.MAX_IMAGE_PIXELS // 2:
            decode = self._decoder.get_frame
            self._decoder = SimpleNamespace(get_frame=lambda frame, _: decode(frame, room))
