"""The recipe of the portrait network: 40 attributes, and a second view of expression and age."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn

from mien.analysis.describer import BLURRY, MALE
from mien.geometry import Array, Crop, face_frames, five_points
from mien.models.calibration import calibrate
from mien.models.card import Card, OutputHead
from mien.models.model import Model
from mien.recipes import shared_answers
from mien.recipes.aligned_faces import aligned_faces
from mien.recipes.distillation import taught
from mien.recipes.face_targets import taught_faces
from mien.recipes.hard_faces import doubt_repeats
from mien.recipes.mixing import blended, host_for
from mien.recipes.model_labels import own_landmarks
from mien.recipes.validation import logits_of, runner
from mien.recipes.workspace import Workspace
from mien.results import ATTRIBUTES
from mien.training.batches import Batch, Draw
from mien.training.faces import LabelledFaces, Variation, View, draw_view, stacked
from mien.training.loop import Task
from mien.training.losses import classes_loss, years_loss, yes_no_loss
from mien.training.networks import PortraitNetwork
from mien.training.tensors import load_weights

# As much as CelebA's pictures show, from above a hat down to a necktie.
CROP = Crop(96, 128, span=1.72, drop=-0.19)
_ATTRIBUTES = OutputHead("attributes", "yes_no", "attributes", ATTRIBUTES)
CARD = Card("portrait", CROP, (_ATTRIBUTES,))
NETWORK = PortraitNetwork

_USUAL = Variation(
    jitter=0.8,
    colour=0.8,
    window=0.12,
    grey=0.08,
    soften=0.16,
    occlude=0.06,
    mask=0.04,
    fade=0.05,
    relight=0.1,
    blend=0.4,
)
# How many views of each set a batch holds, and how they vary.
_BATCH = {
    "celeba": (
        34,
        replace(_USUAL, colour=0.5, grey=0.04, mask=0.02, fade=0.02, relight=0.04, blend=0.15),
    ),
    "fairface": (30, replace(_USUAL, window=0.02, surround=0.6)),
    "people/heads": (17, _USUAL),
    "utkface": (12, replace(_USUAL, window=0.02, surround=0.25)),
    "all_age_faces": (6, _USUAL),
    "ferplus": (7, replace(_USUAL, soften=0.3, grey=0.7, window=0.02, mask=0)),
    "wider_face": (7, _USUAL),
    "people/actions": (8, replace(_USUAL, soften=0.05)),
    "people/voc": (4, _USUAL),
    "people/coco": (2, _USUAL),
    "people/flickr8k": (1, _USUAL),
}
SETS = tuple(_BATCH)
# The tight crops of FairFace and UTKFace lack what these heads show around a face.
_HOSTS = "people/heads"
LISTED_SETS = ("celeba", "fairface", "people/heads")
_TERMS = {
    "attributes": (yes_no_loss, 0.4),
    "expression": (classes_loss, 0.6),
    "age": (years_loss, 0.9),
    # Sex is an answer of its own, and not just one attribute of forty.
    "sex": (yes_no_loss, 1.6),
}
_BLURRY_FROM = 3.5


def task(workspace: Workspace) -> Task:
    teacher = load_weights(NETWORK(), workspace.newest("portrait.safetensors"))

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        outputs = shared_answers.named_outputs(network, batch["pixels"])
        batch = taught(batch, teacher, _TERMS)
        return shared_answers.weighted_losses(_TERMS, outputs, batch)

    return Task(_drawing(workspace), losses, _validator(workspace))


def _drawing(workspace: Workspace) -> Draw:
    sources = {name: _training_faces(workspace, name) for name in workspace.present(_BATCH)}
    hosts = sources.get(_HOSTS)

    def view(faces: LabelledFaces, row: int, variation: Variation, random: Generator) -> View:
        host = None
        if hosts and "sex" in hosts.targets and random.random() < variation.surround:
            host = host_for(faces, row, hosts, random)
        return _relabelled(draw_view(faces, row, CROP, variation, random, host))

    def draw(random: Generator) -> dict[str, Array]:
        views = []
        for name, faces in sources.items():
            count, variation = _BATCH[name]
            rows = random.integers(len(faces), size=count * workspace.batches if faces else 0)
            plain = [view(faces, row, variation, random) for row in rows]
            views += blended(plain, variation.blend, random)
        return stacked(views)

    return draw


def calibrated_heads(workspace: Workspace, model: Model) -> tuple[OutputHead, ...]:
    held_out = _held_out(workspace)
    outputs = {name: _with_sex(logits_of(model, faces)) for name, faces in held_out.items()}
    head = calibrate(_ATTRIBUTES, outputs["celeba"]["attributes"], _attributes(held_out["celeba"]))
    scales = list(head.scale)
    (scales[MALE],) = calibrate(_ATTRIBUTES, *shared_answers.sexes(held_out, outputs)).scale
    return replace(head, scale=tuple(scales)), *shared_answers.calibrated_heads(held_out, outputs)


def _validator(workspace: Workspace) -> Callable[[nn.Module], dict[str, float]]:
    held_out = _held_out(workspace)
    runners = {name: runner(faces, CROP, NETWORK.OUTPUTS[:-1]) for name, faces in held_out.items()}

    def validate(network: nn.Module) -> dict[str, float]:
        outputs = {name: _with_sex(run(network)) for name, run in runners.items()}
        right = (outputs["celeba"]["attributes"] > 0) == _attributes(held_out["celeba"])
        return shared_answers.figures(held_out, outputs) | {"celeba": right.mean()}

    return validate


def _held_out(workspace: Workspace) -> dict[str, LabelledFaces]:
    return {
        name: _levelled(
            aligned_faces(workspace, name, "val"), own_landmarks(workspace, name, "val")
        )
        for name in workspace.present(shared_answers.HELD_OUT)
    }


def _training_faces(workspace: Workspace, name: str) -> LabelledFaces:
    faces = taught_faces(workspace, name)
    targets = {key: values for key, values in faces.targets.items() if key in ("outline", *_TERMS)}
    faces = _levelled(replace(faces, targets=targets), targets["outline"])
    repeats = doubt_repeats(workspace.model(CARD.method), name, faces)
    return faces.take(np.repeat(np.arange(len(faces)), repeats))


def _levelled(faces: LabelledFaces, landmarks: Array) -> LabelledFaces:
    """Framed by the face network's landmarks, as in an analysis."""
    return replace(faces, frames=face_frames(five_points(landmarks)))


def _with_sex(outputs: dict[str, Array]) -> dict[str, Array]:
    return outputs | {"sex": outputs["attributes"][:, MALE, None]}


def _attributes(celeba: LabelledFaces) -> Array:
    return np.stack([celeba.targets[name] for name in ATTRIBUTES], axis=1)


def _relabelled(view: View) -> View:
    targets = view.targets | {"teachable": np.array(True)}
    if view.softened > 1 and "attributes" in targets:
        targets["attributes"] = targets["attributes"].copy()
        targets["attributes"][BLURRY] = 1 if view.softened > _BLURRY_FROM else np.nan
    return replace(view, targets=targets)
