"""The one function that cuts faces out of pictures, for training and analysis alike."""

from math import ceil, floor

import numpy as np
from PIL import Image

from mien.geometry import Array, Crop, to_points
from mien.media.colour import in_srgb
from mien.media.picture import Picture

# Enlarging a crop this much costs less accuracy than decoding again costs time.
TOLERATED_ENLARGEMENT = 1.25


def cut(image: Image.Image, frame: Array, crop: Crop) -> Image.Image:
    """The level crop of one frame. What lies outside the picture is black."""
    origin, step = map(complex, crop.placement(frame))
    # Bilinear sampling skips pixels when it shrinks much, so average whole blocks first.
    factor = int(abs(step) + 0.4)
    if factor > 1:
        corners = [origin + step * corner for corner in _corners(crop)]
        left, right = _extent([corner.real for corner in corners], factor, image.width)
        top, bottom = _extent([corner.imag for corner in corners], factor, image.height)
        if left >= right or top >= bottom:
            return Image.new(image.mode, (crop.width, crop.height))
        image = image.reduce(factor, (left, top, right, bottom))
        origin, step = (origin - complex(left, top)) / factor, step / factor
    matrix = (step.real, -step.imag, origin.real, step.imag, step.real, origin.imag)
    size = crop.width, crop.height
    return in_srgb(image.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR))


def cut_all(image: Image.Image, frames: Array, crop: Crop) -> Array:
    """The crops of several frames as (n, height, width, 3) bytes."""
    pixels = b"".join([cut(image, frame, crop).tobytes() for frame in frames])
    return np.frombuffer(pixels, np.uint8).reshape(-1, crop.height, crop.width, 3)


def fine_enough(
    picture: Picture, frames: Array, crop: Crop, enlargement: float = TOLERATED_ENLARGEMENT
) -> tuple[Image.Image, Array]:
    """The cheapest view for `cut` that holds the crops' detail, and the frames within it."""
    origins, steps = crop.placement(frames)
    corners = to_points(origins[:, None] + steps[:, None] * _corners(crop)).reshape(-1, 2)
    margin = 2 * abs(steps).max() + 2
    box = np.concatenate([corners.min(axis=0) - margin, corners.max(axis=0) + margin]).tolist()
    image, factor, corner = picture.stored_part(box, abs(steps).min() * enlargement)
    return image, (frames - (corner, 0)) / factor


def _corners(crop: Crop) -> list[complex]:
    return [complex(x, y) for x in (0, crop.width) for y in (0, crop.height)]


def _extent(coordinates: list[float], margin: int, limit: int) -> tuple[int, int]:
    return max(floor(min(coordinates)) - margin, 0), min(ceil(max(coordinates)) + margin, limit)
