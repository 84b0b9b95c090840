"""The whole R-Codean pipeline as a method."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self, cast

import numpy as np
import torch
from torch import Tensor, nn

from mien.datasets import Label
from mien.errors import DatasetError
from mien.geometry import Array, Crop
from mien.methods.crop_method import FRAMINGS, square_crop
from mien.methods.method import Inputs, Targets
from mien.methods.neural import NetworkMethod, steps_for
from mien.methods.rcodean.autoencoder import CodeanAutoencoder
from mien.methods.rcodean.codean import Codean, Encoder
from mien.methods.rcodean.regions import MARGIN, REGIONS, SIDE, STACKS, RegionScorer, tessellate
from mien.methods.rcodean.vote import VOTERS, Vote, VoteSettings
from mien.methods.splits import folds
from mien.methods.targets import as_matrix
from mien.training.batches import Batch
from mien.training.layers import Viewer
from mien.training.loop import Schedule, Task, fit
from mien.training.losses import partial_loss, yes_no_loss

# The vote gets a fifth of the faces, or a smaller part that still holds about this many.
_VOTE_FACES = 5000
_LEAST_VOTE_PARTS = 5


class RCodean(NetworkMethod):
    """Trains R-Codean from nothing, on grey faces. It wants thousands of them.

    `fit` keeps a validation part of its faces for the vote. With a validation split of your own,
    call `fit_regions` and then `fit_vote`.

    Args:
        width, shortcuts, alpha, beta, l1, l1_scale, cosine: as in `CodeanAutoencoder`.
        autoencoder_epochs: the autoencoders' passes over the faces. 0 classifies raw pixels.
        autoencoder_rate: their first learning rate.
        epochs: the passes of the networks on the codes.
        dropout: in those networks.
        learning_rate: their peak rate.
        batch_size: faces a step.
        regions: those that the vote hears: "all", "patches" or "face".
        weighting: learn a weight for each label and region.
        voter: "all", or "network", "forest" or "svm" alone.
        trees, leaves: the size of each label's forest, and the most leaves of a tree.
        framing: "head", with hair and collar, or "face".
        mirror: also learn from mirror images. Wrong for labels that tell left from right.
        device: "cpu", "cuda", "cuda:1", or "auto" for CUDA where there is one.
        cropped: each picture is one face.
        seed: the same seed gives the same model on the same processor.
    """

    NAME = "rcodean"

    def __init__(
        self,
        width: int = 512,
        shortcuts: str = "both",
        alpha: float = 1.0,
        beta: float = 1.0,
        l1: float = 0.01,
        l1_scale: str = "mean",
        cosine: str = "plain",
        autoencoder_epochs: float = 10.0,
        autoencoder_rate: float = 1e-3,
        epochs: float = 30.0,
        dropout: float = 0.1,
        learning_rate: float = 2e-3,
        batch_size: int = 256,
        regions: str = "all",
        weighting: bool = True,
        voter: str = "all",
        trees: int = 24,
        leaves: int = 48,
        framing: str = "head",
        mirror: bool = False,
        device: str = "auto",
        cropped: bool = False,
        seed: int = 0,
    ) -> None:
        self.width = width
        self.shortcuts = shortcuts
        self.alpha = alpha
        self.beta = beta
        self.l1 = l1
        self.l1_scale = l1_scale
        self.cosine = cosine
        self.autoencoder_epochs = autoencoder_epochs
        self.autoencoder_rate = autoencoder_rate
        self.epochs = epochs
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.regions = regions
        self.weighting = weighting
        self.voter = voter
        self.trees = trees
        self.leaves = leaves
        self.framing = framing
        self.mirror = mirror
        self.device = device
        self.cropped = cropped
        self.seed = seed

    def check_settings(self) -> None:
        super().check_settings()
        self._require_within(
            autoencoder_epochs=(0, np.inf), dropout=(0, 0.9), trees=(1, 1000), leaves=(2, 4096)
        )
        self._require_positive("autoencoder_rate")
        self._require_choice("regions", REGIONS)
        self._require_choice("voter", ("all", *VOTERS))
        self._require_choice("framing", FRAMINGS)
        self._autoencoder().check_settings()

    def crop(self) -> Crop:
        return square_crop(SIDE, self.framing)

    def fit_regions(self, X: Inputs, y: Targets, checkpoint: Path | None = None) -> Self:
        """The first stage: the ten autoencoders, and a network on each code."""
        faces, labels = self._begin(X, y)
        self._fit_regions(faces, as_matrix(labels), checkpoint)
        return self

    def fit_vote(self, X: Inputs, y: Targets) -> Self:
        """The second stage, on faces that the first has not seen."""
        examples = self.prepare(X)
        self.hashes_ |= {example.hash for example in examples}
        labels = self._labels(y, len(examples))
        targets = as_matrix({head.name: labels[head.name] for head in self.heads_})
        self._fit_vote([example.values for example in examples], targets)
        return self

    @property
    def region_weights_(self) -> Array:
        """(regions, labels) from 0 to 1: the nine patches row by row, and then the whole face."""
        return self.vote_.weighing.weights.numpy()

    def _margin(self) -> int:
        return MARGIN

    def _fit(
        self,
        faces: list[Array],
        labels: Mapping[str, Label],
        groups: Array,
        checkpoint: Path | None,
    ) -> None:
        parts = max(len(faces) // _VOTE_FACES, _LEAST_VOTE_PARTS)
        fold_of, targets = folds(labels, groups, parts, self.seed), as_matrix(labels)
        voting = fold_of == fold_of.max()
        if voting.all():
            raise DatasetError("R-Codean needs two or more people, to keep some for its vote")
        first, second = (np.flatnonzero(rows) for rows in (~voting, voting))
        self._fit_regions([faces[row] for row in first], targets[first], checkpoint)
        self._fit_vote([faces[row] for row in second], targets[second])

    def _fit_regions(self, faces: list[Array], targets: Array, checkpoint: Path | None) -> None:
        def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
            (logits,) = network(batch["pixels"])
            true = batch["targets"][:, None].expand_as(logits)
            return {"classifiers": partial_loss(yes_no_loss, logits, true) / true[0].numel()}

        task = self._task(faces, targets)
        viewer = Viewer(self._crops(faces), grey=True)
        stored = checkpoint and checkpoint.with_stem(f"{checkpoint.stem} autoencoders")
        encoders = (
            self._encoders(viewer, task, len(faces), stored) if self.autoencoder_epochs else []
        )
        torch.manual_seed(self.seed)
        network = RegionScorer(viewer, encoders, self.width, targets.shape[1], self.dropout)
        steps = steps_for(len(faces), self.epochs, self.batch_size)
        schedule = Schedule(steps, None, self.learning_rate, seed=self.seed, optimiser="adamw")
        scorer = fit(network, replace(task, losses=losses), schedule, checkpoint, self.device)
        self.network_ = self.scorer_ = _as_stored(scorer)

    def _encoders(
        self, viewer: Viewer, task: Task, faces: int, checkpoint: Path | None
    ) -> list[Encoder]:
        autoencoder = self._autoencoder()
        loss = autoencoder.loss()

        def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
            viewer, *stacks = network.children()
            patches, face = map(
                loss, cast(list[Codean], stacks), tessellate(viewer(batch["pixels"])), strict=False
            )
            return {name: patches[name] + face[name] for name in face}

        torch.manual_seed(self.seed)
        stacks = [Codean(*stack, self.width, self.shortcuts) for stack in STACKS]
        network, schedule = nn.ModuleList([viewer, *stacks]), autoencoder.schedule(faces)
        _, *trained = fit(
            network, Task(task.draw, losses), schedule, checkpoint, self.device
        ).children()
        return [cast(Codean, stack).encoder for stack in trained]

    def _fit_vote(self, faces: list[Array], targets: Array) -> None:
        self.network_ = self.scorer_
        settings = VoteSettings(self.regions, self.weighting, self.trees, self.leaves, self.seed)
        self.vote_ = Vote(self._logits(faces), targets, self.heads_, settings)
        self.vote_.voter = self.voter
        self.network_ = _Pipeline(self.scorer_, _as_stored(self.vote_)).eval()

    def _autoencoder(self) -> CodeanAutoencoder:
        shared = {name: getattr(self, name) for name in CodeanAutoencoder().get_params()}
        own = {"epochs": self.autoencoder_epochs or 1, "learning_rate": self.autoencoder_rate}
        return CodeanAutoencoder().set_params(**shared | own)


class _Pipeline(nn.Module):
    def __init__(self, scorer: nn.Module, vote: nn.Module) -> None:
        super().__init__()
        self.scorer = scorer
        self.vote = vote

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        return (self.vote(self.scorer(pixels)[0]),)


def _as_stored(network: nn.Module) -> nn.Module:
    """Rounded as the model file will be, since the least change can send a tree another way."""
    return network.half().float()
