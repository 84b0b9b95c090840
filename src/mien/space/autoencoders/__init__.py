"""Autoencoders, which stand wherever the linear models do. Only fitting needs PyTorch."""

from functools import lru_cache
from pathlib import Path

from mien.errors import UsageError, needs_extra
from mien.geometry import Array
from mien.models.runtime import open_session
from mien.space.coder import Part

SIDE_STEP = 16

_session = lru_cache(maxsize=4)(open_session)


class _Autoencoder(Part):
    encoder_: bytes
    decoder_: bytes

    def __init__(
        self,
        n_components: int = 50,
        dropout: float = 0.0,
        steps: int | None = None,
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.dropout = dropout
        self.steps = steps
        self.seed = seed
        self.device = device

    def check(self, count: int) -> None:
        super().check(count)
        if not 0 <= self.dropout < 1:
            raise UsageError(f"dropout must be at least 0 and under 1, not {self.dropout}")
        if self.steps is not None and self.steps < 1:
            raise UsageError(f"steps must be 1 or more, not {self.steps}")
        with needs_extra("train", "Fitting an autoencoder"):
            from mien.training.devices import usable_device
        usable_device(self.device)

    def _fit(self, X: Array, checkpoint: Path | None) -> Array:
        from mien.space.autoencoders.learning import learn

        self.mean_, self.encoder_, self.decoder_ = learn(self, self._prepared(X), checkpoint)
        return self._encode(X)

    def _to_codes(self, items: Array) -> Array:
        return _session(self.encoder_).run(None, {"input": items})[0]

    def _to_items(self, codes: Array) -> Array:
        return _session(self.decoder_).run(None, {"input": codes})[0]


class AppearanceAutoencoder(_Autoencoder):
    """A convolutional autoencoder of colour pictures, whose sides are multiples of 16.

    `dropout` is the share of features that training drops on either side of the code. By default
    `steps` grows with the number of faces.
    """

    subject = "appearance"

    def _fit(self, X: Array, checkpoint: Path | None) -> Array:
        if X.shape[3:] != (3,) or X.shape[1] % SIDE_STEP or X.shape[2] % SIDE_STEP:
            raise UsageError(
                f"the autoencoder takes colour pictures whose sides are multiples of {SIDE_STEP}, "
                f"not {X.shape[1:]}"
            )
        return super()._fit(X, checkpoint)


class ShapeAutoencoder(_Autoencoder):
    """A dense autoencoder of landmarks, with the settings of `AppearanceAutoencoder`."""

    subject = "shape"

    def __init__(
        self,
        n_components: int = 10,
        dropout: float = 0.0,
        steps: int | None = None,
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        super().__init__(n_components, dropout, steps, seed, device)
