"""The two networks.

Each half is a linear shortcut, fixed at the principal components, plus layers that start at zero.
So training starts where PCA ends, which a few hundred faces do not teach the layers alone.
"""

import torch
from torch import Tensor, nn

from mien.geometry import Array
from mien.space.autoencoders import SIDE_STEP

_WIDTH = 32
_PATCH = 4
_HIDDEN = 128
# The layers' outputs are corrections, and so are small beside what they correct.
_CODE_CORRECTION = 0.1


class Autoencoder(nn.Module):
    """`deviations` are those of the principal components, and `spread` that of an item's values."""

    mean: Tensor
    components: Tensor
    deviations: Tensor
    encoder: nn.Module

    def __init__(self, mean: Array, components: Array, deviations: Array, spread: float) -> None:
        super().__init__()
        self.spread = spread
        self.register_buffer("mean", torch.tensor(mean))
        self.register_buffer("components", torch.tensor(components).flatten(1))
        self.register_buffer("deviations", torch.tensor(deviations))

    def forward(self, items: Tensor) -> Tensor:
        return self.decode(self.encode(items))

    def encode(self, items: Tensor) -> Tensor:
        offsets = items - self.mean
        correction = self.encoder(self.arranged(offsets / self.spread))
        with torch.autocast(items.device.type, enabled=False):
            codes = offsets.flatten(1) @ self.components.T
        return codes + _CODE_CORRECTION * self.deviations * correction

    def decode(self, codes: Tensor) -> Tensor:
        with torch.autocast(codes.device.type, enabled=False):
            linear = self.mean + (codes @ self.components).unflatten(1, self.mean.shape)
        return linear + self.correction(codes / self.deviations, linear)

    def arranged(self, items: Tensor) -> Tensor:
        """As the encoder's layers take them."""
        raise NotImplementedError

    def correction(self, codes: Tensor, linear: Tensor) -> Tensor:
        raise NotImplementedError


class Convolutional(Autoencoder):
    def add_layers(self, dropout: float) -> None:
        height, width, _ = self.mean.shape
        grid = (2 * _WIDTH, height // SIDE_STEP, width // SIDE_STEP)
        features, count = grid[0] * grid[1] * grid[2], len(self.components)
        self.encoder = nn.Sequential(
            *(nn.Conv2d(3, _WIDTH, _PATCH, _PATCH), nn.SiLU()),
            *(_convolution(_WIDTH, 2 * _WIDTH, 2), nn.SiLU()),
            *(_convolution(2 * _WIDTH, 2 * _WIDTH, 2), nn.SiLU()),
            *(nn.Flatten(), nn.Dropout(dropout), _zeroed(nn.Linear(features, count))),
        )
        self.from_code = nn.Sequential(
            *(nn.Linear(count, features), nn.SiLU(), nn.Dropout(dropout), nn.Unflatten(1, grid)),
            *(_convolution(2 * _WIDTH, 4 * _WIDTH), nn.PixelShuffle(2), nn.SiLU()),
            *(_convolution(_WIDTH, 4 * _WIDTH), nn.PixelShuffle(2)),
        )
        self.from_linear = nn.Conv2d(3, _WIDTH, 2 * _PATCH, _PATCH, _PATCH // 2)
        # The faces are aligned, so the layers gain from knowing where in one they are.
        self.places = nn.Parameter(torch.zeros(_WIDTH, height // _PATCH, width // _PATCH))
        self.to_pixels = nn.Sequential(
            *(nn.SiLU(), _convolution(_WIDTH, 2 * _WIDTH), nn.SiLU()),
            *(_zeroed(nn.Conv2d(2 * _WIDTH, 3 * _PATCH**2, 1)), nn.PixelShuffle(_PATCH)),
        )

    def arranged(self, items: Tensor) -> Tensor:
        return items.permute(0, 3, 1, 2)

    def correction(self, codes: Tensor, linear: Tensor) -> Tensor:
        seen = self.from_linear(self.arranged(4 * (linear - 0.4)))
        features = self.from_code(codes) + self.places + seen
        return self.spread * self.to_pixels(features).permute(0, 2, 3, 1)


class Dense(Autoencoder):
    def add_layers(self, dropout: float) -> None:
        def layers(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(
                *(nn.Linear(inputs, _HIDDEN), nn.SiLU(), nn.Linear(_HIDDEN, _HIDDEN), nn.SiLU()),
                *(nn.Dropout(dropout), _zeroed(nn.Linear(_HIDDEN, outputs))),
            )

        count, values = self.components.shape
        self.encoder, self.decoder = layers(values, count), layers(count, values)

    def arranged(self, items: Tensor) -> Tensor:
        return items.flatten(1)

    def correction(self, codes: Tensor, linear: Tensor) -> Tensor:
        return 0.1 * self.spread * self.decoder(codes).unflatten(1, self.mean.shape)


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)


def _zeroed(layer: nn.Module) -> nn.Module:
    for weights in layer.parameters():
        nn.init.zeros_(weights)
    return layer
