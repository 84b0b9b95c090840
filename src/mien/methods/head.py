"""A regularised linear model on the features of a shipped network."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from scipy.optimize import minimize

from mien.analysis.describer import Description
from mien.datasets import Label
from mien.datasets.dataset import column
from mien.geometry import Array
from mien.media.picture import Picture
from mien.methods.method import Method
from mien.methods.splits import folds
from mien.methods.targets import OUTPUT, as_matrix, log_loss
from mien.models import card
from mien.models.model import LAST_FEATURES, shipped

_NETWORKS = ("portrait", "face")
_FEATURES = ("last", "all")
_PENALTIES = (1000.0, 100.0, 10.0, 1.0)
_TRIAL_FOLDS = 3
_MOST_TRIAL_FACES = 2000
_ANSWERS_FOR_ONE_TRIAL = 15_000
_MOST_ITERATIONS = 100


class Head(Method):
    """Logistic regression on what a shipped network sees. It needs no PyTorch.

    Args:
        network: "portrait", which sees the whole head, "face", or "auto" for the better of the two
            in cross-validation.
        features: "last" for the network's last layer, "all" to add a middle one, which suits
            labels unlike any that it knows, or "auto".
        penalty: the strength of the L2 penalty on standardised features. 0 cross-validates it.
        cropped: each picture is one face.
        seed: for the cross-validation's folds.
    """

    def __init__(
        self,
        network: str = "auto",
        features: str = "auto",
        penalty: float = 0.0,
        cropped: bool = False,
        seed: int = 0,
    ) -> None:
        self.network = network
        self.features = features
        self.penalty = penalty
        self.cropped = cropped
        self.seed = seed

    def check_settings(self) -> None:
        super().check_settings()
        self._require_choice("network", ("auto", *_NETWORKS))
        self._require_choice("features", ("auto", *_FEATURES))
        self._require_within(penalty=(0, np.inf))

    def _read(self, picture: Picture, description: Description) -> Array:
        return features_of(description)

    def _fit(
        self,
        faces: list[Array],
        labels: Mapping[str, Label],
        groups: Array,
        checkpoint: Path | None,
    ) -> None:
        self.network_, self.features_, self.penalty_ = self._choose(faces, labels, groups)
        features = _features(faces, self.network_, self.features_)
        (layer,) = _regress(self.heads_, features, as_matrix(labels), [self.penalty_])
        unused = _features(faces[:1], self.network_, "all").shape[1] - features.shape[1]
        self.layer_ = np.vstack([np.pad(layer[:-1], ((0, unused), (0, 0))), layer[-1]])

    def _choose(
        self, faces: list[Array], labels: Mapping[str, Label], groups: Array
    ) -> tuple[str, str, float]:
        networks = _NETWORKS if self.network == "auto" else (self.network,)
        kinds = _FEATURES if self.features == "auto" else (self.features,)
        penalties = (self.penalty,) if self.penalty else _PENALTIES
        rows = np.random.default_rng(self.seed).permutation(len(faces))[:_MOST_TRIAL_FACES]
        labels = {name: label.take(rows) for name, label in labels.items()}
        targets, fold_of = as_matrix(labels), folds(labels, groups[rows], _TRIAL_FOLDS, self.seed)
        trials = [fold_of == fold for fold in np.unique(fold_of)]
        if len(networks) * len(kinds) * len(penalties) == 1 or len(trials) == 1:
            return networks[0], kinds[0], penalties[0]
        if targets.size >= _ANSWERS_FOR_ONE_TRIAL:
            trials = trials[:1]
        losses = {}
        for network, kind in product(networks, kinds):
            features = _features([faces[row] for row in rows], network, kind)
            paths = [_held_out_losses(self.heads_, features, targets, t, penalties) for t in trials]
            lowest = np.inf
            for penalty, loss in zip(penalties, map(sum, zip(*paths, strict=True)), strict=True):
                # Past the best penalty, each weaker one is worse and slower to fit.
                if loss > lowest:
                    break
                lowest = losses[network, kind, penalty] = loss
        return min(losses, key=losses.__getitem__)

    def _logits(self, faces: list[Array]) -> Array:
        return _features(faces, self.network_, "all") @ self.layer_[:-1] + self.layer_[-1]

    def _export(self) -> tuple[onnx.ModelProto, card.Card]:
        base = shipped(self.network_)
        model = onnx.load_from_string(base.content)
        graph = model.graph
        graph.initializer.extend(
            [
                numpy_helper.from_array(self.layer_[:-1], "head.weight"),
                numpy_helper.from_array(self.layer_[-1], "head.bias"),
            ]
        )
        graph.node.append(
            helper.make_node("Gemm", ["features", "head.weight", "head.bias"], [OUTPUT])
        )
        shape = ("batch", self.layer_.shape[1])
        graph.output.append(helper.make_tensor_value_info(OUTPUT, onnx.TensorProto.FLOAT, shape))
        # The network's own heads are dropped.
        model = onnx.utils.Extractor(model).extract_model(["pixels"], [OUTPUT])
        layer = base64.b64encode(self.layer_.astype("<f4").tobytes()).decode()
        return model, replace(base.card, method="head", shortcut=card.Shortcut(base.digest, layer))


def features_of(description: Description) -> Array:
    return column(description.features[shipped(name)][0] for name in _NETWORKS)


def _features(faces: list[Array], network: str, kind: str) -> Array:
    index, end = _NETWORKS.index(network), LAST_FEATURES if kind == "last" else None
    return np.stack([face[index][:end] for face in faces])


def _held_out_losses(
    heads: Sequence[card.OutputHead],
    features: Array,
    targets: Array,
    held: Array,
    penalties: Sequence[float],
) -> Iterator[float]:
    for layer in _regress(heads, features[~held], targets[~held], penalties):
        yield log_loss(heads, features[held] @ layer[:-1] + layer[-1], targets[held])[0]


def _regress(
    heads: Sequence[card.OutputHead], features: Array, targets: Array, penalties: Sequence[float]
) -> Iterator[Array]:
    """A layer for each penalty, with the bias as its last row. It overwrites `features`.

    scikit-learn's regression takes neither unknown labels nor shared votes, and would pass over
    the features once for each label.
    """
    centre = features.mean(axis=0)
    features -= centre
    spread = np.sqrt(np.einsum("ij,ij->j", features, features) / len(features))
    # A feature that hardly ever fires must not be blown up.
    spread += 0.5 * spread.mean() + 1e-6
    features /= spread
    shape = (features.shape[1] + 1, targets.shape[1])

    def objective(flat: Array, penalty: float) -> tuple[float, Array]:
        layer = flat.reshape(shape).astype(np.float32)
        loss, slope = log_loss(heads, features @ layer[:-1] + layer[-1], targets)
        gradient = np.vstack([features.T @ slope + penalty * layer[:-1], slope.sum(axis=0)])
        loss += penalty / 2 * float(np.square(layer[:-1]).sum())
        return loss, gradient.ravel().astype(float)

    flat = np.zeros(shape).ravel()
    for penalty in penalties:
        options = {"maxiter": _MOST_ITERATIONS, "ftol": 1e-5, "maxcor": 6}
        flat = minimize(objective, flat, (penalty,), "L-BFGS-B", jac=True, options=options).x
        weights = flat.reshape(shape)[:-1] / spread[:, None]
        yield np.vstack([weights, flat[-shape[1] :] - centre @ weights]).astype(np.float32)
