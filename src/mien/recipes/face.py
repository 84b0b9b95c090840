"""The recipe of the face network: landmarks, expression, age and sex."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from mien.evaluation.metrics import landmark_errors
from mien.geometry import Array, Crop
from mien.models.calibration import calibrate
from mien.models.card import Card, OutputHead
from mien.models.model import Model
from mien.recipes import expression_and_age
from mien.recipes.age_teacher import taught_ages
from mien.recipes.aligned_faces import aligned_faces
from mien.recipes.model_labels import ask, blended, face_guesses, trust
from mien.recipes.validation import logits_of, runner
from mien.recipes.workspace import Workspace
from mien.training.batches import Batch
from mien.training.faces import LabelledFaces, Variation, draw_view, stacked
from mien.training.loop import Task
from mien.training.losses import classes_loss, partial_loss, points_loss, years_loss, yes_no_loss
from mien.training.networks import FaceNetwork

CROP = Crop(96, 96, span=1.25, drop=0.04)
CARD = Card(
    "face",
    CROP,
    (
        OutputHead("landmarks", "points", "landmarks"),
        *expression_and_age.HEADS,
        OutputHead("sex", "yes_no", "sex", ("male",)),
    ),
    aligned_by="detector",
)
NETWORK = FaceNetwork
SETS = ("ferplus", "utkface", "300w", "celeba", "wider_face")

# Faces from each set in a batch, without a teacher and with one.
_FIRST_BATCH = {"ferplus": 44, "utkface": 32, "300w": 8, "celeba": 12}
_TAUGHT_BATCH = {"ferplus": 30, "utkface": 24, "300w": 10, "celeba": 20, "wider_face": 12}
_GUESSED_LANDMARK_WEIGHT = 0.12
_VARIATIONS = {
    "ferplus": Variation(window=0.1, grey=0.7, soften=0.2, occlude=0.25),
    "utkface": Variation(window=0.1, occlude=0.25),
    "300w": Variation(jitter=1.5, colour=1.3, occlude=0.4),
    "celeba": Variation(window=0.2),
    "wider_face": Variation(window=0.15),
}
_TERMS = {
    "landmarks": (points_loss, 45.0),
    "expression": (classes_loss, 1.2),
    "age": (years_loss, 1.0),
    "sex": (yes_no_loss, 0.8),
}


def task(workspace: Workspace, teacher: nn.Module | None) -> Task:
    counts = _TAUGHT_BATCH if teacher else _FIRST_BATCH
    sets = {name: _training_faces(workspace, name, bool(teacher)) for name in counts}

    def draw(random: Generator) -> dict[str, Array]:
        return stacked(
            [
                draw_view(sets[name], row, CROP, _VARIATIONS[name], random)
                for name, count in counts.items()
                for row in random.integers(len(sets[name]), size=count * workspace.batches)
            ]
        )

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        said = dict(zip(_TERMS, network(batch["pixels"]), strict=False))
        targets = _taught(batch, teacher) if teacher else batch
        weights = {name: trust(batch[name]) for name in _TERMS}
        weights["landmarks"] = batch["landmark trust"][:, 0]
        return {
            name: weight * partial_loss(loss, said[name], targets[name], weights[name])
            for name, (loss, weight) in _TERMS.items()
        }

    return Task(draw, losses, _validator(workspace))


def _taught(batch: Batch, teacher: nn.Module) -> Batch:
    """Every target for every view."""
    expression, age, sex = ask(teacher, batch["pixels"])[1:4]
    return expression_and_age.taught_targets(batch, expression, age) | {
        "sex": blended(batch["sex"], sex.sigmoid()),
        "landmarks": batch["landmarks"],
    }


def calibrated_heads(workspace: Workspace, model: Model) -> tuple[OutputHead, ...]:
    held_out = {name: aligned_faces(workspace, name, "val") for name in expression_and_age.HELD_OUT}
    said = {name: logits_of(model, faces) for name, faces in held_out.items()}
    landmarks, *_, sex = CARD.heads
    return (
        landmarks,
        *expression_and_age.calibrated_heads(held_out, said),
        calibrate(
            sex,
            np.r_[said["utkface"]["sex"], said["celeba"]["sex"]],
            np.r_[held_out["utkface"].targets["male"], held_out["celeba"].targets["male"]],
        ),
    )


def _training_faces(workspace: Workspace, name: str, taught: bool) -> LabelledFaces:
    faces = aligned_faces(workspace, name, "train")
    targets = expression_and_age.true_targets(faces) | taught_ages(workspace, name)
    if "male" in faces.targets:
        targets["sex"] = faces.targets["male"]
    if marked := "landmarks" in faces.targets:
        targets["landmarks"] = faces.targets["landmarks"]
    elif taught:
        targets["landmarks"] = face_guesses(workspace, name, faces)["landmarks"]
    targets["landmark trust"] = np.full(len(faces), 1 if marked else _GUESSED_LANDMARK_WEIGHT)
    return replace(faces, targets=targets)


def _validator(workspace: Workspace) -> Callable[[nn.Module], dict[str, float]]:
    held_out = {
        name: aligned_faces(workspace, name, "val")
        for name in (*expression_and_age.HELD_OUT, "300w")
    }
    runners = {name: runner(faces, CROP, list(_TERMS)) for name, faces in held_out.items()}

    def validate(network: nn.Module) -> dict[str, float]:
        said = {name: run(network) for name, run in runners.items()}
        sex = expression_and_age.sex_accuracy(said["utkface"]["sex"][:, 0], held_out["utkface"])
        marked, fractions = held_out["300w"], said["300w"]["landmarks"]
        found = CROP.to_picture(fractions * (CROP.width, CROP.height), marked.frames)
        return expression_and_age.figures(held_out, said) | {
            "UTKFace sex": sex,
            "NME": landmark_errors(found, marked.targets["landmarks"]).mean(),
        }

    return validate
