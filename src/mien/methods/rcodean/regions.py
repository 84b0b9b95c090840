"""The ten regions of a face, and the network that scores every label from each."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mien.methods.rcodean.codean import Encoder, standardised
from mien.training.layers import Viewer, perceptrons

SIDE = 64
PATCH = 32
# How far a training view shifts: dense layers gain only from as much as the landmarks err.
MARGIN = 2
# The top left corner of each patch, row by row.
CORNERS = [(left, top) for top in (0, 16, 32) for left in (0, 16, 32)]
# Regions of one size run as one stack: how many, and how many pixels each has.
STACKS = ((len(CORNERS), PATCH**2), (1, SIDE**2))
# The regions that each choice of `regions` keeps. The whole face is the last.
REGIONS = {"all": slice(None), "patches": slice(-1), "face": slice(-1, None)}


def tessellate(planes: Tensor) -> list[Tensor]:
    """From grey (batch, 1, 64, 64) to each of the `STACKS` as (regions, batch, pixels)."""
    patches = [planes[:, 0, top : top + PATCH, left : left + PATCH] for left, top in CORNERS]
    return [torch.stack(patches).flatten(2), planes.flatten(1)[None]]


class RegionScorer(nn.Module):
    """Logits as (batch, regions, labels). Without `encoders`, it reads the raw pixels."""

    def __init__(
        self,
        viewer: Viewer,
        encoders: Sequence[Encoder],
        width: int,
        labels: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.viewer = viewer
        self.encoders = nn.ModuleList(encoders).requires_grad_(False)
        self.norms, self.classifiers = nn.ModuleList(), nn.ModuleList()
        for count, size in STACKS:
            full = width or size
            inputs = full if encoders else size
            self.norms.append(nn.BatchNorm1d(count * inputs, eps=1e-3, affine=False))
            widths = [inputs, max(full // 2, 1), max(full // 4, 1), labels]
            self.classifiers.append(perceptrons(count, widths, dropout))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        scores = []
        for index, stack in enumerate(tessellate(self.viewer(pixels))):
            codes = self.encoders[index](stack)[-1] if self.encoders else standardised(stack)
            codes = self.norms[index](codes.transpose(0, 1).flatten(1))
            codes = codes.unflatten(1, (STACKS[index][0], -1)).transpose(0, 1)
            scores.append(self.classifiers[index](codes))
        return (torch.cat(scores).transpose(0, 1),)
