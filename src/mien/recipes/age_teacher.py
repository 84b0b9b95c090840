"""A network too slow to ship, which learns age from UTKFace and then labels the other sets."""

import hashlib
from dataclasses import replace
from typing import cast

import numpy as np
import timm
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from mien.geometry import Array, Crop
from mien.media.crop import cut
from mien.recipes import expression_and_age
from mien.recipes.aligned_faces import aligned_faces
from mien.recipes.validation import runner
from mien.recipes.workspace import Workspace
from mien.training.batches import Batch
from mien.training.devices import precision
from mien.training.faces import LabelledFaces, Variation, draw_view, stacked
from mien.training.loop import Task
from mien.training.losses import partial_loss, years_loss
from mien.training.networks import AGES
from mien.training.tensors import load_weights, run_in_chunks

NAME = "age-teacher"
BACKBONE = "vit_small_patch14_dinov2.lvd142m"

_CROP = Crop(96, 96, span=1.25, drop=0.04)
_SIDE = 112
_CENTRE, _SPREAD = 115.0, 58.0
_FROZEN_BLOCKS = 3
# The new layer must learn far faster than the backbone may.
_HEAD_GAIN = 6.0
_BATCH = 32
_VARIATION = Variation(jitter=0.8, colour=0.7, window=0.03, grey=0.1, soften=0.12, occlude=0.05)
_CHUNK = 512


class AgeTeacher(nn.Module):
    """DINOv2 under a new linear layer."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = timm.create_model(BACKBONE, pretrained, num_classes=0, img_size=_SIDE)
        self.backbone.requires_grad_(False)
        cast(nn.Sequential, self.backbone.blocks)[_FROZEN_BLOCKS:].requires_grad_(True)
        self.age = nn.Linear(2 * cast(int, self.backbone.num_features), AGES)
        nn.init.zeros_(self.age.weight)
        nn.init.zeros_(self.age.bias)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        planes = (pixels.permute(0, 3, 1, 2).float() - _CENTRE) / _SPREAD
        tokens = self.backbone.forward_features(  # type: ignore[operator]
            functional.interpolate(planes, _SIDE, mode="bicubic")
        )
        return (_HEAD_GAIN * self.age(torch.cat([tokens[:, 0], tokens[:, 1:].mean(1)], dim=1)),)


def task(workspace: Workspace) -> Task:
    faces, held_out = (aligned_faces(workspace, "utkface", split) for split in ("train", "val"))
    faces, run = (
        replace(faces, targets=expression_and_age.true_targets(faces)),
        runner(held_out, _CROP, ["age"]),
    )

    def draw(random: Generator) -> dict[str, Array]:
        rows = random.integers(len(faces), size=_BATCH * workspace.batches)
        return stacked([draw_view(faces, row, _CROP, _VARIATION, random) for row in rows])

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        return {"age": partial_loss(years_loss, network(batch["pixels"])[0], batch["age"])}

    def validate(network: nn.Module) -> dict[str, float]:
        return {"age error": expression_and_age.age_error(run(network)["age"], held_out)}

    return Task(draw, losses, validate)


def taught_ages(workspace: Workspace, name: str) -> dict[str, Array]:
    """Its logits for a set's training faces, as a target, if the workspace has such a teacher."""
    path = workspace.out / f"{NAME}.safetensors"
    # FER+ has too little detail to be worth the time.
    if not path.exists() or name == "ferplus":
        return {}

    def ask() -> dict[str, Array]:
        teacher = load_weights(AgeTeacher(), path).to(workspace.device)
        faces = aligned_faces(workspace, name, "train")
        chunks = range(0, len(faces), _CHUNK)
        with precision(workspace.device):
            logits = [run_in_chunks(teacher, _crops(faces, start))[0] for start in chunks]
        return {"taught age": np.concatenate(logits).astype(np.float16)}

    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    key = f"{digest[:8]} on {workspace.model('detector').digest[:8]}"
    return workspace.cached(f"ages of {len(workspace.dataset(name))} {name} pictures by {key}", ask)


def _crops(faces: LabelledFaces, start: int) -> list[Array]:
    rows = range(len(faces))[start : start + _CHUNK]
    return [np.asarray(cut(faces.open(row), faces.frames[row], _CROP)) for row in rows]
