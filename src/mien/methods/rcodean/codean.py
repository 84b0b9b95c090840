"""The residual autoencoder and its loss. Each module is a stack of independent ones."""

from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn

from mien.training.layers import StackedLinear

SHORTCUTS = {
    "both": (True, True),
    "cross": (True, False),
    "symmetric": (False, True),
    "none": (False, False),
}
COSINES = ("plain", "squared")
L1_SCALES = ("mean", "sum")
# Intensities of 0 to 1 are centred and spread by these inside the network.
_CENTRE, _SPREAD = 0.4, 0.25


def standardised(intensities: Tensor) -> Tensor:
    return (intensities - _CENTRE) / _SPREAD


class Encoder(nn.Module):
    """From (regions, batch, size) to the outputs of its three layers; the last is the code."""

    def __init__(self, regions: int, size: int, width: int, shortcuts: str) -> None:
        super().__init__()
        self.cross, _ = SHORTCUTS[shortcuts]
        self.layers = nn.ModuleList(StackedLinear(regions, n, width) for n in (size, width, width))

    def forward(self, intensities: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        first = self.layers[0](standardised(intensities)).relu()
        second = self.layers[1](first).relu()
        third = self.layers[2](second)
        return first, second, (third + first if self.cross else third).relu()


class Decoder(nn.Module):
    """A shortcut adds one layer's output to another's, before that one's ReLU."""

    def __init__(self, regions: int, size: int, width: int, shortcuts: str) -> None:
        super().__init__()
        self.cross, self.symmetric = SHORTCUTS[shortcuts]
        self.layers = nn.ModuleList(
            StackedLinear(regions, width, n, gain=0.3) for n in (width, width, size)
        )
        # The outermost shortcut joins layers of different sizes, unless the width is the input's.
        narrowed = self.symmetric and width != size
        self.projection = StackedLinear(regions, width, size, 0.3) if narrowed else nn.Identity()

    def forward(self, first: Tensor, second: Tensor, code: Tensor) -> Tensor:
        hidden = code
        for layer, (cross, symmetric) in zip(
            self.layers, [(second, code), (code, second)], strict=False
        ):
            hidden = layer(hidden)
            hidden = hidden + cross if self.cross else hidden
            hidden = (hidden + symmetric if self.symmetric else hidden).relu()
        output = self.layers[2](hidden)
        if self.symmetric:
            output = output + self.projection(first)
        return output.float() * _SPREAD + _CENTRE


class Codean(nn.Module):
    """`width` is the paper's l, and 0 makes it the input's size."""

    def __init__(self, regions: int, size: int, width: int, shortcuts: str) -> None:
        super().__init__()
        self.encoder = Encoder(regions, size, width or size, shortcuts)
        self.decoder = Decoder(regions, size, width or size, shortcuts)

    def forward(self, intensities: Tensor) -> Tensor:
        return self.decoder(*self.encoder(intensities))


@dataclass(frozen=True)
class CodeanLoss:
    """`CodeanAutoencoder` explains the settings."""

    alpha: float
    beta: float
    l1: float
    l1_scale: str
    cosine: str

    def __call__(self, network: Codean, intensities: Tensor) -> dict[str, Tensor]:
        """Each term is the sum over the stack of each autoencoder's own."""
        made, regions = network(intensities), len(intensities)
        penalty = torch.stack(
            [self._size(cast(StackedLinear, layer)) for layer in network.encoder.layers]
        )
        return {
            "euclidean": self.alpha * regions * (made - intensities).square().mean(),
            "cosine": self.beta * regions * cosine_distance(made, intensities, self.cosine).mean(),
            "l1": self.l1 * penalty.sum(),
        }

    def _size(self, layer: StackedLinear) -> Tensor:
        total = torch.linalg.vector_norm(layer.weight, 1) * layer.scale
        return total / layer.weight[0].numel() if self.l1_scale == "mean" else total


def cosine_distance(made: Tensor, true: Tensor, form: str = "plain") -> Tensor:
    """The paper's term plus 1. Its "squared" form is as printed, and does depend on brightness."""
    squares = made.square().sum(dim=-1) * true.square().sum(dim=-1) + 1e-12
    return 1 - (made * true).sum(dim=-1) / (squares.sqrt() if form == "plain" else squares)
