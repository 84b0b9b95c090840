"""The inside of the mouth, which a face with closed lips has no pixels for.

Stretched open, such lips would tint another face's teeth pink.
"""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from mien.geometry import Array
from mien.space.framing import POINTS

_INNER_LIPS = slice(60, 68)
_UPPER_LIP, _LOWER_LIP = [61, 62, 63], [67, 66, 65]
# How exactly the lips are placed, as a share of the picture's side.
_SLACK = 0.003


def inside(shape: Array, size: int) -> Array:
    """For each pixel, how far it lies between the lips, from 0 to 1."""
    mask = Image.new("L", (size, size))
    if len(shape) == POINTS:
        ImageDraw.Draw(mask).polygon(shape[_INNER_LIPS].ravel().tolist(), 255)
    return (
        np.asarray(mask.filter(ImageFilter.GaussianBlur(_SLACK * size)), np.float32).ravel() / 255
    )


def shortfall(own: Array, shape: Array, size: int) -> float:
    """0 where a face's mouth is open enough to fill that of `shape`, and 1 where it is far from."""
    if len(shape) != POINTS:
        return 0.0
    has, needs = (
        max(np.mean(points[_LOWER_LIP, 1] - points[_UPPER_LIP, 1]), 0) + _SLACK * size
        for points in (own, shape)
    )
    return float(np.interp(has / needs, (0.4, 0.75), (1, 0)))
