"""Weighing the regions' scores, and the vote of a network, a forest and an SVM on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from scipy.optimize import minimize
from sklearn.ensemble import RandomForestRegressor
from sklearn.svm import LinearSVC
from torch import Tensor, nn

from mien.geometry import Array
from mien.methods.neural import steps_for
from mien.methods.rcodean.forest import Forests
from mien.methods.rcodean.regions import REGIONS
from mien.models.calibration import calibrate
from mien.models.card import OutputHead
from mien.models.probability import sigmoid
from mien.parallel import ordered_map
from mien.training.batches import Batch
from mien.training.layers import perceptrons
from mien.training.loop import Schedule, Task, fit
from mien.training.losses import partial_loss, yes_no_loss

VOTERS = ("network", "forest", "svm")
_WEIGHT_PENALTY = 30.0
_SVM_C = 0.015
_MOST_FACES_A_TREE = 2500
_HIDDEN = 256
_EPOCHS, _BATCH = 40, 128


@dataclass(frozen=True)
class VoteSettings:
    """`RCodean` explains them."""

    regions: str
    weighting: bool
    trees: int
    leaves: int
    seed: int


class Weighing(nn.Module):
    """From logits (batch, regions, labels) to the weighted scores, and each label's mean."""

    weights: Tensor

    def __init__(self, weights: Array) -> None:
        super().__init__()
        self.register_buffer("weights", torch.tensor(weights, dtype=torch.float32))

    def forward(self, logits: Tensor) -> Tensor:
        # A forest ignores the scale of a feature, so only the mean brings the weights to it.
        means = (logits * self.weights).sum(dim=1) / self.weights.sum(dim=0)
        return torch.cat([((logits / 2).tanh() * self.weights).flatten(1), means / 2], dim=1)


class Vote(nn.Module):
    """From the regions' logits to the median of the voters' logits, whose sign is the majority's.

    `voter` may name one of `VOTERS`, to hear it alone.
    """

    def __init__(
        self, logits: Array, targets: Array, heads: Sequence[OutputHead], settings: VoteSettings
    ) -> None:
        super().__init__()
        self.voter = "all"
        self._heads, self._regions = heads, REGIONS[settings.regions]
        logits = logits[:, self._regions]
        learnt = (
            region_weights(logits, targets) if settings.weighting else np.ones(logits.shape[1:])
        )
        self.weighing = Weighing(learnt)
        features, answers = self.weighing(torch.tensor(logits)).numpy(), _answers(heads, targets)
        self.network = _fit_network(features, targets, settings.seed)
        self.forest = Forests(_fit_forests(features, answers, settings))
        self.svm = _fit_svms(features, answers)

    def forward(self, logits: Tensor) -> Tensor:
        features = self.weighing(logits[:, self._regions])
        scores = self.network(features)[0], self.forest(features), self.svm(features)
        first, second, third = predicted = [self._margins(score) for score in scores]
        if self.voter in VOTERS:
            return predicted[VOTERS.index(self.voter)]
        return first.minimum(second).maximum(first.maximum(second).minimum(third))

    def _margins(self, scores: Tensor) -> Tensor:
        """Each class's lead over the best of its rivals, which is positive for one class only."""
        if all(head.kind == "yes_no" for head in self._heads):
            return scores
        parts = [scores[:, head.columns] for head in self._heads]
        for index, part in enumerate(parts):
            if self._heads[index].kind == "classes":
                best, next_best = part.topk(2, dim=1).values.split(1, dim=1)
                parts[index] = (part - torch.where(part < best, best, next_best)) / 4
        return torch.cat(parts, dim=1)


def region_weights(logits: Array, targets: Array) -> Array:
    """(regions, labels) from 0 to 1: a logistic regression's weights, kept from going negative."""
    known, true, shape = ~np.isnan(targets), np.nan_to_num(targets), logits.shape[1:]

    def objective(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(shape)
        fused, excess = np.einsum("nrk,rk->nk", logits, weights), weights - 1 / shape[0]
        loss = (np.logaddexp(0, fused) - true * fused).sum(where=known)
        slope = np.einsum("nrk,nk->rk", logits, (sigmoid(fused) - true) * known)
        penalty = _WEIGHT_PENALTY * excess
        return loss + (penalty * excess).sum() / 2, (slope + penalty).ravel()

    start = np.full(shape, 1 / shape[0]).ravel()
    options = {"maxiter": 60}
    found = minimize(
        objective, start, jac=True, bounds=[(1e-4, None)] * len(start), options=options
    )
    return found.x.reshape(shape) / found.x.reshape(shape).max(axis=0)


def _answers(heads: Sequence[OutputHead], targets: Array) -> Array:
    """1, 0 or NaN in each column. Of shared votes, the top one counts."""
    answers = targets.round()
    for head in heads:
        if head.kind == "classes":
            shares = targets[:, head.columns]
            answers[:, head.columns] = np.floor(shares / shares.max(axis=1, keepdims=True))
    return answers


def _fit_network(features: Array, targets: Array, seed: int) -> nn.Module:
    def draw(random: Generator) -> dict[str, Array]:
        rows = random.integers(len(features), size=_BATCH)
        return {"features": features[rows], "targets": targets[rows]}

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        return {"vote": partial_loss(yes_no_loss, network(batch["features"])[0], batch["targets"])}

    torch.manual_seed(seed)
    network = perceptrons(1, [features.shape[1], _HIDDEN, targets.shape[1]], dropout=0.3)
    steps = steps_for(len(features), _EPOCHS, _BATCH)
    schedule = Schedule(steps, learning_rate=2e-3, checks=1, seed=seed, optimiser="adamw")
    return fit(network, Task(draw, losses), schedule)


def _fit_forests(
    features: Array, answers: Array, settings: VoteSettings
) -> list[RandomForestRegressor]:
    """Regression on 0 and 1 splits as Gini's impurity does, and needs no two classes."""

    def grow(column: Array) -> RandomForestRegressor:
        rows = ~np.isnan(column) | np.isnan(column).all()
        forest = RandomForestRegressor(
            settings.trees,
            max_depth=12,
            max_leaf_nodes=settings.leaves,
            max_features="sqrt",
            max_samples=min(int(rows.sum()), _MOST_FACES_A_TREE),
            random_state=settings.seed,
        )
        return forest.fit(features[rows], np.nan_to_num(column[rows], nan=0.5))

    return list(ordered_map(grow, answers.T))


def _fit_svms(features: Array, answers: Array) -> nn.Linear:
    """One for each column, with its margin scaled into a logit."""
    labels = answers.shape[1]

    def separate(index: int) -> Array:
        rows = ~np.isnan(answers[:, index])
        true = answers[rows, index]
        if len(np.unique(true)) < 2:
            # With nothing to separate, it passes on the regions' weighted mean.
            return 2 * np.eye(1, features.shape[1] + 1, features.shape[1] - labels + index)[0]
        svm = LinearSVC(C=_SVM_C, dual=False, tol=1e-3).fit(features[rows], true)
        margins = svm.decision_function(features[rows])[:, None]
        (scale,) = calibrate(OutputHead("", "yes_no", ""), margins, true).scale
        return scale * np.r_[svm.coef_[0], svm.intercept_]

    planes = torch.tensor(np.stack([*ordered_map(separate, range(labels))]))
    layer = nn.Linear(features.shape[1], labels)
    layer.load_state_dict({"weight": planes[:, :-1], "bias": planes[:, -1]})
    return layer
