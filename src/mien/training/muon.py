"""Muon (Jordan et al. 2024), which steps along the momentum with its singular values levelled.

PyTorch's own always multiplies in bfloat16. On a processor without that, its step takes many times
as long as the network's.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from mien.training.devices import precision

_MOMENTUM = 0.95
# Five rounds of this odd polynomial bring singular values of up to 1 close to 1.
_ROUNDS, _LINEAR, _CUBIC, _QUINTIC = 5, 3.4445, -4.775, 2.0315
# The size of AdamW's usual step, so that both can share a learning rate.
_STEP_RMS = 0.2


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in group["params"]:
            if matrix.grad is None:
                continue
            if not (state := self.state[matrix]):
                state["momentum"] = torch.zeros_like(matrix)
            momentum = state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
            direction = _levelled(matrix.grad.lerp(momentum, _MOMENTUM))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(direction, alpha=group["lr"] * _STEP_RMS * max(matrix.shape) ** 0.5)


def _levelled(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _levelled(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    with precision(matrix.device):
        for _ in range(_ROUNDS):
            square = matrix @ matrix.T
            higher = square.addmm(square, square, beta=_CUBIC, alpha=_QUINTIC)
            matrix = matrix.addmm(higher, matrix, beta=_LINEAR)
    return matrix
