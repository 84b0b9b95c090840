"""Finding the comparison with the least weighted error."""

from concurrent.futures import Executor

import numba
import numpy as np

from mien.geometry import Array
from mien.methods.pixel_boost.comparisons import BOUNDS, BRIGHTER

# Weights become integers, whose sums are the same in any order and on any number of threads.
_TOTAL_WEIGHT = 2**30
# So many faces' weights stay in the first-level cache, and most of their pixels in the second.
_BLOCK = 4096
# Candidates times faces. Less work than this is done before another thread has woken.
_LEAST_PART = 4_000_000


def best_comparison(
    candidates: Array, pixels: Array, weights: Array, pool: Executor, threads: int
) -> Array:
    """The candidate that errs least, itself or inverted.

    `weights` add up to 1 in size, and are negative for the faces whose answer is no.
    """
    whole = np.rint(weights * _TOTAL_WEIGHT).astype(np.int32)
    count = min(threads, max(len(candidates) * len(weights) // _LEAST_PART, 1))
    own, *others = np.array_split(candidates, count)
    pending = [pool.submit(_weigh, part, pixels, whole) for part in others]
    held = np.concatenate([_weigh(own, pixels, whole), *(part.result() for part in pending)])
    # The weight of the right answers less that of the wrong ones is 2 * held - total.
    return candidates[np.abs(held - whole.sum() / 2).argmax()]


# Numba's cache on disk is a pickle, so each process compiles this anew.
@numba.njit(nogil=True)
def _weigh(candidates: Array, pixels: Array, weights: Array) -> Array:
    """For each candidate, the sum of the weights of the faces for which it holds."""
    sums = np.zeros(len(candidates), np.int32)
    for start in range(0, len(weights), _BLOCK):
        block = weights[start : start + _BLOCK]
        for row in range(len(candidates)):
            first = pixels[candidates[row, 0], start : start + _BLOCK]
            second = pixels[candidates[row, 1], start : start + _BLOCK]
            # Numba widens every result to 64 bits; narrowing it again fills the vectors better.
            total = np.int32(0)
            if candidates[row, 2] == BRIGHTER:
                for face in range(len(block)):
                    total = np.int32(total + block[face] * (first[face] > second[face]))
            else:
                tolerance = np.uint8(BOUNDS[candidates[row, 2], 1])
                for face in range(len(block)):
                    gap = np.uint8(max(first[face], second[face]) - min(first[face], second[face]))
                    total = np.int32(total + block[face] * (gap <= tolerance))
            sums[row] += total
    return sums
