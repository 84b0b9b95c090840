"""The recipe of the portrait network: CelebA's 40 attributes."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from mien.analysis.describer import MALE
from mien.geometry import Array, Crop, face_frames, five_points
from mien.models.calibration import calibrate
from mien.models.card import Card, Head
from mien.models.model import Model
from mien.results import ATTRIBUTES
from mien.training.batches import Batch
from mien.training.faces import Faces, Variation, View, draw_view, stacked
from mien.training.loop import Task
from mien.training.losses import partial_loss, yes_no_loss
from mien.training.networks import PortraitNetwork
from mien.training.recipes.located import located_faces
from mien.training.recipes.model_labels import ask, blended, guessed_landmarks
from mien.training.recipes.validation import logits_of, runner
from mien.training.recipes.workspace import Workspace

# As much as CelebA's pictures show, from above a hat down to a necktie.
CROP = Crop(96, 128, span=1.72, drop=-0.19)
CARD = Card("portrait", CROP, (Head("attributes", "yes_no", "attributes", ATTRIBUTES),))
NETWORK = PortraitNetwork
SETS = ("celeba", "utkface", "wider_face", "300w")
LARGE_WIDTHS = (len(ATTRIBUTES),)

# CelebA has no children and few old people, so UTKFace lends its sex and age. With a teacher,
# everyday photos join in.
_FIRST_BATCH = {"celeba": 82, "utkface": 14}
_TAUGHT_BATCH = {"celeba": 68, "utkface": 13, "wider_face": 11, "300w": 4}
# Sex is a result of its own, and not just one attribute of forty.
_SEX_WEIGHT = 2.0
_VARIATION = Variation(jitter=0.9, colour=0.5, window=0.07, grey=0.04, soften=0.14, occlude=0.3)
_YOUNG_UNTIL, _OLD_FROM = 28, 55
_BLURRY = ATTRIBUTES.index("blurry")
_BLURRY_FROM = 3.5


def task(workspace: Workspace, teacher: nn.Module | None) -> Task:
    counts = _TAUGHT_BATCH if teacher else _FIRST_BATCH
    sets = {name: _faces(workspace, name, "train") for name in counts}
    held_out = _faces(workspace, "celeba", "val")
    run = runner(held_out, CROP, NETWORK.OUTPUTS)

    def draw(random: Generator) -> dict[str, Array]:
        return stacked(
            [
                _relabel_blur(draw_view(sets[name], row, CROP, _VARIATION, random))
                for name, count in counts.items()
                for row in random.integers(len(sets[name]), size=count * workspace.batches)
            ]
        )

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        logits, targets = network(batch["pixels"])[0], batch["attributes"]
        if teacher:
            targets = blended(targets, ask(teacher, batch["pixels"])[0].sigmoid(), teacher)
        sex = partial_loss(yes_no_loss, logits[:, MALE, None], targets[:, MALE, None])
        return {
            "attributes": 0.25 * (partial_loss(yes_no_loss, logits, targets) + _SEX_WEIGHT * sex)
        }

    def validate(network: nn.Module) -> dict[str, float]:
        right = (run(network)["attributes"] > 0) == held_out.targets["attributes"]
        return {"CelebA": right.mean(), "sex": right[:, MALE].mean()}

    return Task(draw, losses, validate)


def calibrated_heads(workspace: Workspace, model: Model) -> tuple[Head, ...]:
    faces = _faces(workspace, "celeba", "val")
    logits = logits_of(model, faces)["attributes"]
    return (calibrate(CARD.heads[0], logits, faces.targets["attributes"]),)


def _faces(workspace: Workspace, name: str, split: str) -> Faces:
    """Faces framed by the face network's landmarks, as they are in an analysis."""
    faces = located_faces(workspace, name, split)
    landmarks = guessed_landmarks(workspace, name, faces)
    known = dict(faces.targets)
    if "age" in known:
        ages = known["age"]
        known["young"] = np.select([ages <= _YOUNG_UNTIL, ages >= _OLD_FROM], [1, 0], np.nan)
    columns = [known.get(attribute, np.full(len(faces), np.nan)) for attribute in ATTRIBUTES]
    frames = face_frames(five_points(landmarks))
    return replace(faces, frames=frames, targets={"attributes": np.stack(columns, axis=1)})


def _relabel_blur(view: View) -> View:
    if view.softened == 1:
        return view
    attributes = view.targets["attributes"].copy()
    attributes[_BLURRY] = 1 if view.softened > _BLURRY_FROM else np.nan
    return replace(view, targets={"attributes": attributes})
