"""Opening a PNG, however much metadata it has."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from PIL.PngImagePlugin import PngImageFile

from mien.media.colour import CICP

_SIGNATURE_BYTES, _CHECKSUM_BYTES = 8, 4
_CHUNK = struct.Struct(">I4s")
# Pillow refuses a file in which one of these unpacks to over 1 MB, as an editor's history can.
_LIMITED_CHUNKS = (b"tEXt", b"zTXt", b"iTXt", b"iCCP")
_HARMLESS_BYTES = 1000
_MOST_PROFILE_BYTES = 2**24
# ImageMagick keeps EXIF, and with it the orientation, as text.
_EXIF_TEXT = b"Raw profile type exif\0"


def open_png(file: IO[bytes]) -> PngImageFile:
    info: dict[Any, Any] = {}
    left_out = []
    for kind, start, length in _chunks(file):
        if kind == b"cICP" and length == 4:
            info[CICP] = struct.unpack("2B", file.read(2))
        elif kind in _LIMITED_CHUNKS and length > _HARMLESS_BYTES:
            if kind == b"iCCP":
                packed = file.read(min(length, _MOST_PROFILE_BYTES)).partition(b"\0")[2][1:]
                with suppress(zlib.error):
                    info["icc_profile"] = zlib.decompressobj().decompress(
                        packed, _MOST_PROFILE_BYTES
                    )
            elif file.read(len(_EXIF_TEXT)) == _EXIF_TEXT:
                continue
            left_out.append((start, start + _CHUNK.size + length + _CHECKSUM_BYTES))
    file.seek(0)
    image = PngImageFile(_without(file, left_out) if left_out else file)
    image.info.update(info)
    return image


def _chunks(file: IO[bytes]) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's kind, start and length, with the file at its content."""
    start = file.seek(_SIGNATURE_BYTES)
    while len(header := file.read(_CHUNK.size)) == _CHUNK.size:
        length, kind = _CHUNK.unpack(header)
        if kind == b"IEND" or not kind.isalpha():
            return
        yield kind, start, length
        start = file.seek(start + _CHUNK.size + length + _CHECKSUM_BYTES)


def _without(file: IO[bytes], spans: list[tuple[int, int]]) -> IO[bytes]:
    pieces = []
    for start, end in spans:
        pieces.append(file.read(start - file.tell()))
        file.seek(end)
    return io.BytesIO(b"".join([*pieces, file.read()]))
