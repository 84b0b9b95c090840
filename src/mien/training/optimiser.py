"""The optimisers that the training loop offers, behind one interface."""

from collections.abc import Mapping
from typing import Literal

import torch
from torch import Tensor, nn

from mien.training.muon import Muon

# "muon" is Muon for the layers that mix channels, and AdamW for the rest. "adam" and "sgd" are as
# papers mean them: no clipping, and the decay is an L2 penalty on convolution kernels.
Kind = Literal["muon", "adamw", "adam", "sgd"]


class Optimiser:
    def __init__(
        self, network: nn.Module, kind: Kind, weight_decay: float, momentum: float = 0.0
    ) -> None:
        self._network = network
        self._clips = kind in ("muon", "adamw")
        self._mixing = _mixing_kernels(network) if kind == "muon" else []
        mixing = set(self._mixing)
        rest = [w for w in network.parameters() if w.requires_grad and w not in mixing]
        decayed = 2 if self._clips else 4
        groups = [
            {"params": [w for w in rest if w.ndim >= decayed], "weight_decay": weight_decay},
            {"params": [w for w in rest if w.ndim < decayed], "weight_decay": 0.0},
        ]
        self._parts: dict[str, torch.optim.Optimizer] = {}
        if kind == "sgd":
            self._parts["sgd"] = torch.optim.SGD(groups, momentum=momentum)
        elif kind == "adam":
            self._parts["adam"] = torch.optim.Adam(groups, fused=True)
        else:
            self._parts["adam"] = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        # Muon takes matrices only, so it gets views that share the kernels' memory.
        self._matrices = [_as_matrix(weight.detach()) for weight in self._mixing]
        if self._matrices:
            self._parts["muon"] = Muon(self._matrices, weight_decay)

    def step(self, learning_rate: float) -> None:
        if self._clips:
            nn.utils.clip_grad_norm_(self._network.parameters(), 5.0, foreach=True)
        for matrix, weight in zip(self._matrices, self._mixing, strict=True):
            matrix.grad = None if weight.grad is None else _as_matrix(weight.grad)
        for part in self._parts.values():
            for group in part.param_groups:
                group["lr"] = learning_rate
            part.step()
        self._network.zero_grad()

    def state_dict(self) -> dict[str, Tensor]:
        return {
            f"{name}.{index}.{key}": tensor
            for name, part in self._parts.items()
            for index, state in part.state_dict()["state"].items()
            for key, tensor in state.items()
        }

    def load_state_dict(self, tensors: Mapping[str, Tensor]) -> None:
        states = {name: part.state_dict() for name, part in self._parts.items()}
        for path, tensor in tensors.items():
            name, index, key = path.split(".")
            if tensor.ndim == 4:
                # The fused step assumes that the moments are laid out like their weights.
                tensor = tensor.contiguous(memory_format=torch.channels_last)
            states[name]["state"].setdefault(int(index), {})[key] = tensor
        for name, part in self._parts.items():
            part.load_state_dict(states[name])


def _mixing_kernels(network: nn.Module) -> list[Tensor]:
    return [
        layer.weight
        for layer in network.modules()
        if isinstance(layer, nn.Conv2d) and layer.bias is None and layer.weight.shape[1] > 3
    ]


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
