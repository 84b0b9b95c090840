"""The recipe of the eye network, which looks closely at eyes that the face network doubts."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn

from mien.analysis.eyes import FACE_SHARE, eye_frames
from mien.errors import DatasetError
from mien.geometry import Array, Crop
from mien.models.calibration import calibrate_scores
from mien.models.card import Card, OutputHead
from mien.models.model import Model
from mien.recipes.aligned_faces import aligned_faces
from mien.recipes.judged_eyes import judged_eyes
from mien.recipes.model_labels import own_landmarks
from mien.recipes.validation import logits_of, runner
from mien.recipes.workspace import Workspace
from mien.training.batches import Batch
from mien.training.faces import LabelledFaces, Variation, draw_view, stacked
from mien.training.loop import Task
from mien.training.losses import yes_no_loss
from mien.training.networks import EyeNetwork

CROP = Crop(64, 64)
CARD = Card("eye", CROP, (OutputHead("open", "yes_no", "open", ("open",)),))
NETWORK = EyeNetwork
SETS = ("fairface", "people/heads", "celeba", "utkface", "all_age_faces")
# The two face networks list them all.
LISTED_SETS = ()

_BATCH = 96
_VARIATION = Variation(jitter=1.3, window=0, soften=0.25, occlude=0, fade=0.03, relight=0.1)


def task(workspace: Workspace) -> Task:
    eyes, held_out = _judged(workspace, "train"), _judged(workspace, "val")
    eyes = replace(eyes, targets={"open": eyes.targets["open"]})
    run = runner(held_out, CROP, NETWORK.OUTPUTS)

    def draw(random: Generator) -> dict[str, Array]:
        rows = random.integers(len(eyes), size=_BATCH * workspace.batches)
        return stacked([draw_view(eyes, row, CROP, _VARIATION, random) for row in rows])

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        return {"open": yes_no_loss(network(batch["pixels"])[0], batch["open"]).mean()}

    def validate(network: nn.Module) -> dict[str, float]:
        logits = run(network)["open"].reshape(-1, 2).mean(axis=1)
        return {"AUC": roc_auc_score(held_out.targets["open"][::2], logits)}

    return Task(draw, losses, validate)


def calibrated_heads(workspace: Workspace, model: Model) -> tuple[OutputHead, ...]:
    """Such that it adds up with the current face network's answer."""
    eyes, face = _judged(workspace, "val"), workspace.model("face")
    logits = logits_of(model, eyes)["open"].reshape(-1, 2).mean(axis=1)
    faces = LabelledFaces(eyes.pictures[::2], eyes.targets["face frame"][::2], {})
    prior = FACE_SHARE * face.calibrate(logits_of(face, faces))["eyes"].min(axis=1)
    return (calibrate_scores(CARD.heads[0], logits, eyes.targets["open"][::2], prior),)


def _judged(workspace: Workspace, split: str) -> LabelledFaces:
    """Both eyes of each judged face, one after the other."""
    pictures, parts = [], []
    for folder in workspace.present(SETS):
        faces = aligned_faces(workspace, folder, split)
        is_open = judged_eyes(workspace.data, faces)
        if len(rows := np.flatnonzero(~np.isnan(is_open))):
            pictures += [np.asarray(faces.open(row)) for row in rows.tolist()]
            frames = eye_frames(own_landmarks(workspace, folder, split)[rows])
            parts.append((frames, faces.frames[rows], is_open[rows]))
    if not parts:
        raise DatasetError(f"{workspace.data} has none of the {split} pictures with judged eyes")
    frames, face_frames, is_open = map(np.concatenate, zip(*parts, strict=True))
    targets = {"open": is_open.repeat(2), "face frame": face_frames.repeat(2, axis=0)}
    return LabelledFaces(
        [one for one in pictures for _ in range(2)], frames.reshape(-1, 2), targets
    )
