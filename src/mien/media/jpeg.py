"""Opening a JPEG of any size, without touching Pillow's process-wide size limit."""

import io
import os
import struct
from math import inf
from typing import IO, cast

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SCAN_MARKER = 0xDA
_SEGMENT, _SIZE = struct.Struct(">BBH"), struct.Struct(">xHH")


class Jpeg(JpegImageFile):
    """Phones take photos above that limit, so Pillow reads their headers with the size hidden."""

    def _open(self) -> None:
        file = cast(IO[bytes], self.fp)
        width, height, size_at, length = _survey(file)
        file.seek(0)
        if width * height <= (Image.MAX_IMAGE_PIXELS or inf):
            super()._open()
            return
        header = bytearray(file.read(length))
        header[size_at + 1 : size_at + _SIZE.size] = b"\0\1\0\1"
        self.fp = io.BytesIO(header)
        super()._open()
        self.fp, self._size = file, (width, height)


def _survey(file: IO[bytes]) -> tuple[int, int, int, int]:
    """Width, height, where they stand and the header's length; all 0 if it is out of order."""
    width = height = size_at = 0
    file.seek(2)
    while len(start := file.read(_SEGMENT.size)) == _SEGMENT.size:
        lead, marker, length = _SEGMENT.unpack(start)
        if lead != 0xFF or length < 2:
            break
        if marker == 0xFF:
            file.seek(1 - _SEGMENT.size, os.SEEK_CUR)
            continue
        end = file.tell() + length - 2
        if marker == _SCAN_MARKER:
            return width, height, size_at, end
        if marker in _FRAME_MARKERS:
            size_at = file.tell()
            height, width = _SIZE.unpack(file.read(_SIZE.size))
        file.seek(end)
    return 0, 0, 0, 0
