"""Writing a picture's pixels, and nothing else that it may carry."""

from pathlib import Path
from typing import Any

from PIL import Image

from mien.files import replacing

_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 92},
    "PNG": {"compress_level": 3},
    "WEBP": {"quality": 92, "method": 2},
    "AVIF": {"quality": 85, "speed": 9},
    "HEIF": {"quality": 70, "enc_params": {"preset": "ultrafast"}},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}


def save_picture(image: Image.Image, path: Path, format: str) -> None:
    """`format` is Pillow's name for it."""
    # Pillow copies comments, profiles and tags from `info`, and from a picture that it opened.
    bare = image if type(image) is Image.Image else image.copy()
    bare.info = {}
    with replacing(path) as partial:
        if format == "HEIF":
            import pillow_heif

            pillow_heif.from_pillow(bare).save(partial, **_OPTIONS[format])
        else:
            bare.save(partial, format, **_OPTIONS.get(format, {}))
