"""Principal components of pictures and of landmarks."""

from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

from mien.errors import UsageError
from mien.geometry import Array
from mien.space.coder import Part
from mien.space.faces import as_floats


def principal_components(items: Array, count: int) -> tuple[Array, Array]:
    """The mean item, and the `count` orthonormal items along which they vary most."""
    flat = items.reshape(len(items), -1)
    # Half of a masked face is background, which would only cost time and memory.
    varying = flat.max(axis=0) != flat.min(axis=0)
    if count > varying.sum():
        raise UsageError(
            f"{count:,} components are too many: these faces differ in {varying.sum():,} numbers"
        )
    rows = flat.compress(varying, axis=1)
    rows = rows if rows.dtype == float else as_floats(rows)
    # The many extra samples make the randomised solver's last components as good as its first.
    pca = PCA(count, copy=False, n_oversamples=50, iterated_power=4, random_state=0).fit(rows)
    mean, components = as_floats(flat[0]).copy(), np.zeros((count, len(varying)), np.float32)
    mean[varying], components[:, varying] = pca.mean_, pca.components_
    return mean.reshape(items.shape[1:]), components.reshape(count, *items.shape[1:])


class _Linear(Part):
    """`components_` are orthonormal, each shaped like an item, the most important first."""

    def _fit(self, X: Array, checkpoint: Path | None) -> Array:
        self.mean_, self.components_ = principal_components(self._prepared(X), self.n_components)
        return self._encode(X)

    def _to_codes(self, items: Array) -> Array:
        rows = (items - self.mean_).reshape(len(items), -1)
        return rows @ self.components_.reshape(self.n_components, -1).T

    def _to_items(self, codes: Array) -> Array:
        return self.mean_ + np.tensordot(codes, self.components_, 1)


class Eigenfaces(_Linear):
    """PCA of pictures: in `colour`, or else of their HSV value channel."""

    subject = "appearance"

    def __init__(self, n_components: int = 50, colour: bool = True) -> None:
        self.n_components = n_components
        self.colour = colour


class ShapeModes(_Linear):
    """PCA of landmarks, (n, points, 2)."""

    subject = "shape"

    def __init__(self, n_components: int = 10) -> None:
        self.n_components = n_components
