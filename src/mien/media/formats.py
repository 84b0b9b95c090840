"""Telling formats apart by their first bytes, and opening pictures."""

import importlib
import re
from typing import IO

from PIL import ImageFile

from mien.errors import PictureError

# fmt: off
PICTURE_SUFFIXES = frozenset({
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo",
    ".png", ".tif", ".tiff", ".webp",
})
RAW_SUFFIXES = frozenset({
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos",
    ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw",
    ".x3f",
})
VIDEO_SUFFIXES = frozenset({
    ".3gp", ".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm",
})
# fmt: on
RAW_REFUSAL = "camera RAW is not supported; export the picture as JPEG or TIFF"
# A transport stream shows itself only by the starts of its first three packets.
SIGNATURE_BYTES = 400

_SIGNATURES = re.compile(
    rb"(?P<JPEG>\xff\xd8\xff)|(?P<PNG>\x89PNG)|(?P<GIF>GIF8[79]a)|(?P<WebP>RIFF.{4}WEBP)"
    rb"|(?P<BMP>BM.{12}[\x0c-\x7c]\0\0\0)"
    rb"|(?P<RAW>II\*\0.{4}(?:CR|IIII)|II.{4}HEAPCCDR|FUJIFILMCCD|IIR[OS]|MMOR|IIU\0"
    rb"|.{4}ftypcrx )"
    rb"|(?P<TIFF>II[*+]\0|MM\0[*+])"
    rb"|(?P<AVIF>.{4}ftyp(?:.{4}){0,7}?avi[fs])|(?P<HEIC>.{4}ftyp(?:he[iv][cxms]|mif1|msf1))",
    re.DOTALL,
)
_VIDEO_SIGNATURE = (
    rb"(?s).{4}(?:ftyp(?!M4[ABP] )|moov|mdat)|\x1aE\xdf\xa3|RIFF.{4}AVI |\0\0\x01\xba"
    rb"|G.{187}G.{187}G|.{4}G.{191}G.{191}G"
)
# These are called directly, since `Image.open` applies a process-wide size limit below ours.
_OPENERS = {
    "JPEG": ("mien.media.jpeg", "Jpeg"),
    "PNG": ("mien.media.png", "open_png"),
    "GIF": ("PIL.GifImagePlugin", "GifImageFile"),
    "WebP": ("PIL.WebPImagePlugin", "WebPImageFile"),
    "BMP": ("PIL.BmpImagePlugin", "BmpImageFile"),
    "TIFF": ("mien.media.tiff", "open_tiff"),
    "AVIF": ("mien.media.avif", "Avif"),
    "HEIC": ("pillow_heif", "HeifImageFile"),
}


def identify(start: bytes) -> str | None:
    """The format of a file that starts with these bytes."""
    match = _SIGNATURES.match(start)
    return match.lastgroup if match else None


def starts_a_video(start: bytes) -> bool:
    return identify(start) is None and re.match(_VIDEO_SIGNATURE, start) is not None


def open_image(file: IO[bytes]) -> ImageFile.ImageFile:
    """Read a picture's header, and none of its pixels."""
    file.seek(0)
    start = file.read(SIGNATURE_BYTES)
    name = identify(start)
    if name is None:
        if starts_a_video(start):
            raise PictureError("a video, not a picture")
        formats = ", ".join(_OPENERS)
        raise PictureError(f"not a picture ({formats})" if start else "the file is empty")
    if name == "RAW" or (name == "TIFF" and _holds_sensor_data(file)):
        raise PictureError(RAW_REFUSAL)
    module, opener = _OPENERS[name]
    file.seek(0)
    return getattr(importlib.import_module(module), opener)(file)


def _holds_sensor_data(file: IO[bytes]) -> bool:
    from mien.media.tiff import holds_sensor_data

    return holds_sensor_data(file)
