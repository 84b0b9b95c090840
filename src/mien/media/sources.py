"""What a picture can be given as, and how each kind is named and opened."""

import io
import os
import re
import stat
from typing import IO, TypeGuard

import numpy as np
from PIL import Image

from mien.errors import PictureError
from mien.geometry import Array
from mien.media import formats

Source = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | Array

_DATA_URI = re.compile(r"data:[\w.+-]+/[\w.+-]+;base64,")
_LONGEST_PATH = 4096
_SHOWN_CHARACTERS = 60


def source_name(source: Source) -> str | None:
    """The path as given, or None for any other source. Text that can be no path is cut short."""
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        is_path = len(name) <= _LONGEST_PATH and not _DATA_URI.match(name)
        return name if is_path else f"{name[:_SHOWN_CHARACTERS]}..."
    if isinstance(source, bytes | Image.Image | np.ndarray) or is_open_file(source):
        return None
    raise TypeError(
        "expected a path, bytes, a file opened in binary mode, a PIL image or an array, "
        f"not {type(source).__name__}"
    )


def is_open_file(source: object) -> TypeGuard[IO[bytes]]:
    return hasattr(source, "read") and not isinstance(source, io.TextIOBase)


def read_whole(file: IO[bytes]) -> bytes:
    """A caller's file from its start, or a stream from where it stands. It stays open."""
    if getattr(file, "closed", False):
        raise PictureError("the file is closed")
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)
    return file.read()


def open_source(source: str | os.PathLike[str] | bytes | IO[bytes]) -> IO[bytes]:
    """A file of our own, to seek in and to close."""
    if not isinstance(source, str | os.PathLike):
        return io.BytesIO(source if isinstance(source, bytes) else read_whole(source))
    if _DATA_URI.match(os.fspath(source)):
        raise PictureError("a data URI, not a path; decode its base64 and pass the bytes")
    mode = os.stat(source).st_mode
    if stat.S_ISDIR(mode):
        os.scandir(source).close()
        raise PictureError("a folder, not a picture")
    if not stat.S_ISREG(mode):
        raise PictureError("a pipe or a device, not a picture file")
    if os.path.splitext(source)[1].lower() in formats.RAW_SUFFIXES:
        raise PictureError(formats.RAW_REFUSAL)
    return open(source, "rb")
