"""The recipe of the face network: landmarks, expression, age, sex, pose, and checks of its crop."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn

from mien import pose
from mien.analysis import verification
from mien.analysis.alignment import align
from mien.analysis.detector import Detector
from mien.evaluation.metrics import landmark_errors
from mien.geometry import Array, Crop
from mien.models.calibration import calibrate, calibrate_scores
from mien.models.card import Card, OutputHead
from mien.models.model import Model
from mien.models.probability import log_odds, softmax
from mien.recipes import shared_answers
from mien.recipes.aligned_faces import aligned_faces, doubtful_faces
from mien.recipes.detector import judged_detections
from mien.recipes.distillation import taught
from mien.recipes.face_targets import covers, taught_faces
from mien.recipes.hard_faces import doubt_repeats
from mien.recipes.judged_eyes import judged_eyes
from mien.recipes.mixing import blended
from mien.recipes.teachers.mediapipe import BLENDSHAPES, MIRRORED_BLENDSHAPES
from mien.recipes.validation import logits_of, runner
from mien.recipes.workspace import Workspace
from mien.training.batches import Batch, Draw
from mien.training.faces import LabelledFaces, Variation, View, draw_view, stacked
from mien.training.loop import Task
from mien.training.losses import classes_loss, points_loss, years_loss, yes_no_loss
from mien.training.networks import QUALITIES, TURNS, FaceNetwork
from mien.training.tensors import load_weights

CROP = Crop(96, 96, span=1.25, drop=0.04)
_HEADS = (
    OutputHead("landmarks", "points", "landmarks"),
    shared_answers.EXPRESSION,
    shared_answers.AGE,
    OutputHead("sex", "yes_no", "sex", ("male",)),
    OutputHead("presence", "yes_no", "presence", ("face",)),
    OutputHead("turn", "classes", "turn"),
    OutputHead("axes", "points", "axes"),
    OutputHead("blendshapes", "yes_no", "blendshapes", BLENDSHAPES),
    OutputHead("eyes", "yes_no", "eyes", ("left_open", "right_open")),
    *(
        OutputHead(name, "yes_no", "quality", (name,), first=column)
        for column, name in enumerate(QUALITIES)
    ),
)
CARD = Card("face", CROP, _HEADS, aligned_by="detector")
NETWORK = FaceNetwork

_USUAL = Variation(
    window=0.1, occlude=0.08, cover=0.08, mask=0.06, fade=0.06, relight=0.15, tilt=0.1, turn=0.04
)
_MARKED = replace(_USUAL, jitter=1.5, colour=1.3, occlude=0.15, cover=0.15, mask=0.12, tilt=0.2)
_DOUBTFUL = Variation(
    jitter=0.5, colour=0.7, window=0.03, soften=0.08, occlude=0, tilt=0.1, turn=0.08
)
_SPOILT = replace(_MARKED, jitter=2.5, cover=0.6, occlude=0.4, soften=0.5, tilt=0.5, turn=0.1)
_SPOILT_VIEWS_A_FACE = 10
# How many views of each set a batch holds, and how they vary.
_BATCH = {
    "ferplus": (20, replace(_USUAL, grey=0.7, soften=0.3, mask=0.02, turn=0.02, blend=0.4)),
    "fairface": (27, replace(_USUAL, window=0.03, soften=0.15, blend=0.4)),
    "utkface": (11, replace(_USUAL, window=0.03, blend=0.4)),
    "all_age_faces": (7, replace(_USUAL, window=0.2, blend=0.3)),
    "people/heads": (15, replace(_USUAL, window=0.2, turn=0.1, blend=0.2)),
    "celeba": (5, replace(_USUAL, window=0.2)),
    "300w": (10, _MARKED),
    "aflw2000": (4, _MARKED),
    "wider_face": (8, replace(_USUAL, jitter=1.3, turn=0.2)),
    "people/actions": (4, replace(_USUAL, soften=0.1, turn=0.2)),
    "people/voc": (2, _USUAL),
    "people/coco": (1, _USUAL),
    "people/masked": (1, replace(_USUAL, mask=0)),
    "face_masks": (1, replace(_USUAL, mask=0)),
}
_DOUBTFUL_BATCH = {"wider_face": 14, "backgrounds": 4}
SETS = (*_BATCH, "backgrounds")
LISTED_SETS = (
    "ferplus",
    "utkface",
    "all_age_faces",
    "300w",
    "aflw2000",
    "people/actions",
    "people/masked",
)
_TERMS = {
    "landmarks": (points_loss, 60.0),
    "expression": (classes_loss, 1.2),
    "age": (years_loss, 1.2),
    "sex": (yes_no_loss, 2.0),
    "presence": (yes_no_loss, 1.0),
    "turn": (classes_loss, 0.4),
    "axes": (points_loss, 5.0),
    "blendshapes": (yes_no_loss, 0.2),
    "eyes": (yes_no_loss, 0.8),
    "covers": (yes_no_loss, 0.4),
    "soundness": (yes_no_loss, 0.3),
}
# A view that is turned by more radians than this teaches only that it is.
_TURNED = 0.62
# Landmarks that are further off than this share of the crop do not lie on the features.
_SOUND_LANDMARKS, _SOUND_INNER_LANDMARKS = 0.075, 0.05
# The answer that each of these sets has true labels for.
_COVERED_SETS = {"wider_face": "occluded", "face_masks": "wearing_mask"}
_SETS_WITH_JUDGED_EYES = ("people/heads", "fairface", "celeba")
# In the order of `EXPRESSIONS`. FER+ has few sad and fearful faces, and next to none of the rest.
_EXPRESSION_REPEATS = np.array([1, 1, 1, 1, 1, 4, 2, 4])
_PROFILE_REPEATS, _EYE_REPEATS = 4, 4


def task(workspace: Workspace) -> Task:
    teacher = load_weights(NETWORK(), workspace.newest("face.safetensors"))

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        outputs = shared_answers.named_outputs(network, batch["pixels"])
        batch = _with_soundness(taught(batch, teacher, _TERMS), outputs)
        return shared_answers.weighted_losses(_TERMS, outputs, batch)

    return Task(_drawing(workspace), losses, _validator(workspace))


def _drawing(workspace: Workspace) -> Draw:
    sources = [
        (_training_faces(workspace, folder), *_BATCH[folder])
        for folder in workspace.present(_BATCH)
    ] + [
        (doubtful_faces(workspace, folder, "train"), _DOUBTFUL_BATCH[folder], _DOUBTFUL)
        for folder in workspace.present(_DOUBTFUL_BATCH)
    ]

    def draw(random: Generator) -> dict[str, Array]:
        views = []
        for faces, count, variation in sources:
            rows = random.integers(len(faces), size=count * workspace.batches if faces else 0)
            plain = [relabelled(draw_view(faces, row, CROP, variation, random)) for row in rows]
            views += blended(plain, variation.blend, random)
        return stacked(views)

    return draw


def calibrated_heads(workspace: Workspace, model: Model) -> tuple[OutputHead, ...]:
    held_out = _held_out(workspace, shared_answers.HELD_OUT)
    outputs = {name: logits_of(model, faces) for name, faces in held_out.items()}
    heads = {head.name: head for head in _HEADS}
    calibrated = [
        *shared_answers.calibrated_heads(held_out, outputs),
        calibrate(heads["sex"], *shared_answers.sexes(held_out, outputs)),
        _calibrated_presence(heads["presence"], workspace, model),
        _calibrated_eyes(heads["eyes"], workspace, model),
        _calibrated_soundness(heads["landmark_score"], workspace, model),
    ]
    for folder, faces in _held_out(workspace, tuple(_COVERED_SETS)).items():
        head = heads[_COVERED_SETS[folder]]
        true = covers(folder, faces.targets, len(faces))[head.name]
        calibrated.append(
            calibrate(head, logits_of(model, faces)["quality"][:, head.columns], true)
        )
    return tuple((heads | {head.name: head for head in calibrated}).values())


def _calibrated_presence(head: OutputHead, workspace: Workspace, model: Model) -> OutputHead:
    """Such that it adds up with the current detector's score, as `verification` adds them."""
    parts, detector = [], Detector(workspace.model("detector"))
    for picture, detections, real in judged_detections(workspace, detector):
        rows = verification.doubtful_rows(detections)
        for row, face in zip(rows, align(model, picture, detections[rows].frames), strict=True):
            parts.append((face.presence, real[row], detections.scores[row]))
    logits, real, scores = np.reshape(parts, (-1, 3)).T
    prior = verification.DETECTOR_SHARE * log_odds(scores)
    return calibrate_scores(head, logits, real, prior, verification.MOST_SUPPORT)


def _calibrated_eyes(head: OutputHead, workspace: Workspace, model: Model) -> OutputHead:
    """With a bias too, since shut eyes are oversampled."""
    logits, is_open = [np.zeros(0)], [np.zeros(0)]
    for faces in _held_out(workspace, _SETS_WITH_JUDGED_EYES).values():
        judged = judged_eyes(workspace.data, faces)
        if len(rows := np.flatnonzero(~np.isnan(judged))):
            logits.append(logits_of(model, faces.take(rows))["eyes"].min(axis=1))
            is_open.append(judged[rows])
    return calibrate_scores(head, np.concatenate(logits), np.concatenate(is_open))


def _calibrated_soundness(head: OutputHead, workspace: Workspace, model: Model) -> OutputHead:
    """On spoilt views, since the landmarks of plain ones are next to never wrong."""
    logits, sound, random = [], [], np.random.default_rng(0)
    for faces in _held_out(workspace, ("300w", "aflw2000")).values():
        for row in random.integers(len(faces), size=_SPOILT_VIEWS_A_FACE * len(faces)):
            view = draw_view(faces, row, CROP, _SPOILT, random)
            outputs = model.run(np.asarray(view.image)[None])
            # The two sets do not agree on where a jaw line is.
            gaps = (outputs["landmarks"][0] - view.targets["landmarks"])[17:]
            logits.append(outputs["quality"][0, head.first])
            sound.append(np.linalg.norm(gaps, axis=1).mean() < _SOUND_INNER_LANDMARKS)
    return calibrate_scores(head, np.array(logits), np.array(sound))


def _training_faces(workspace: Workspace, folder: str) -> LabelledFaces:
    """Rare and doubtful faces are listed more often."""
    faces = taught_faces(workspace, folder)
    repeats = doubt_repeats(workspace.model(CARD.method), folder, faces)
    if "eyes" in faces.targets:
        is_rare = (faces.targets["eyes"].min(axis=1) < 0.3) | (faces.targets["judged"] == 1)
        repeats[is_rare] = np.maximum(repeats[is_rare], _EYE_REPEATS)
    if "expression" in faces.targets:
        named = np.nan_to_num(faces.targets["expression"]).argmax(axis=1)
        repeats *= _EXPRESSION_REPEATS[named]
    if "axes" in faces.targets:
        repeats[abs(faces.targets["axes"][:, 2, 0]) > np.sin(np.radians(55))] = _PROFILE_REPEATS
    return faces.take(np.repeat(np.arange(len(faces)), repeats))


def relabelled(view: View) -> View:
    """The targets as they are after the view's turning, mirroring and painting."""
    targets = dict(view.targets)
    if "presence" in targets:
        # A doubtful candidate's frame may itself be turned, so it teaches nothing else.
        return replace(view, targets={"presence": targets["presence"]})
    if "axes" in targets:
        axes = pose.turned(targets["axes"], view.direction)
        targets["axes"] = pose.mirrored(axes) if view.mirrored else axes
    if "blendshapes" in targets and view.mirrored:
        targets["blendshapes"] = targets["blendshapes"][MIRRORED_BLENDSHAPES]
        targets["eyes"] = targets["eyes"][::-1]
    occluded, masked = (targets.pop(name, np.nan) for name in QUALITIES[:2])
    if view.hidden or view.masked:
        occluded = 1 if view.masked or view.hidden > 0.15 else np.nan
    targets["covers"] = np.array([occluded, 1 if view.masked else masked])
    if "landmarks" in targets:
        targets["true landmarks"] = targets["landmarks"]
    if is_turned := abs(view.angle) > _TURNED:
        targets = {name: targets[name] for name in ("true landmarks", "covers") if name in targets}
    gaps = 2 * np.pi * np.arange(TURNS) / TURNS - (view.angle if view.mirrored else -view.angle)
    checks: dict[str, Any] = {
        "turn": softmax(16 * np.cos(gaps)),
        "presence": 1.0,
        "presence weight": 0.05,
    }
    return replace(view, targets=targets | checks | {"teachable": np.array(not is_turned)})


def _with_soundness(batch: Batch, outputs: dict[str, Tensor]) -> Batch:
    """`landmark_score` learns whether the network's own landmarks are right."""
    gaps = outputs["landmarks"].detach() - batch["true landmarks"].unflatten(1, (-1, 2))
    errors = gaps.norm(dim=2).nanmean(dim=1)
    sound = torch.sigmoid((_SOUND_LANDMARKS - errors) / 0.008)
    return {**batch, "soundness": sound[:, None]}


def _held_out(workspace: Workspace, folders: tuple[str, ...]) -> dict[str, LabelledFaces]:
    return {name: aligned_faces(workspace, name, "val") for name in workspace.present(folders)}


def _validator(workspace: Workspace) -> Callable[[nn.Module], dict[str, float]]:
    held_out = _held_out(workspace, (*shared_answers.HELD_OUT[:-1], "300w", "aflw2000"))
    held_out["doubtful"] = doubtful_faces(workspace, "wider_face", "val")
    runners = {name: runner(faces, CROP, NETWORK.OUTPUTS[:-1]) for name, faces in held_out.items()}

    def validate(network: nn.Module) -> dict[str, float]:
        outputs = {name: run(network) for name, run in runners.items()}
        figures = shared_answers.figures(held_out, outputs)
        marked, fractions = held_out["300w"], outputs["300w"]["landmarks"]
        predicted = CROP.to_picture(fractions * (CROP.width, CROP.height), marked.frames)
        figures["NME"] = landmark_errors(predicted, marked.targets["landmarks"]).mean()
        if len(set(real := held_out["doubtful"].targets["presence"])) > 1:
            figures["presence AUC"] = roc_auc_score(real, outputs["doubtful"]["presence"][:, 0])
        if "aflw2000" in held_out:
            true, axes = held_out["aflw2000"].targets["axes"], outputs["aflw2000"]["axes"]
            gaps = np.linalg.norm(axes.reshape(true.shape) - true, axis=2)
            figures["degrees off the axes"] = np.degrees(np.nanmean(gaps))
        return figures

    return validate
