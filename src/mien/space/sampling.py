"""Reading a picture between its pixels."""

import numpy as np

from mien.geometry import Array

# So many positions at a time keep the work within the processor's cache.
_CHUNK = 16_384


def pixel_centres(height: int, width: int) -> Array:
    """Each pixel's centre as x + iy, row by row."""
    return (np.arange(width) + 0.5 + 1j * (np.arange(height)[:, None] + 0.5)).ravel()


def sample(picture: Array, positions: Array, cubic: bool = False) -> Array:
    """The (channels, n) values at complex positions. Beyond its edge, a picture repeats it."""
    height, width = picture.shape[:2]
    planes = np.ascontiguousarray(picture.reshape(height * width, -1).T, np.float32)
    values = np.zeros((len(planes), len(positions)), np.float32)
    for start in range(0, len(positions), _CHUNK):
        part = positions[start : start + _CHUNK]
        columns = _taps(part.real, width, cubic)
        for row, row_weight in _taps(part.imag, height, cubic):
            row *= width
            for column, column_weight in columns:
                # The indices are in range, and "wrap" is the quickest way not to check them.
                tap = planes.take(row + column, axis=1, mode="wrap")
                tap *= row_weight * column_weight
                values[:, start : start + _CHUNK] += tap
    return values


def _taps(coordinates: Array, length: int, cubic: bool) -> list[tuple[Array, Array]]:
    """Along one axis, the pixels around each coordinate, with their weights."""
    inside = (coordinates - 0.5).clip(0, length - 1)
    before = inside.astype(np.intp)
    past = (inside - before).astype(np.float32)
    after, short = np.minimum(before + 1, length - 1), 1 - past
    if not cubic:
        return [(before, short), (after, past)]
    # Catmull-Rom, which passes through the pixels and keeps more detail between them.
    bend = past * short / 2
    return [
        (np.maximum(before - 1, 0), -bend * short),
        (before, short + bend * (2 - 3 * past)),
        (after, past + bend * (2 - 3 * short)),
        (np.minimum(before + 2, length - 1), -bend * past),
    ]
