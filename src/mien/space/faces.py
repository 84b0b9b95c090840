"""Faces that share one frame, and the measures of how far two sets of them differ."""

from dataclasses import dataclass

import numpy as np

from mien.datasets import Dataset
from mien.errors import UsageError
from mien.geometry import Array


@dataclass(frozen=True)
class Faces:
    """`pictures` is (n, height, width, 3), or (n, height, width) in grey: bytes, or floats of 0
    to 1. `landmarks` is (n, points, 2), in the pictures' pixels. `dataset` has each face's
    source, labels and split.
    """

    pictures: Array
    landmarks: Array
    dataset: Dataset | None = None

    def __post_init__(self) -> None:
        if self.pictures.ndim not in (3, 4) or self.pictures.shape[3:] not in ((), (3,)):
            raise UsageError(f"pictures must be (n, height, width, 3), not {self.pictures.shape}")
        if self.landmarks.shape[::2] != (len(self), 2) or self.landmarks.ndim != 3:
            raise UsageError(
                f"mismatched landmarks: {len(self)} pictures need ({len(self)}, points, 2), "
                f"not {self.landmarks.shape}"
            )
        if not np.isfinite(self.landmarks).all():
            raise UsageError("some landmarks are not numbers")

    def __len__(self) -> int:
        return len(self.pictures)

    def __getitem__(self, rows: Array | slice | int) -> "Faces":
        """One row too gives `Faces`."""
        chosen = np.array([rows]) if isinstance(rows, int | np.integer) else rows
        dataset = self.dataset and self.dataset.take(chosen)
        return Faces(self.pictures[chosen], self.landmarks[chosen], dataset)


def as_floats(pictures: Array) -> Array:
    if np.issubdtype(pictures.dtype, np.integer):
        return np.multiply(pictures, 1 / 255, dtype=np.float32)
    return pictures.astype(np.float32, copy=False)


def as_bytes(pictures: Array) -> Array:
    if pictures.dtype == np.uint8:
        return pictures
    return (as_floats(pictures).clip(0, 1) * 255 + 0.5).astype(np.uint8)


def value_channel(pictures: Array) -> Array:
    """The V of HSV. Grey pictures stay as they are."""
    if pictures.ndim < 4:
        return pictures
    return np.maximum(np.maximum(pictures[..., 0], pictures[..., 1]), pictures[..., 2])


def pixel_error(rebuilt: Array, originals: Array) -> float:
    """The mean squared difference of values from 0 to 1; of the V channel if `rebuilt` is grey."""
    originals = value_channel(originals) if rebuilt.ndim == 3 else originals
    return float(np.mean((as_floats(rebuilt) - as_floats(originals)) ** 2))


def shape_error(rebuilt: Array, originals: Array) -> float:
    """The mean distance between a landmark and its reconstruction, in pixels."""
    return float(np.linalg.norm(rebuilt - originals, axis=-1).mean())
