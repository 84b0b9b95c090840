"""Convolutions with wide kernels, by Winograd's minimal filtering (Lavin and Gray, 2016)."""

from functools import cache
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn

from mien.geometry import Array

# The most inputs along a tile's side. Longer tiles save more products, and lose more digits.
_MOST_POINTS = 9
_KERNELS = (5, 7)


class WinogradConv2d(nn.Conv2d):
    """A convolution that keeps its input's size, and trains over twice as fast on a CPU.

    A tile of 5 x 5 outputs of a 5 x 5 kernel takes 81 products in place of 625. PyTorch's own
    convolution serves on a GPU, in model files, and in bfloat16, which has too few digits.
    """

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__(inputs, outputs, kernel, padding=kernel // 2)

    def forward(self, input: Tensor) -> Tensor:
        kernel = self.kernel_size[0]
        in_cpu_float32 = input.is_cpu and not torch.is_autocast_enabled("cpu")
        if not (self.training and in_cpu_float32 and kernel in _KERNELS):
            return super().forward(input)
        (spread_y, weigh_y, gather_y), (spread_x, weigh_x, gather_x) = (
            _transforms(side, kernel) for side in input.shape[2:]
        )
        # Batch b, channels c in and o out, row h and column w, tiles i and j, points p and q.
        weigh = torch.kron(weigh_y, weigh_x).unflatten(0, (len(weigh_y), -1))
        weights = torch.einsum("pqk,ock->pqoc", weigh, self.weight.flatten(2))
        tiles = torch.einsum("pih,bchw->piwbc", spread_y, input)
        tiles = torch.einsum("qjw,piwbc->pqjibc", spread_x, tiles)
        tiles = torch.einsum("pqjibc,pqoc->pqjibo", tiles, weights)
        tiles = torch.einsum("wqj,pqjibo->piwbo", gather_x, tiles)
        output = torch.einsum("hpi,piwbo->bohw", gather_y, tiles)
        assert self.bias is not None
        return output.contiguous(memory_format=torch.channels_last) + self.bias[:, None, None]


@cache
def _transforms(side: int, kernel: int) -> tuple[Tensor, ...]:
    """Along one axis: from inputs to each tile's points, from taps to points, and to outputs."""
    tiles = ceil(side / (_MOST_POINTS - kernel + 1))
    stride = ceil(side / tiles)
    points, padding = stride + kernel - 1, kernel // 2
    spread = np.zeros((points, tiles, tiles * stride + 2 * padding))
    gather = np.zeros((tiles * stride, points, tiles))
    for tile, start in enumerate(range(0, tiles * stride, stride)):
        spread[:, tile, start : start + points] = np.linalg.inv(_vandermonde(points, points)).T
        gather[start : start + stride, :, tile] = _vandermonde(points, stride).T
    matrices = spread[..., padding : padding + side], _vandermonde(points, kernel), gather[:side]
    return tuple(torch.tensor(matrix, dtype=torch.float32) for matrix in matrices)


def _vandermonde(points: int, terms: int) -> Array:
    """In homogeneous form, at points spread over a half circle, which keeps rounding small."""
    angles, powers = np.pi * np.arange(points)[:, None] / points, np.arange(terms)
    return np.cos(angles) ** powers[::-1] * np.sin(angles) ** powers
