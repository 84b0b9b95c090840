"""Winograd's convolution against PyTorch's own."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from mien.training.winograd import WinogradConv2d


@pytest.mark.parametrize("kernel", [5, 7])
def test_values_and_gradients_are_a_convolutions(kernel):
    torch.manual_seed(kernel)
    layer = WinogradConv2d(6, 4, kernel)
    sides = [(1, 1), (64, 64), *np.random.default_rng(kernel).integers(1, 24, (20, 2)).tolist()]
    for height, width in sides:
        planes = torch.randn(3, 6, height, width, requires_grad=True)
        upstream, inputs = torch.randn(3, 4, height, width), (planes, layer.weight, layer.bias)
        ours, theirs = (
            (output, *torch.autograd.grad(output, inputs, upstream))
            for output in (layer(planes), functional.conv2d(*inputs, padding=kernel // 2))
        )
        for got, expected in zip(ours, theirs, strict=True):
            assert (got - expected).norm() <= 1e-4 * expected.norm(), (height, width)


@pytest.mark.parametrize(
    ("kernel", "training", "bfloat16", "own"),
    [
        (5, True, False, False),
        (5, False, False, True),
        (5, True, True, True),
        (9, True, False, True),
    ],
)
def test_only_float32_training_leaves_pytorchs_own_way(kernel, training, bfloat16, own):
    torch.manual_seed(0)
    layer, planes = WinogradConv2d(6, 4, kernel).train(training), torch.randn(3, 6, 10, 10)
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        expected = functional.conv2d(planes, layer.weight, layer.bias, padding=kernel // 2)
        assert torch.equal(layer(planes), expected) == own
