"""Networks of one or two VGG blocks on a small grey face."""

from math import inf

import torch
from torch import Tensor, nn

from mien.geometry import Array, Crop
from mien.methods.neural import NeuralMethod
from mien.training.augment import LUMA
from mien.training.loop import Schedule

_CHANNELS = (1, 32, 64)
_HIDDEN = 128
_DROPOUT = 0.5


class SmallVGG(NeuralMethod):
    """VGG blocks under three linear layers, trained from scratch by SGD at a constant rate.

    Args:
        architecture: 1 or 2, the number of blocks.
        dropout: drop half of each hidden linear layer in training.
        size: the side of the grey crop, in pixels.
        span: the crop's width in face widths. Above 1 it needs pictures that show so much.
        epochs: passes over the faces.
        min_steps: a small set is passed over more often, until there are so many steps.
        learning_rate: SGD's rate.
        momentum: SGD's momentum.
        batch_size: faces a step.
        mirror: also learn from mirror images. Wrong for labels that tell left from right.
        device: "cpu", "cuda", "cuda:1", or "auto" for CUDA where there is one.
        cropped: each picture is one face.
        seed: the same seed gives the same model on the same machine.
    """

    NAME = "small-vgg"

    def __init__(
        self,
        architecture: int = 2,
        dropout: bool = True,
        size: int = 32,
        span: float = 1.0,
        epochs: float = 5.0,
        min_steps: int = 600,
        learning_rate: float = 0.01,
        momentum: float = 0.0,
        batch_size: int = 32,
        mirror: bool = False,
        device: str = "auto",
        cropped: bool = False,
        seed: int = 0,
    ) -> None:
        self.architecture = architecture
        self.dropout = dropout
        self.size = size
        self.span = span
        self.epochs = epochs
        self.min_steps = min_steps
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.batch_size = batch_size
        self.mirror = mirror
        self.device = device
        self.cropped = cropped
        self.seed = seed

    def check_settings(self) -> None:
        super().check_settings()
        self._require_choice("architecture", (1, 2))
        self._require_within(size=(8, 128), span=(0.25, 4), min_steps=(0, inf), momentum=(0, 0.999))

    def crop(self) -> Crop:
        return Crop(self.size, self.size, self.span)

    def _network(self, faces: list[Array]) -> nn.Module:
        logits = sum(len(head.labels) for head in self.heads_)
        return VGG(self.architecture, self.dropout, self.size, logits)

    def _schedule(self, steps: int) -> Schedule:
        return Schedule(
            max(steps, self.min_steps),
            learning_rate=self.learning_rate,
            weight_decay=0.0,
            seed=self.seed,
            optimiser="sgd",
            decay="constant",
            momentum=self.momentum,
        )


class VGG(nn.Module):
    """From RGB bytes to logits. The thesis's last sigmoid lies outside, in the loss."""

    def __init__(self, blocks: int, dropout: bool, size: int, logits: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*map(_block, _CHANNELS[:blocks], _CHANNELS[1:], strict=False))
        share = _DROPOUT * dropout
        self.linear = nn.Sequential(
            nn.Linear(_CHANNELS[blocks] * (size // 2**blocks) ** 2, _HIDDEN),
            nn.ReLU(),
            nn.Dropout(share),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.ReLU(),
            nn.Dropout(share),
            nn.Linear(_HIDDEN, logits),
        )

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        grey = (pixels * torch.tensor(LUMA, device=pixels.device)).sum(dim=3)[:, None]
        centred = grey - grey.mean(dim=(2, 3), keepdim=True)
        # The added levels keep a nearly blank crop's noise from being blown up.
        spread = (centred.square().mean(dim=(2, 3), keepdim=True) + 5.0**2).sqrt()
        return (self.linear(self.blocks(centred / spread).permute(0, 2, 3, 1).flatten(1)),)


def _block(inputs: int, outputs: int) -> nn.Sequential:
    # Batch normalisation would cancel a convolution's bias.
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
        nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(2),
    )
