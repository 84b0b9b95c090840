"""The recipe of the portrait network: 40 attributes, and a second view of expression and age."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from mien.analysis.describer import MALE
from mien.geometry import Array, Crop, face_frames, five_points
from mien.models.calibration import calibrate
from mien.models.card import Card, OutputHead
from mien.models.model import Model
from mien.recipes import expression_and_age
from mien.recipes.age_teacher import taught_ages
from mien.recipes.aligned_faces import aligned_faces
from mien.recipes.model_labels import ask, blended, face_guesses, trust
from mien.recipes.validation import logits_of, runner
from mien.recipes.workspace import Workspace
from mien.results import ATTRIBUTES
from mien.training.batches import Batch
from mien.training.faces import LabelledFaces, Variation, View, draw_view, stacked
from mien.training.loop import Task
from mien.training.losses import classes_loss, partial_loss, years_loss, yes_no_loss
from mien.training.networks import PortraitNetwork

# As much as CelebA's pictures show, from above a hat down to a necktie.
CROP = Crop(96, 128, span=1.72, drop=-0.19)
CARD = Card(
    "portrait",
    CROP,
    (OutputHead("attributes", "yes_no", "attributes", ATTRIBUTES), *expression_and_age.HEADS),
)
NETWORK = PortraitNetwork
SETS = ("celeba", "utkface", "ferplus", "wider_face")

# Faces from each set in a batch. With a teacher, everyday photos join in.
_FIRST_BATCH = {"celeba": 52, "utkface": 22, "ferplus": 22}
_TAUGHT_BATCH = {"celeba": 48, "utkface": 21, "ferplus": 21, "wider_face": 6}
_TERMS = {
    "attributes": (yes_no_loss, 0.25),
    "expression": (classes_loss, 0.8),
    "age": (years_loss, 0.7),
}
# Sex is a result of its own, and not just one attribute of forty.
_SEX_WEIGHT = 0.5
# The rest of a known attribute's target is the answer for the mirror image, which steadies it.
_TRUE_ATTRIBUTE_SHARE = 0.6
_VARIATION = Variation(jitter=0.9, colour=0.5, window=0.1, grey=0.05, soften=0.14, occlude=0.3)
_VARIATIONS = {
    "celeba": _VARIATION,
    "utkface": replace(_VARIATION, colour=0.9, soften=0.2),
    "ferplus": replace(_VARIATION, colour=0.9, soften=0.22, grey=0.7, window=0.03),
    "wider_face": _VARIATION,
}
_YOUNG_UNTIL, _OLD_FROM = 28, 55
_BLURRY = ATTRIBUTES.index("blurry")
_BLURRY_FROM = 3.5


def task(workspace: Workspace, teacher: nn.Module | None) -> Task:
    counts = _TAUGHT_BATCH if teacher else _FIRST_BATCH
    sets = {name: _training_faces(workspace, name) for name in counts}

    def draw(random: Generator) -> dict[str, Array]:
        return stacked(
            [
                _relabel_blur(draw_view(sets[name], row, CROP, _VARIATIONS[name], random))
                for name, count in counts.items()
                for row in random.integers(len(sets[name]), size=count * workspace.batches)
            ]
        )

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        said = dict(zip(_TERMS, network(batch["pixels"]), strict=False))
        targets = _taught(batch, teacher) if teacher else batch
        terms = {
            name: weight * partial_loss(loss, said[name], targets[name], trust(batch[name]))
            for name, (loss, weight) in _TERMS.items()
        }
        # Only true labels count here, so that no teacher hands its mistakes on.
        sexes = (part["attributes"][:, MALE, None] for part in (said, batch))
        return terms | {"sex": _SEX_WEIGHT * partial_loss(yes_no_loss, *sexes)}

    return Task(draw, losses, _validator(workspace))


def _taught(batch: Batch, teacher: nn.Module) -> Batch:
    """Every target for every view."""
    attributes = ask(teacher, batch["pixels"])[0].sigmoid()
    # The face network sees more of a face's detail.
    return expression_and_age.taught_targets(
        batch, batch["guessed expression"], batch["guessed age"]
    ) | {"attributes": blended(batch["attributes"], attributes, _TRUE_ATTRIBUTE_SHARE)}


def calibrated_heads(workspace: Workspace, model: Model) -> tuple[OutputHead, ...]:
    held_out = _held_out(workspace)
    said = {name: logits_of(model, faces) for name, faces in held_out.items()}
    return (
        calibrate(CARD.heads[0], said["celeba"]["attributes"], _attributes(held_out["celeba"])),
        *expression_and_age.calibrated_heads(held_out, said),
    )


def _validator(workspace: Workspace) -> Callable[[nn.Module], dict[str, float]]:
    held_out = _held_out(workspace)
    runners = {name: runner(faces, CROP, list(_TERMS)) for name, faces in held_out.items()}

    def validate(network: nn.Module) -> dict[str, float]:
        said = {name: run(network) for name, run in runners.items()}
        right = (said["celeba"]["attributes"] > 0) == _attributes(held_out["celeba"])
        male = said["utkface"]["attributes"][:, MALE]
        return expression_and_age.figures(held_out, said) | {
            "CelebA": right.mean(),
            "CelebA sex": right[:, MALE].mean(),
            "UTKFace sex": expression_and_age.sex_accuracy(male, held_out["utkface"]),
        }

    return validate


def _held_out(workspace: Workspace) -> dict[str, LabelledFaces]:
    return {name: _faces(workspace, name, "val") for name in expression_and_age.HELD_OUT}


def _faces(workspace: Workspace, name: str, split: str) -> LabelledFaces:
    """Faces framed by the face network's landmarks, as in an analysis, with its guesses."""
    faces = aligned_faces(workspace, name, split)
    guesses = face_guesses(workspace, name, faces)
    frames = face_frames(five_points(guesses.pop("landmarks")))
    guessed = {f"guessed {key}": logits for key, logits in guesses.items()}
    return replace(faces, frames=frames, targets={**faces.targets, **guessed})


def _training_faces(workspace: Workspace, name: str) -> LabelledFaces:
    faces = _faces(workspace, name, "train")
    guessed = {key: values for key, values in faces.targets.items() if key.startswith("guessed")}
    true = expression_and_age.true_targets(faces) | {"attributes": _attributes(faces)}
    return replace(faces, targets=guessed | true | taught_ages(workspace, name))


def _attributes(faces: LabelledFaces) -> Array:
    """CelebA has no children and few old people, so UTKFace lends its sex and age."""
    known = dict(faces.targets)
    if "age" in known:
        ages = known["age"]
        known["young"] = np.select([ages <= _YOUNG_UNTIL, ages >= _OLD_FROM], [1, 0], np.nan)
    return np.stack([known.get(name, np.full(len(faces), np.nan)) for name in ATTRIBUTES], axis=1)


def _relabel_blur(view: View) -> View:
    if view.softened == 1:
        return view
    attributes = view.targets["attributes"].copy()
    attributes[_BLURRY] = 1 if view.softened > _BLURRY_FROM else np.nan
    return replace(view, targets=view.targets | {"attributes": attributes})
