"""The recipe of the face network: landmarks, expression, age and sex."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn

from mien.evaluation.metrics import landmark_errors, single_top
from mien.geometry import Array, Crop
from mien.models.calibration import calibrate
from mien.models.card import Card, Head
from mien.models.model import Model
from mien.models.probability import age_estimates, softmax
from mien.results import EXPRESSIONS
from mien.training.batches import Batch
from mien.training.faces import Faces, Variation, draw_view, stacked
from mien.training.loop import Task
from mien.training.losses import classes_loss, partial_loss, points_loss, years_loss, yes_no_loss
from mien.training.networks import AGES, FaceNetwork
from mien.training.recipes.located import located_faces
from mien.training.recipes.model_labels import ask, blended, guessed_landmarks
from mien.training.recipes.validation import logits_of, runner
from mien.training.recipes.workspace import Workspace

CROP = Crop(96, 96, span=1.25, drop=0.04)
CARD = Card(
    "face",
    CROP,
    (
        Head("landmarks", "points", "landmarks"),
        Head("expression", "classes", "expression", EXPRESSIONS),
        Head("age", "years", "age"),
        Head("sex", "yes_no", "sex", ("male",)),
    ),
    aligned_by="detector",
)
NETWORK = FaceNetwork
SETS = ("ferplus", "utkface", "300w", "celeba", "wider_face")
# The large teacher's outputs. It gives no landmarks.
LARGE_WIDTHS = (0, len(EXPRESSIONS), AGES, 1)

# Faces from each set in a batch, without a teacher and with one.
_FIRST_BATCH = {"ferplus": 44, "utkface": 32, "300w": 8, "celeba": 12}
_TAUGHT_BATCH = {"ferplus": 30, "utkface": 24, "300w": 10, "celeba": 20, "wider_face": 12}
# The weight of a model label against a true one.
_TRUST = {"landmarks": 0.12, "expression": 0.5, "age": 0.6, "sex": 0.6}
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
        targets, trust = _taught(batch, teacher) if teacher else (batch, {})
        return {
            name: weight * partial_loss(loss, said[name], targets[name], trust.get(name))
            for name, (loss, weight) in _TERMS.items()
            if said[name].numel()
        }

    return Task(draw, losses, _validator(workspace))


def _taught(batch: Batch, teacher: nn.Module) -> tuple[Batch, dict[str, Tensor]]:
    """Every target for every view, and how far to trust it."""
    expression, age, sex = ask(teacher, batch["pixels"])[1:4]
    guesses = {
        "expression": expression.softmax(dim=1),
        "age": _given_young(age.softmax(dim=1), batch["young"]),
        "sex": sex.sigmoid(),
    }
    targets = {name: blended(batch[name], said, teacher) for name, said in guesses.items()}
    trust = {name: torch.where(batch[name][:, 0].isnan(), _TRUST[name], 1.0) for name in guesses}
    trust["landmarks"] = batch["landmark trust"][:, 0]
    return targets | {"landmarks": batch["landmarks"]}, trust


def _given_young(shares: Tensor, young: Tensor) -> Tensor:
    """Guessed ages, updated by Bayes' rule with CelebA's own label, which turns at about 40."""
    chance = 0.03 + 0.94 * torch.sigmoid((40 - torch.arange(AGES, device=shares.device)) / 5)
    updated = shares * (1 - chance).lerp(chance, young.nan_to_num(0.5))
    return updated / updated.sum(dim=1, keepdim=True)


def calibrated_heads(workspace: Workspace, model: Model) -> tuple[Head, ...]:
    ferplus, utkface, celeba = (
        located_faces(workspace, name, "val") for name in ("ferplus", "utkface", "celeba")
    )
    on_ferplus, on_utkface, on_celeba = (
        logits_of(model, faces) for faces in (ferplus, utkface, celeba)
    )
    landmarks, expression, age, sex = CARD.heads
    return (
        landmarks,
        calibrate(expression, on_ferplus["expression"], ferplus.targets["expression"]),
        calibrate(age, on_utkface["age"], utkface.targets["age"]),
        calibrate(
            sex,
            np.r_[on_utkface["sex"], on_celeba["sex"]],
            np.r_[utkface.targets["male"], celeba.targets["male"]],
        ),
    )


def _training_faces(workspace: Workspace, name: str, taught: bool) -> Faces:
    faces = located_faces(workspace, name, "train")
    targets = {key: faces.targets[key] for key in (*_TERMS, "young") if key in faces.targets}
    if "male" in faces.targets:
        targets["sex"] = faces.targets["male"]
    if "age" in targets:
        targets["age"] = _age_shares(targets["age"])
    marked = "landmarks" in targets
    if taught and not marked:
        targets["landmarks"] = guessed_landmarks(workspace, name, faces)
    targets["landmark trust"] = np.full(len(faces), 1 if marked else _TRUST["landmarks"])
    return replace(faces, targets=targets)


def _age_shares(ages: Array) -> Array:
    """A bell over the years, wider for older faces, whose labels are less exact."""
    ages = np.minimum(ages, AGES - 1)[:, None]
    return softmax(-0.5 * ((np.arange(AGES) - ages) / (0.45 + 0.045 * ages)) ** 2)


def _validator(workspace: Workspace) -> Callable[[nn.Module], dict[str, float]]:
    ferplus, utkface, ibug, celeba = held_out = [
        located_faces(workspace, name, "val") for name in ("ferplus", "utkface", "300w", "celeba")
    ]
    runners = [runner(faces, CROP, list(_TERMS)) for faces in held_out]
    votes, male = ferplus.targets["expression"], utkface.targets["male"]

    def validate(network: nn.Module) -> dict[str, float]:
        on_ferplus, on_utkface, on_ibug, on_celeba = (run(network) for run in runners)
        agree = on_ferplus["expression"].argmax(axis=1) == votes.argmax(axis=1)
        years, celeba_years = (
            age_estimates(softmax(said["age"]))[:, 0] for said in (on_utkface, on_celeba)
        )
        happiness = softmax(on_celeba["expression"])[:, EXPRESSIONS.index("happiness")]
        figures = {
            "FER+": agree[single_top(votes)].mean(),
            "age error": abs(years - utkface.targets["age"]).mean(),
            "UTKFace sex": ((on_utkface["sex"][:, 0] > 0) == male)[~np.isnan(male)].mean(),
            "AUC for smiling": roc_auc_score(celeba.targets["smiling"], happiness),
            "AUC for young": roc_auc_score(celeba.targets["young"], -celeba_years),
        }
        if on_ibug["landmarks"].size:
            found = CROP.to_picture(on_ibug["landmarks"] * (CROP.width, CROP.height), ibug.frames)
            figures["NME"] = landmark_errors(found, ibug.targets["landmarks"]).mean()
        return figures

    return validate
