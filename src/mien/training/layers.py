"""Layers that several of the published methods need."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from mien.geometry import Array
from mien.training.augment import LUMA

_MOST_FACES_TO_INSPECT = 500
_LEAST_SHOWN = 0.4
_LEAST_COLOUR = 1.0
_MOST_INPUTS_AT_FULL_RATE = 1024


class Viewer(nn.Module):
    """From RGB bytes to planes of 0 to 1 that show only what the training crops did.

    A network that learnt on grey or tightly cut pictures would fail on the colour and the
    surroundings of an ordinary photo, so it is shown neither.
    """

    window: Tensor
    luma: Tensor

    def __init__(self, crops: Sequence[Array], grey: bool = False) -> None:
        super().__init__()
        seen = np.stack(crops[:: len(crops) // _MOST_FACES_TO_INSPECT + 1])
        self.grey = grey or np.ptp(seen, axis=3).mean() < _LEAST_COLOUR
        self.channels = 1 if self.grey else 3
        shown = seen.any(axis=3).mean(axis=0) >= _LEAST_SHOWN
        self.register_buffer("window", torch.tensor(shown, dtype=torch.float32))
        self.register_buffer("luma", torch.tensor(LUMA))

    def forward(self, pixels: Tensor) -> Tensor:
        planes = pixels.float() / 255
        if self.grey:
            planes = (planes * self.luma).sum(dim=3, keepdim=True)
        return planes.permute(0, 3, 1, 2) * self.window


class QuickDropout(nn.Dropout):
    """Dropout with its rate rounded to 256ths, so that one random number serves eight values.

    On a CPU it takes a seventh off the forward and backward pass of R-Codean's classifiers.
    """

    def forward(self, input: Tensor) -> Tensor:
        dropped = round(256 * self.p)
        if not (self.training and dropped) or input.is_cuda:
            return super().forward(input)
        words = torch.empty(input.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.uint8).as_strided(input.shape, torch.empty_like(input).stride())
        return input * (draws >= dropped).to(input.dtype).mul_(256 / (256 - dropped))


class StackedLinear(nn.Module):
    """`count` independent linear layers as one batched product, on (count, batch, inputs)."""

    def __init__(self, count: int, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        # Adam moves every weight alike, so thousands of correlated inputs would kill many ReLUs.
        # Shrinking the inputs, and enlarging the weights to match, lowers such a layer's rate.
        self.scale = min(_MOST_INPUTS_AT_FULL_RATE / inputs, 1.0)
        spread = gain / inputs**0.5 / self.scale
        self.weight = nn.Parameter(spread * torch.randn(count, inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(count, 1, outputs))

    def forward(self, features: Tensor) -> Tensor:
        features = features * self.scale if self.scale < 1 else features
        product = features.expand(len(self.weight), -1, -1) @ self.weight
        return product + self.bias.to(product.dtype)


def perceptrons(count: int, widths: Sequence[int], dropout: float = 0.0) -> nn.Sequential:
    """`count` independent networks. `widths` runs from their input to their output."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths[:-1]):
        layers += [StackedLinear(count, inputs, outputs), nn.ReLU(), QuickDropout(dropout)]
    return nn.Sequential(*layers, StackedLinear(count, widths[-2], widths[-1], gain=0.3))
