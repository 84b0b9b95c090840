"""The weak classifiers.

A comparison is a row of three numbers: two pixels and a kind. It holds for a face when the first
pixel less the second lies within the kind's `BOUNDS`.
"""

from functools import cache

import numpy as np
from numpy.random import Generator

from mien.geometry import Array

SIDE = 20
PIXELS = SIDE * SIDE
# Brighter than, and within 5, 10, 25 and 50 levels.
BOUNDS = np.array([(1, 255), (-5, 5), (-10, 10), (-25, 25), (-50, 50)], np.int16)
BRIGHTER = 0
# With their inverses.
CANDIDATES = PIXELS * (PIXELS - 1) * len(BOUNDS) * 2
# Red, green and blue in a grey level, as Pillow has them.
LUMA = np.array([19595, 38470, 7471], np.int32)
LUMA_SCALE = 2**16


def to_grey(rgb: Array) -> Array:
    return ((rgb @ LUMA + LUMA_SCALE // 2) // LUMA_SCALE).astype(np.uint8)


def by_pixel(faces: Array) -> Array:
    """(pixels, faces), so that a comparison reads two runs of contiguous bytes."""
    return np.ascontiguousarray(faces.reshape(-1, PIXELS).T)


def holds(comparisons: Array, pixels: Array) -> Array:
    """(comparisons, faces) truth values, for faces that are `by_pixel`."""
    first, second, kinds = comparisons.T
    low, high = BOUNDS[kinds].T[:, :, None]
    excess = np.subtract(pixels[first], pixels[second], dtype=np.int16)
    excess -= low
    # Without a sign, what lies below the range wraps round to far above it.
    return excess.view(np.uint16) <= (high - low).view(np.uint16)


def draw_comparisons(count: int, random: Generator) -> Array:
    first, step, kinds = (
        random.integers(end, size=count, dtype=np.int16)
        for end in (PIXELS, PIXELS - 1, len(BOUNDS))
    )
    return np.stack([first, (first + 1 + step) % PIXELS, kinds], axis=1)


@cache
def every_comparison() -> Array:
    """All that differ: only "brighter than" changes when its pixels change places."""
    first, second, kinds = every = np.indices((PIXELS, PIXELS, len(BOUNDS)), np.int16)
    distinct = np.where(kinds == BRIGHTER, first != second, first < second)
    return np.ascontiguousarray(every[:, distinct].T)
