"""The one interface of every model in a face space."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from mien.errors import UsageError
from mien.geometry import Array
from mien.space.faces import Faces, as_floats, value_channel

_CHUNK = 64


class Coder[Items: (Array, Faces)](TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Turns items into short codes, one row each, and codes back into items.

    `centre_` and `covariance_` are those of the training items' codes.
    """

    def fit(self, X: Items, y: object = None, checkpoint: Path | None = None) -> Self:
        """A network's training goes on from `checkpoint`, and keeps it up to date."""
        self.fit_transform(X, checkpoint=checkpoint)
        return self

    def fit_transform(self, X: Items, y: object = None, checkpoint: Path | None = None) -> Array:
        self.check(len(X))
        codes = self._fit(X, checkpoint)
        self.centre_: Array = codes.mean(axis=0, dtype=float)
        self.covariance_: Array = np.atleast_2d(np.cov(codes.T))
        return codes

    def encode(self, X: Items) -> Array:
        check_is_fitted(self)
        return self._encode(X)

    def decode(self, codes: Array) -> Items:
        check_is_fitted(self)
        codes = np.asarray(codes, np.float32)
        if codes.shape[1:] != self.centre_.shape:
            raise UsageError(f"codes must be (n, {len(self.centre_)}), not {codes.shape}")
        return self._decode(codes)

    def reconstruct(self, X: Items) -> Items:
        return self.decode(self.encode(X))

    def sample(self, count: int = 1, seed: int | None = 0) -> Items:
        """New items, from the normal distribution that fits the training codes."""
        check_is_fitted(self)
        random = np.random.default_rng(seed)
        codes = random.multivariate_normal(self.centre_, self.covariance_, count, "ignore")
        return self.decode(codes)

    def traverse(self, variable: int, steps: int = 10, deviations: float = 2.0) -> Items:
        """One variable from `deviations` below its mean to as many above, the rest at theirs."""
        check_is_fitted(self)
        codes = np.tile(self.centre_, (steps, 1))
        reach = deviations * self.covariance_[variable, variable] ** 0.5
        codes[:, variable] += np.linspace(-reach, reach, steps)
        return self.decode(codes)

    def transform(self, X: Items) -> Array:
        return self.encode(X)

    def inverse_transform(self, X: Array) -> Items:
        return self.decode(X)

    @abstractmethod
    def check(self, count: int) -> None:
        """Refuse settings that cannot be fitted on so many faces."""

    @abstractmethod
    def _fit(self, X: Items, checkpoint: Path | None) -> Array:
        """Fit, and give the items' codes."""

    @abstractmethod
    def _encode(self, X: Items) -> Array: ...

    @abstractmethod
    def _decode(self, codes: Array) -> Items: ...


class Part(Coder[Array]):
    """A model of pictures, or of landmarks. `mean_` is the mean training item."""

    n_components: int
    mean_: Array
    # What it models, for messages: "shape" or "appearance".
    subject: str

    def check(self, count: int) -> None:
        if self.n_components < 1:
            raise UsageError(f"{self.subject} needs 1 component or more, not {self.n_components}")
        if self.n_components >= count:
            raise UsageError(
                f"{self.n_components:,} {self.subject} components need at least "
                f"{self.n_components + 1:,} faces, and there are only {count:,}; "
                "ask for fewer components, or add faces"
            )

    def _prepared(self, X: Array) -> Array:
        """The items as this model sees them."""
        X = np.asarray(X)
        if self.subject == "shape":
            return X.astype(float)
        return X if getattr(self, "colour", True) else value_channel(X)

    def _encode(self, X: Array) -> Array:
        codes = np.empty((len(X), self.n_components), np.float32)
        for start in range(0, len(X), _CHUNK):
            items = self._prepared(X[start : start + _CHUNK])
            if items.shape[1:] != self.mean_.shape:
                raise UsageError(
                    f"mismatched {'landmarks' if self.subject == 'shape' else 'pictures'}: "
                    f"each must be {self.mean_.shape}, not {items.shape[1:]}"
                )
            codes[start : start + _CHUNK] = self._to_codes(as_floats(items))
        return codes

    def _decode(self, codes: Array) -> Array:
        items = np.empty((len(codes), *self.mean_.shape), np.float32)
        for start in range(0, len(codes), _CHUNK):
            items[start : start + _CHUNK] = self._to_items(codes[start : start + _CHUNK])
        return items

    @abstractmethod
    def _to_codes(self, items: Array) -> Array: ...

    @abstractmethod
    def _to_items(self, codes: Array) -> Array: ...
