"""What the methods that train a network from crops share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.random import Generator
from torch import Tensor, nn

from mien.datasets import Label
from mien.geometry import Array, Crop
from mien.media.picture import Picture
from mien.methods.crop_method import CropMethod, cut_face
from mien.methods.splits import folds
from mien.methods.targets import OUTPUT, as_matrix, log_loss
from mien.models.card import Card, OutputHead
from mien.training.batches import Batch
from mien.training.devices import usable_device
from mien.training.export import to_onnx
from mien.training.loop import HELD_OUT_LOSS, Schedule, Task, fit
from mien.training.losses import classes_loss, partial_loss, yes_no_loss
from mien.training.tensors import run_in_chunks

_LEAST_STEPS = 60
_HELD_OUT_FOLDS = 10


class NetworkMethod(CropMethod):
    """A method whose `network_` takes RGB bytes (faces, height, width, 3) and gives `(logits,)`."""

    SLOW = True
    NAME: str
    epochs: float
    learning_rate: float
    batch_size: int
    mirror: bool
    device: str
    network_: nn.Module

    @abstractmethod
    def crop(self) -> Crop:
        """The network's input."""

    def patch(self) -> Crop:
        return self.crop().padded(self._margin())

    def read_at(self, picture: Picture, frames: Array) -> Array:
        patch = super().read_at(picture, frames).copy()
        # Shrinking averages blocks that start at a cut's corner, so the middle of a wider cut is
        # not quite what the model file will see.
        self._crops([patch])[0][:] = cut_face(picture, frames, self.crop())
        return patch

    def check_settings(self) -> None:
        super().check_settings()
        usable_device(self.device)
        self._require_positive("epochs", "learning_rate")
        self._require_within(batch_size=(2, 65536))

    def _margin(self) -> int:
        """How many pixels a training view may shift."""
        return round(self.crop().width / 16)

    def _views(self, patches: Sequence[Array], random: Generator) -> Array:
        """A crop of each patch, shifted and perhaps mirrored."""
        crop, count = self.crop(), len(patches)
        corners = random.binomial(2 * self._margin(), 0.5, (count, 2)).tolist()
        views = np.stack(
            [
                patch[top : top + crop.height, left : left + crop.width]
                for patch, (left, top) in zip(patches, corners, strict=True)
            ]
        )
        if self.mirror:
            # Copying whole pixels is several times faster than copying their bytes.
            pixels = views.reshape(count, crop.height, -1).view(f"V{views.shape[3]}")
            pixels[: count // 2] = pixels[: count // 2, :, ::-1]
        return views

    def _task(self, faces: list[Array], targets: Array) -> Task:
        def draw(random: Generator) -> dict[str, Array]:
            rows = random.integers(len(faces), size=self.batch_size)
            pixels = self._views([faces[row] for row in rows], random)
            return {"pixels": pixels, "targets": targets[rows]}

        def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
            return {"loss": heads_loss(self.heads_, network(batch["pixels"])[0], batch["targets"])}

        return Task(draw, losses)

    def _logits(self, faces: list[Array]) -> Array:
        try:
            return self._run(self.network_.to(usable_device(self.device)), faces)
        finally:
            self.network_.cpu()

    def _run(self, network: nn.Module, patches: Sequence[Array]) -> Array:
        return run_in_chunks(network, self._crops(patches))[0]

    def _crops(self, patches: Sequence[Array]) -> list[Array]:
        inner = slice(self._margin(), -self._margin() or None)
        return [patch[inner, inner] for patch in patches]

    def _export(self) -> tuple[onnx.ModelProto, Card]:
        return to_onnx(self.network_, [OUTPUT], self.crop()), Card(self.NAME, self.crop(), ())


class NeuralMethod(NetworkMethod):
    """One network, trained in one run.

    A subclass supplies `NAME`, `crop`, `_network` and `_schedule`. Where the schedule has
    `patience`, a tenth of the faces is held out to stop on.
    """

    @abstractmethod
    def _network(self, faces: list[Array]) -> nn.Module:
        """An untrained network for `heads_`."""

    @abstractmethod
    def _schedule(self, steps: int) -> Schedule: ...

    def _fit(
        self,
        faces: list[Array],
        labels: Mapping[str, Label],
        groups: Array,
        checkpoint: Path | None,
    ) -> None:
        held, targets = np.zeros(len(faces), bool), as_matrix(labels)
        if self._schedule(1).patience:
            held = folds(labels, groups, _HELD_OUT_FOLDS, self.seed) == _HELD_OUT_FOLDS - 1
        kept, held_faces = ([faces[row] for row in np.flatnonzero(rows)] for rows in (~held, held))

        def validate(network: nn.Module) -> dict[str, float]:
            loss, _ = log_loss(self.heads_, self._run(network, held_faces), targets[held])
            return {HELD_OUT_LOSS: loss / len(held_faces) / len(self.heads_)}

        task = self._task(kept, targets[~held])
        schedule = self._schedule(steps_for(len(kept), self.epochs, self.batch_size))
        if held_faces:
            task = replace(task, validate=validate)
        else:
            schedule = replace(schedule, patience=None)
        torch.manual_seed(self.seed)
        self.network_ = fit(self._network(kept), task, schedule, checkpoint, self.device)


def steps_for(count: int, epochs: float, batch_size: int) -> int:
    return max(round(epochs * count / batch_size), _LEAST_STEPS)


def heads_loss(heads: Sequence[OutputHead], logits: Tensor, targets: Tensor) -> Tensor:
    """The mean over the labels of their cross-entropy. `targets` has NaN for what is unknown."""
    # The yes/no labels are taken in one pass, since there may be dozens.
    yes_no, parts = targets.clone(), []
    for head in heads:
        if head.kind == "classes":
            yes_no[:, head.columns] = torch.nan
            parts.append(
                partial_loss(classes_loss, logits[:, head.columns], targets[:, head.columns])
            )
    return sum(parts, partial_loss(yes_no_loss, logits, yes_no)) / len(heads)
