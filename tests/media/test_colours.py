import numpy as np
import pytest
from PIL import Image

import mien
from helpers import encoded
from picturing import decoded


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        ("P", "PNG"),
        ("RGBA", "PNG"),
        ("RGBA", "WEBP"),
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("LAB", "TIFF"),
    ],
)
def test_colour_modes_give_the_plain_picture(astronaut, mode, format):
    stored = astronaut.quantize() if mode == "P" else astronaut.convert(mode)
    assert abs(decoded(encoded(stored, format)) - np.asarray(astronaut)).mean() < 5


@pytest.mark.parametrize(
    ("kind", "white", "format"),
    [
        ("<u2", 65535, "PNG"),
        (">u2", 65535, "TIFF"),
        ("<u2", 4095, "TIFF"),
        ("<f4", 1, "TIFF"),
        ("u1", 255, "PNG"),
    ],
)
def test_deep_grey_is_scaled_and_not_clipped(astronaut, kind, white, format):
    grey = np.asarray(astronaut.convert("L"))
    deep = Image.fromarray((grey / 255 * white).astype(kind))
    assert abs(decoded(encoded(deep, format)) - grey[..., None]).max() <= 1


def test_a_face_under_full_transparency_is_not_there(astronaut):
    hidden = astronaut.copy()
    hidden.putalpha(0)
    assert mien.analyze(encoded(hidden, "PNG")).faces == ()


@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
@pytest.mark.parametrize(("kind", "white"), [("<u2", 65535), (">u2", 65535), ("<f4", 1)])
def test_deep_grey_in_which_white_is_zero_is_no_negative(astronaut, kind, white, compression):
    grey = np.asarray(astronaut.convert("L"))
    deep = Image.fromarray(((255 - grey) / 255 * white).astype(kind))
    file = encoded(deep, "TIFF", tiffinfo={262: 0}, compression=compression)
    assert abs(decoded(file) - grey[..., None]).max() <= 1
