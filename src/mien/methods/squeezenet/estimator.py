"""The enhanced SqueezeNet as a method."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from torch import nn

from mien.datasets import Label
from mien.geometry import Array, Crop
from mien.methods.crop_method import FRAMINGS, square_crop
from mien.methods.neural import NeuralMethod
from mien.methods.squeezenet.network import EnhancedSqueezeNet, Shifted
from mien.training.layers import Viewer
from mien.training.loop import Schedule


class SqueezeNet(NeuralMethod):
    """Trains the enhanced SqueezeNet from nothing. It wants thousands of faces.

    Args:
        kernel: the side of the convolution that ends each block.
        size: the side of the input, in pixels.
        framing: "head", with hair and collar, or "face".
        width: scales every layer but the squeezes; 1 is the paper's.
        dropout: after each fire module.
        l2: the weight of the kernels' summed squares in the loss.
        class_cap: with one label of classes, the most faces to take of each. 0 takes all.
        undo_cap: give probabilities for classes as common as they were before the cap.
        epochs: passes over the faces.
        learning_rate: Adam's, which falls to 0 over the last three tenths.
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
        dropout: float = 0.02,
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
            # The paper's loss is the sum over the heads, and ours is their mean.
            weight_decay=2 * self.l2 / len(self.heads_),
            seed=self.seed,
            optimiser="adam",
            decay="cooldown",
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
            self.network_ = Shifted(self.network_, np.log(before / after)).eval()


def capped(label: Label, cap: int, seed: int) -> Array:
    """The rows of at most `cap` random faces of each class."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(label.known))
    tops = label.values[rows].argmax(axis=1)
    return np.sort(np.concatenate([rows[tops == top][:cap] for top in np.unique(tops)]))
