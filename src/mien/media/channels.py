"""Reading arrays in OpenCV's order of colours."""

import numpy as np
from PIL import Image

from mien.media.sources import Source

CHANNEL_ORDERS = ("rgb", "bgr")


def in_rgb(source: Source, channels: str) -> Source:
    """Only an array has an order to put right: a file or a PIL image states its own."""
    if channels == "rgb" or not isinstance(source, np.ndarray) or source.ndim != 3:
        return source
    height, width, depth = source.shape
    if depth == 3 and source.dtype == np.uint8:
        # Pillow swaps bytes several times faster than NumPy does.
        return Image.frombytes(
            "RGB", (width, height), np.ascontiguousarray(source).data, "raw", "BGR"
        )
    return source[..., [2, 1, 0, 3][:depth]] if depth in (3, 4) else source
