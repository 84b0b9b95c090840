"""Making picture files in any format, and reading them as Mien does."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
from PIL import Image

from helpers import encoded
from mien.media.picture import Picture

FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "HEIF"]


def as_file(image, format, **options):
    if format != "HEIF":
        return encoded(image, format, **options)
    file = io.BytesIO()
    pillow_heif.from_pillow(image).save(file, enc_params={"preset": "ultrafast"}, **options)
    return file.getvalue()


def decoded(source, reduction=1):
    with Picture(source) as picture:
        return np.asarray(picture.view(reduction)[0], float)


def exif(**tags):
    block = Image.Exif()
    block.update({int(tag[1:]): value for tag, value in tags.items()})
    return block


def claiming(width, height):
    """A PNG whose header states a size that its data lacks."""
    png = bytearray(encoded(Image.new("L", (1, 1)), "PNG"))
    png[16:24] = struct.pack(">II", width, height)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    return bytes(png)
