"""The R-Codean autoencoder on its own, as a scikit-learn transformer."""

from collections.abc import Callable
from typing import Any, Self, cast

import numpy as np
import torch
from numpy.random import Generator
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor, nn

from mien.errors import UsageError
from mien.geometry import Array
from mien.methods.neural import steps_for
from mien.methods.rcodean.codean import COSINES, L1_SCALES, SHORTCUTS, Codean, CodeanLoss
from mien.methods.settings import CheckedSettings
from mien.training.batches import Batch
from mien.training.loop import Schedule, Task, fit

_CHUNK = 1024
_LEAST_STEPS_A_CHECK = 200


class CodeanAutoencoder(CheckedSettings, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns codes for rows of intensities, such as flattened pictures, from 0 to 1.

    Args:
        width: of each hidden layer, the paper's l. 0 makes it the input's size.
        shortcuts: "both", "cross", "symmetric" or "none".
        alpha: the weight of the mean squared error.
        beta: the weight of the cosine distance.
        l1: the weight of the encoder's absolute weights, the paper's lambda.
        l1_scale: whether `l1` multiplies each layer's "mean" or its "sum".
        cosine: "plain", or with "squared" norms as the paper prints it.
        epochs: passes over the rows.
        learning_rate: Adam's, which is cut tenfold whenever the loss stagnates.
        batch_size: rows a step.
        device: "cpu", "cuda", "cuda:1", or "auto" for CUDA where there is one.
        seed: the same seed gives the same codes on the same processor.
    """

    def __init__(
        self,
        width: int = 512,
        shortcuts: str = "both",
        alpha: float = 1.0,
        beta: float = 1.0,
        l1: float = 0.01,
        l1_scale: str = "mean",
        cosine: str = "plain",
        epochs: float = 10.0,
        learning_rate: float = 1e-3,
        batch_size: int = 256,
        device: str = "auto",
        seed: int = 0,
    ) -> None:
        self.width = width
        self.shortcuts = shortcuts
        self.alpha = alpha
        self.beta = beta
        self.l1 = l1
        self.l1_scale = l1_scale
        self.cosine = cosine
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.device = device
        self.seed = seed

    def check_settings(self) -> None:
        self._require_choice("shortcuts", SHORTCUTS)
        self._require_choice("l1_scale", L1_SCALES)
        self._require_choice("cosine", COSINES)
        self._require_positive("epochs", "learning_rate", "batch_size")
        self._require_within(width=(0, 8192), alpha=(0, np.inf), beta=(0, np.inf), l1=(0, np.inf))
        if not (self.alpha or self.beta):
            raise UsageError("alpha and beta cannot both be 0, as nothing would be learnt")

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_settings()
        rows, loss = validate_data(self, X, dtype=np.float32), self.loss()

        def draw(random: Generator) -> dict[str, Array]:
            return {"rows": rows[None, random.integers(len(rows), size=self.batch_size)]}

        def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
            return loss(cast(Codean, network), batch["rows"])

        torch.manual_seed(self.seed)
        network = Codean(1, rows.shape[1], self.width, self.shortcuts)
        trained = fit(network, Task(draw, losses), self.schedule(len(rows)), None, self.device)
        self.network_ = cast(Codean, trained)
        return self

    def transform(self, X: Any) -> Array:
        return self._apply(lambda rows: self.network_.encoder(rows)[-1], X)

    def reconstruct(self, X: Any) -> Array:
        """There is no `inverse_transform`, since the shortcuts carry more than the code."""
        return self._apply(lambda rows: self.network_(rows), X)

    def loss(self) -> CodeanLoss:
        return CodeanLoss(self.alpha, self.beta, self.l1, self.l1_scale, self.cosine)

    def schedule(self, rows: int) -> Schedule:
        steps = steps_for(rows, self.epochs, self.batch_size)
        return Schedule(
            steps,
            learning_rate=self.learning_rate,
            weight_decay=0,
            checks=max(min(round(self.epochs), steps // _LEAST_STEPS_A_CHECK), 1),
            seed=self.seed,
            optimiser="adam",
            decay="plateau",
        )

    @torch.no_grad()
    def _apply(self, work: Callable[[Tensor], Tensor], X: Any) -> Array:
        check_is_fitted(self, "network_")
        rows = torch.tensor(validate_data(self, X, dtype=np.float32, reset=False))
        return torch.cat([work(chunk[None])[0] for chunk in rows.split(_CHUNK)]).numpy()
