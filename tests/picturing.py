"""Making picture files in any format, and reading them as Mien does."""

import io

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
