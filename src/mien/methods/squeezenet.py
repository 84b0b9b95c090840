"""The enhanced SqueezeNet: normalised fire modules, and a large kernel after every two."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from mien.datasets import Label
from mien.geometry import Array, Crop
from mien.methods.crop_method import FRAMINGS, square_crop
from mien.methods.neural import NeuralMethod
from mien.models.card import Head
from mien.training.layers import QuickDropout, Viewer, perceptrons
from mien.training.loop import Schedule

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
    """`width` scales every layer."""

    order: Tensor

    def __init__(
        self, viewer: Viewer, heads: Sequence[Head], kernel: int, width: float, dropout: float
    ) -> None:
        super().__init__()

        def scaled(*counts: int) -> list[int]:
            return [max(round(count * width), 4) for count in counts]

        channels, shared = scaled(_STEM, _SHARED)
        self.viewer = viewer
        self.stem = nn.Sequential(*_pooled(nn.Conv2d(viewer.channels, channels, 7, 2, 3)))
        self.blocks = nn.Sequential()
        for squeeze, expand in (scaled(*block) for block in _BLOCKS):
            fires = [Fire(count, squeeze, expand, dropout) for count in (channels, 2 * expand)]
            wide = nn.Conv2d(2 * expand, expand, kernel, padding=kernel // 2)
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


class SqueezeNet(NeuralMethod):
    """Trains the enhanced SqueezeNet from nothing. It wants thousands of faces.

    Args:
        kernel: the side of the convolution that ends each block.
        size: the side of the input, in pixels.
        framing: "head", with hair and collar, or "face".
        width: scales every layer; 1 is the paper's.
        dropout: after each fire module.
        l2: the weight of the kernels' summed squares in the loss.
        class_cap: with one label of classes, the most faces to take of each. 0 takes all.
        undo_cap: give probabilities for classes as common as they were before the cap.
        epochs: passes over the faces.
        learning_rate: Adam's, which stays constant.
        batch_size: faces a step.
        mirror: also learn from mirror images. Wrong for labels that tell left from right.
        device: "cpu", "cuda", "cuda:1", or "auto" for CUDA where there is one.
        cropped: each picture is one face.
        seed: the same seed gives the same model on the same processor.
    """

    NAME = "squeezenet"

    def __init__(
        self,
        kernel: int = 5,
        size: int = 80,
        framing: str = "head",
        width: float = 1.0,
        dropout: float = 0.1,
        l2: float = 1e-4,
        class_cap: int = 5000,
        undo_cap: bool = True,
        epochs: float = 14.0,
        learning_rate: float = 1e-3,
        batch_size: int = 64,
        mirror: bool = False,
        device: str = "auto",
        cropped: bool = False,
        seed: int = 0,
    ) -> None:
        self.kernel = kernel
        self.size = size
        self.framing = framing
        self.width = width
        self.dropout = dropout
        self.l2 = l2
        self.class_cap = class_cap
        self.undo_cap = undo_cap
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.mirror = mirror
        self.device = device
        self.cropped = cropped
        self.seed = seed

    def check_settings(self) -> None:
        super().check_settings()
        self._require_choice("kernel", range(1, 12, 2))
        self._require_choice("framing", FRAMINGS)
        self._require_positive("width")
        self._require_within(dropout=(0, 0.9), l2=(0, 1), class_cap=(0, np.inf), width=(0, 4))
        self._require_within(size=(32, 256))

    def crop(self) -> Crop:
        return square_crop(self.size, self.framing)

    def _network(self, faces: list[Array]) -> nn.Module:
        viewer = Viewer(self._crops(faces))
        return EnhancedSqueezeNet(viewer, self.heads_, self.kernel, self.width, self.dropout)

    def _schedule(self, steps: int) -> Schedule:
        return Schedule(
            steps,
            learning_rate=self.learning_rate,
            weight_decay=2 * self.l2,
            seed=self.seed,
            optimiser="adam",
            decay="constant",
        )

    def _fit(
        self,
        faces: list[Array],
        labels: Mapping[str, Label],
        groups: Array,
        checkpoint: Path | None,
    ) -> None:
        (name, label), *others = labels.items()
        if others or label.kind != "classes" or not self.class_cap:
            super()._fit(faces, labels, groups, checkpoint)
            return
        rows = capped(label, self.class_cap, self.seed)
        taken = label.take(rows)
        super()._fit([faces[row] for row in rows], {name: taken}, groups[rows], checkpoint)
        if self.undo_cap:
            # The cap makes common classes look rarer than they are, which Bayes' rule undoes.
            before, after = (1 + np.nansum(part.values, axis=0) for part in (label, taken))
            self.network_ = _Shifted(self.network_, np.log(before / after)).eval()


def capped(label: Label, cap: int, seed: int) -> Array:
    """The rows of at most `cap` random faces of each class."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(label.known))
    tops = label.values[rows].argmax(axis=1)
    return np.sort(np.concatenate([rows[tops == top][:cap] for top in np.unique(tops)]))


class _Shifted(nn.Module):
    shift: Tensor

    def __init__(self, network: nn.Module, shift: Array) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("shift", torch.tensor(shift, dtype=torch.float32))

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self.network(pixels)[0] + self.shift,)
