"""Reading a picture between its pixels."""

import numpy as np

from mien.geometry import Array

# So many positions at a time keep the work within the processor's cache.
_CHUNK = 16_384


def pixel_centres(height: int, width: int) -> Array:
    """Each pixel's centre as x + iy, row by row."""
    return (np.arange(width) + 0.5 + 1j * (np.arange(height)[:, None] + 0.5)).ravel()


def sample(picture: Array, positions: Array) -> Array:
    """The (channels, n) values at complex positions. Beyond its edge, a picture repeats it."""
    height, width = picture.shape[:2]
    planes = np.ascontiguousarray(picture.reshape(height * width, -1).T, np.float32)
    values = np.zeros((len(planes), len(positions)), np.float32)
    for start in range(0, len(positions), _CHUNK):
        part = positions[start : start + _CHUNK]
        columns = _taps(part.real, width)
        for row, row_weight in _taps(part.imag, height):
            row *= width
            for column, column_weight in columns:
                # The indices are in range, and "wrap" is the quickest way not to check them.
                tap = planes.take(row + column, axis=1, mode="wrap")
                tap *= row_weight * column_weight
                values[:, start : start + _CHUNK] += tap
    return values


def sample_rgba(picture: Array, x: Array, y: Array) -> Array:
    """As `sample`, for four channels of bytes, to a sixteenth of a pixel and far faster."""
    height, width, _ = picture.shape
    pixels, values = picture.view(np.uint32).ravel(), np.empty((4, len(x)), np.float32)

    def read(indices: Array) -> Array:
        # With 16 bits a channel in one integer, one multiplication weighs all four.
        return pixels.take(indices, mode="wrap").view(np.uint8).astype(np.uint16).view(np.uint64)

    for start in range(0, len(x), _CHUNK):
        part = slice(start, start + _CHUNK)
        across, down = (
            (16 * coordinates[part] - 7.5).clip(0, 16 * (length - 1)).astype(np.int32)
            for coordinates, length in ((x, width), (y, height))
        )
        first = ((down >> 4) * width + (across >> 4)).astype(np.intp)
        right, below = (across & 15).astype(np.uint64), (down & 15).astype(np.uint64)
        left = 16 - right
        upper, lower = (read(row) * left + read(row + 1) * right for row in (first, first + width))
        values[:, part] = (upper * (16 - below) + lower * below).view(np.uint16).reshape(-1, 4).T
    values /= 256
    return values


def _taps(coordinates: Array, length: int) -> list[tuple[Array, Array]]:
    """Along one axis, the two pixels around each coordinate, with their weights."""
    inside = (coordinates - 0.5).clip(0, length - 1)
    before = inside.astype(np.intp)
    past = (inside - before).astype(np.float32)
    return [(before, 1 - past), (np.minimum(before + 1, length - 1), past)]
