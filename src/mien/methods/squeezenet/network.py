"""The enhanced SqueezeNet's layers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from mien.geometry import Array
from mien.models.card import OutputHead
from mien.training.layers import QuickDropout, Viewer, perceptrons
from mien.training.winograd import WinogradConv2d

_STEM = 96
# The squeeze and expand filters of each block.
_BLOCKS = ((16, 64), (32, 128), (48, 192), (64, 256))
_SHARED = 1024
_ATTRIBUTE_HEAD = (512, 256)
_CLASS_HEAD = (512, 512)
_CLASS_HEAD_DROPOUT = 0.5


class Fire(nn.Module):
    def __init__(self, inputs: int, squeeze: int, expand: int, dropout: float) -> None:
        super().__init__()
        self.squeeze = nn.Sequential(
            nn.Conv2d(inputs, squeeze, 1, bias=False), nn.BatchNorm2d(squeeze), nn.ReLU()
        )
        self.narrow = nn.Conv2d(squeeze, expand, 1)
        self.broad = nn.Conv2d(squeeze, expand, 3, padding=1)
        self.dropout = QuickDropout(dropout)

    def forward(self, features: Tensor) -> Tensor:
        squeezed = self.squeeze(features)
        return self.dropout(torch.cat([self.narrow(squeezed), self.broad(squeezed)], 1).relu())


class EnhancedSqueezeNet(nn.Module):
    """`width` scales every layer but the squeezes, which are cheap and narrow already."""

    order: Tensor

    def __init__(
        self, viewer: Viewer, heads: Sequence[OutputHead], kernel: int, width: float, dropout: float
    ) -> None:
        super().__init__()

        def scaled(*counts: int) -> list[int]:
            return [max(round(count * width), 4) for count in counts]

        channels, shared = scaled(_STEM, _SHARED)
        self.viewer = viewer
        self.stem = nn.Sequential(*_pooled(nn.Conv2d(viewer.channels, channels, 7, 2, 3)))
        self.blocks = nn.Sequential()
        for squeeze, full in _BLOCKS:
            (expand,) = scaled(full)
            fires = [Fire(count, squeeze, expand, dropout) for count in (channels, 2 * expand)]
            wide = WinogradConv2d(2 * expand, expand, kernel)
            self.blocks.append(nn.Sequential(*fires, *_pooled(wide)))
            channels = expand
        cells = np.prod([-(-side // 2 ** (2 + len(_BLOCKS))) for side in viewer.window.shape])
        self.shared = nn.Sequential(nn.Flatten(), nn.Linear(channels * cells, shared), nn.ReLU())
        for layer in self.modules():
            # Keras's start, as in the paper. PyTorch's random biases leave many ReLUs dead.
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)

        yes_no = [head.first for head in heads if head.kind == "yes_no"]
        choices = [head for head in heads if head.kind == "classes"]
        self.heads = nn.ModuleList(
            perceptrons(1, [shared, *scaled(*_CLASS_HEAD), len(head.labels)], _CLASS_HEAD_DROPOUT)
            for head in choices
        )
        if yes_no:
            self.heads.append(perceptrons(len(yes_no), [shared, *scaled(*_ATTRIBUTE_HEAD), 1]))
        columns = [head.first + index for head in choices for index in range(len(head.labels))]
        self.register_buffer("order", torch.tensor(columns + yes_no).argsort())

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        shared = self.shared(self.blocks(self.stem(4 * self.viewer(pixels) - 2)))
        logits = torch.cat([head(shared).transpose(0, 1).flatten(1) for head in self.heads], dim=1)
        return (logits.index_select(1, self.order),)


def _pooled(convolution: nn.Conv2d) -> list[nn.Module]:
    # The ReLU gives the same after pooling, at a quarter of the cost.
    return [convolution, nn.MaxPool2d(3, 2, 1), nn.ReLU()]


class Shifted(nn.Module):
    """A network with a constant added to each logit."""

    shift: Tensor

    def __init__(self, network: nn.Module, shift: Array) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("shift", torch.tensor(shift, dtype=torch.float32))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self.network(pixels)[0] + self.shift,)
