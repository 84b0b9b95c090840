"""Training the whole of a shipped network on a user's labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import onnx
from numpy.random import Generator
from torch import nn

from mien.analysis.describer import Description
from mien.geometry import Array, Crop
from mien.media.picture import Picture
from mien.methods.neural import NeuralMethod
from mien.models.card import Card
from mien.models.model import WEIGHTS, shipped
from mien.training.faces import LabelledFaces, Variation, draw_view, stacked
from mien.training.loop import Schedule
from mien.training.networks import Classifier, FaceNetwork, PortraitNetwork
from mien.training.tensors import load_weights

_NETWORKS: dict[str, type[PortraitNetwork | FaceNetwork]] = {
    "portrait": PortraitNetwork,
    "face": FaceNetwork,
}
_CHECKS = 15
# Colour, sharpness or a cover may be the very thing that a label is about.
_VARIATION = Variation(jitter=0.8, colour=0.4, window=0, grey=0, soften=0, occlude=0, roughen=0)


class Finetune(NeuralMethod):
    """Trains every layer of a shipped network, and stops early on a tenth of the faces.

    Args:
        network: "portrait", which sees the whole head, or "face".
        epochs: the most passes over the faces.
        learning_rate: its peak, from which it falls to 0.
        batch_size: faces a step.
        patience: checks without a gain before it stops, of 15 in all.
        mirror: also learn from mirror images. Wrong for labels that tell left from right.
        device: "cpu", "cuda", "cuda:1", or "auto" for CUDA where there is one.
        cropped: each picture is one face.
        seed: the same seed gives the same model on the same machine.
    """

    NAME = "finetune"

    def __init__(
        self,
        network: str = "portrait",
        epochs: float = 10.0,
        learning_rate: float = 6e-4,
        batch_size: int = 32,
        patience: int = 5,
        mirror: bool = False,
        device: str = "auto",
        cropped: bool = False,
        seed: int = 0,
    ) -> None:
        self.network = network
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.patience = patience
        self.mirror = mirror
        self.device = device
        self.cropped = cropped
        self.seed = seed

    def check_settings(self) -> None:
        super().check_settings()
        self._require_choice("network", _NETWORKS)
        self._require_positive("patience")

    def crop(self) -> Crop:
        return shipped(self.network).crop

    def _read(self, picture: Picture, description: Description) -> Array:
        return self.read_at(picture, description.frames[shipped(self.network).card.aligned_by])

    def _views(self, patches: Sequence[Array], random: Generator) -> Array:
        faces = LabelledFaces(patches, np.tile(self.patch().own_frame(), (len(patches), 1)), {})
        variation = replace(_VARIATION, mirror=0.5 * self.mirror)
        views = [draw_view(faces, row, self.crop(), variation, random) for row in range(len(faces))]
        return stacked(views)["pixels"]

    def _network(self, faces: list[Array]) -> nn.Module:
        base = _NETWORKS[self.network]()
        load_weights(base, WEIGHTS / f"{self.network}.safetensors")
        return Classifier(base.backbone, sum(len(head.labels) for head in self.heads_))

    def _schedule(self, steps: int) -> Schedule:
        return Schedule(
            steps,
            learning_rate=self.learning_rate,
            checks=_CHECKS,
            patience=self.patience,
            seed=self.seed,
        )

    def _export(self) -> tuple[onnx.ModelProto, Card]:
        return super()._export()[0], replace(shipped(self.network).card, method=self.NAME)
