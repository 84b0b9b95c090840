"""More faces out of few, since an autoencoder soon knows a few hundred by heart."""

import numpy as np
from numpy.random import Generator

from mien.geometry import Array
from mien.space.faces import as_bytes, as_floats

# Beyond so many items, mirror images add little but memory.
_ENOUGH = 4000
_MOST_BLENDED = 0.6
_BRIGHTNESS = 0.2
_TINT = 0.08


def with_mirror_images(pictures: Array) -> Array:
    """Only the difference from the mean is mirrored, so the outline stays where it is."""
    pictures = as_bytes(pictures)
    mean = pictures.mean(axis=0, dtype=np.float32) / 255
    reach = mean.shape[1] // 16
    # The mean face's own axis may lie beside the picture's.
    shift = min(
        range(-reach, reach + 1), key=lambda by: np.sum((np.roll(mean[:, ::-1], by, 1) - mean) ** 2)
    )
    mirrored = [
        as_bytes(mean + (mean > 0) * np.roll((as_floats(picture) - mean)[:, ::-1], shift, 1))
        for picture in pictures[: max(_ENOUGH - len(pictures), 0)]
    ]
    return np.concatenate([pictures, mirrored]) if mirrored else pictures


def drawn(items: Array, count: int, random: Generator) -> Array:
    return as_floats(items[random.integers(len(items), size=count)])


def varied_pictures(pictures: Array, mean: Array, count: int, random: Generator) -> Array:
    """Each leans towards or away from another face, and is lit anew."""
    own, other = (drawn(pictures, count, random) - mean for _ in range(2))
    share = random.uniform(-_MOST_BLENDED, _MOST_BLENDED, (count, 1, 1, 1)).astype(np.float32)
    blended = mean + np.sqrt(1 - share**2) * own + share * other
    light = random.normal(0, _BRIGHTNESS, (count, 1, 1)) + random.normal(0, _TINT, (count, 1, 3))
    # NumPy is far quicker on whole rows than on three channels at a time.
    gains = np.tile(np.exp(light).astype(np.float32), mean.shape[1])
    return (blended.reshape(count, len(mean), -1) * gains).clip(0, 1).reshape(blended.shape)
