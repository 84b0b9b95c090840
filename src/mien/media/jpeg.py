"""Opening a JPEG that Pillow would refuse for its size, or for the lack of an end marker."""

import io
import os
import re
import struct
import zlib
from collections.abc import Iterator
from math import inf
from typing import IO, cast

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SCAN_MARKER = 0xDA
_SEGMENT, _SIZE = struct.Struct(">BBH"), struct.Struct(">xHH")
_AFTER_SCAN = re.compile(rb"\xff(?![\x00\xd0-\xd7])")
_END = b"\xff\xd9"
_RESTARTS = range(0xD0, 0xD8)
_NOISE = bytes(reversed(range(0xFF)))


class Jpeg(JpegImageFile):
    """Phones take photos above Pillow's limit, so it reads their headers with the size hidden."""

    def _open(self) -> None:
        file = cast(IO[bytes], self.fp)
        width, height, size_at, length = _read_header(file)
        file.seek(0)
        if width * height <= (Image.MAX_IMAGE_PIXELS or inf):
            super()._open()
            return
        header = bytearray(file.read(length))
        header[size_at + 1 : size_at + _SIZE.size] = b"\0\1\0\1"
        self.fp = io.BytesIO(header)
        super()._open()
        self.fp, self._size = file, (width, height)


def with_end_marker(file: IO[bytes]) -> IO[bytes] | None:
    """A JPEG up to the end of its picture's data, and then the marker. None if data is missing."""
    file.seek(0)
    content = file.read()
    image = Jpeg(io.BytesIO(content))
    is_progressive = "progressive" in image.info
    # The coefficients of a block in each channel that no scan has yet given in full.
    missing = 64 * len(image.getbands())
    for marker, end in _segments(file):
        if marker != _SCAN_MARKER:
            continue
        channels, *_, first, last, bits = content[file.tell() : end]
        if not is_progressive:
            missing -= 64 * channels
        elif not bits & 0xF:
            missing -= (last - first + 1) * channels
        after = _AFTER_SCAN.search(content, end)
        data_end = file.seek(after.start() if after else len(content))
        # Half a marker at the end shows that the file was cut, not written without one.
        if missing <= 0 and data_end != len(content) - 1:
            restarts = sum(content.count(bytes([0xFF, n]), end, data_end) for n in _RESTARTS)
            data = content[:data_end]
            return io.BytesIO(data + _END) if _is_whole(data, restarts, is_progressive) else None
    return None


def _is_whole(data: bytes, restarts: int, is_progressive: bool) -> bool:
    """A decoder that has all its rows ignores what follows them, and any other uses it."""
    # One that waits for a restart marker would skip all else.
    noise = _NOISE + bytes([0xFF, _RESTARTS[restarts % len(_RESTARTS)]]) + _NOISE
    return _checksum(data + _END, is_progressive) == _checksum(data + noise + _END, is_progressive)


def _checksum(content: bytes, is_progressive: bool) -> int:
    image = Jpeg(io.BytesIO(content))
    # A progressive file's last scan holds only fine detail.
    if not is_progressive:
        image.draft(None, (1, 1))
    return zlib.crc32(image.tobytes())


def _read_header(file: IO[bytes]) -> tuple[int, int, int, int]:
    """Width, height, where they stand and the header's length; all 0 if it is out of order."""
    width = height = size_at = 0
    for marker, end in _segments(file):
        if marker == _SCAN_MARKER:
            return width, height, size_at, end
        if marker in _FRAME_MARKERS:
            size_at = file.tell()
            height, width = _SIZE.unpack(file.read(_SIZE.size))
    return 0, 0, 0, 0


def _segments(file: IO[bytes]) -> Iterator[tuple[int, int]]:
    """Each segment's marker and end, with the file at its content. The caller skips scan data."""
    file.seek(2)
    while len(start := file.read(_SEGMENT.size)) == _SEGMENT.size:
        lead, marker, length = _SEGMENT.unpack(start)
        if lead != 0xFF or length < 2:
            return
        if marker == 0xFF:
            file.seek(1 - _SEGMENT.size, os.SEEK_CUR)
            continue
        end = file.tell() + length - 2
        yield marker, end
        file.seek(max(end, file.tell()))
