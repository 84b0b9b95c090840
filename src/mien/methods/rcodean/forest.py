"""Random forests as tensors, so that they run and export with the rest of a network."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.ensemble import RandomForestRegressor
from torch import Tensor, nn

# No forest of a few dozen trees can be surer than this.
_LEAST_SHARE = 0.004


class Forests(nn.Module):
    """Each forest's share for "yes", as a logit. All have the same number of trees."""

    roots: Tensor
    features: Tensor
    thresholds: Tensor
    following: Tensor
    shares: Tensor

    def __init__(self, forests: Sequence[RandomForestRegressor]) -> None:
        super().__init__()
        trees = [tree.tree_ for forest in forests for tree in forest.estimators_]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        following = []
        for root, tree in zip(roots, trees, strict=True):
            children = np.c_[tree.children_left, tree.children_right]
            # A leaf leads to itself, so that every walk can take the same number of steps.
            following.append(root + np.where(children < 0, np.c_[: tree.node_count], children))
        tables = {
            "roots": roots,
            "features": np.concatenate([tree.feature for tree in trees]).clip(min=0),
            "thresholds": np.concatenate([tree.threshold for tree in trees], dtype=np.float32),
            "following": np.concatenate(following).ravel(),
            "shares": np.concatenate([tree.value.ravel() for tree in trees], dtype=np.float32),
        }
        for name, values in tables.items():
            self.register_buffer(name, torch.tensor(values))
        self._count = len(forests)
        self._depth = max(tree.max_depth for tree in trees)

    def forward(self, inputs: Tensor) -> Tensor:
        nodes = self.roots.expand(inputs.shape[0], -1)
        for _ in range(self._depth):
            above = inputs.gather(1, self.features[nodes]) > self.thresholds[nodes]
            nodes = self.following[2 * nodes + above.long()]
        shares = self.shares[nodes].unflatten(1, (self._count, -1)).mean(dim=2)
        return (shares + _LEAST_SHARE).log() - (1 - shares + _LEAST_SHARE).log()
