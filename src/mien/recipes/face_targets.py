"""What the face and portrait networks are taught about each face: true labels, then teachers'.

A network soon learns which set a picture came from, so a task that is taught on one set fails on
the others. Each face therefore has nearly every target, and `<name> weight` says how much it
counts.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mien.analysis.describer import MALE
from mien.geometry import Array
from mien.models.probability import sigmoid, softmax
from mien.recipes import model_labels
from mien.recipes.aligned_faces import aligned_faces
from mien.recipes.workspace import Workspace
from mien.results import ATTRIBUTES
from mien.training.faces import LabelledFaces
from mien.training.networks import AGES

_YEARS = np.arange(AGES)
# How much a label counts when it is CLIP's, and when it is the current networks' own.
_CLIP_WEIGHT, _OWN_WEIGHT = 0.8, 0.4
_TAUGHT_LANDMARK_WEIGHT = 0.15
_TAUGHT_POSE_WEIGHT = 0.2
# UTKFace's ages are noisy, and a small network would learn the noise by heart.
_TRUE_UTKFACE_AGE_SHARE = 0.6
_YOUNG_UNTIL, _OLD_FROM = 28, 55
_YOUNG = ATTRIBUTES.index("young")
# About how often something covers the faces of these sets, which have no labels for it.
_OCCLUDED = {
    "celeba": 0.05,
    "utkface": 0.03,
    "300w": 0.05,
    "all_age_faces": 0.02,
    "people/masked": 1,
}
_UNMASKED_SETS = (
    "celeba",
    "utkface",
    "ferplus",
    "300w",
    "aflw2000",
    "fairface",
    "all_age_faces",
    "people/heads",
)

Targets = dict[str, Array]


def taught_faces(workspace: Workspace, folder: str) -> LabelledFaces:
    faces = aligned_faces(workspace, folder, "train")
    true = dict(faces.targets)
    own = model_labels.own_answers(workspace, folder, "train")
    clip = model_labels.clip_answers(workspace, folder)
    mediapipe = model_labels.mediapipe_answers(workspace, folder)
    targets = _sex(true, clip) | _age(folder, true, clip, own) | _expression(true, own)
    targets |= _attributes(true, own, targets) | _geometry(true, own, mediapipe)
    targets |= covers(folder, true, len(faces))
    return replace(
        faces, targets={name: values.astype(np.float32) for name, values in targets.items()}
    )


def age_shares(ages: Array) -> Array:
    """A bell over the years, wider for older faces, whose labels are less exact.

    A band, given as its first and last year, is the mean of its years' bells.
    """
    if ages.ndim == 2:
        within = (ages[:, :1] <= _YEARS) & (np.minimum(ages[:, 1:], 85) >= _YEARS)
        return within @ age_shares(_YEARS) / within.sum(axis=1, keepdims=True)
    ages = np.minimum(ages, AGES - 1)[:, None]
    return softmax(-0.5 * ((_YEARS - ages) / (0.45 + 0.045 * ages)) ** 2)


def _weighted(name: str, values: Array, weight: Array | float) -> Targets:
    return {name: values, f"{name} weight": np.broadcast_to(weight, len(values))}


def _sex(true: Targets, clip: Targets) -> Targets:
    """The current networks' mistakes are not to be handed on, so they teach no sex."""
    if "male" in true:
        return _weighted("sex", true["male"], 1)
    return _weighted("sex", clip["male"], _CLIP_WEIGHT) if clip else {}


def _age(folder: str, true: Targets, clip: Targets, own: Targets) -> Targets:
    guessed = softmax(own["age"])
    if "age" in true:
        share = _TRUE_UTKFACE_AGE_SHARE if folder == "utkface" else 1
        return _weighted("age", share * age_shares(true["age"]) + (1 - share) * guessed, 1)
    if clip:
        # CLIP's error is about 0.14 on its own scale, the logarithm of eight years more.
        gaps = np.log((_YEARS + 8) / (clip["years"][:, None] + 8)) / 0.14
        return _weighted("age", softmax(-0.5 * gaps**2 - np.log(_YEARS + 8)), _CLIP_WEIGHT)
    if "young" in true:
        # Bayes' rule updates the guess with CelebA's own label, which turns at about 40.
        young = 0.03 + 0.94 * sigmoid((40 - _YEARS) / 5)
        likelihood = np.where(true["young"][:, None] == 1, young, 1 - young)
        return _weighted("age", softmax(own["age"] + np.log(likelihood)), _OWN_WEIGHT)
    return _weighted("age", guessed, _OWN_WEIGHT / 4) if folder == "ferplus" else {}


def _expression(true: Targets, own: Targets) -> Targets:
    if "expression" in true:
        return _weighted("expression", true["expression"], 1)
    # Calibrated probabilities are those of the top vote, and shares of votes are less sure.
    return _weighted("expression", softmax(0.65 * own["expression"]), _OWN_WEIGHT / 2)


def _attributes(true: Targets, own: Targets, targets: Targets) -> Targets:
    if "smiling" in true:
        return _weighted("attributes", np.stack([true[name] for name in ATTRIBUTES], axis=1), 1)
    if "attributes" not in own or "sex" not in targets:
        return {}
    attributes = sigmoid(own["attributes"])
    # A network that mistakes the sex mistakes beards and make-up with it.
    attributes[~(abs(attributes[:, MALE] - targets["sex"]) < 0.4)] = np.nan
    # CelebA has no children and few old people, so the other sets lend their ages.
    years = targets["age"] @ _YEARS
    attributes[years <= _YOUNG_UNTIL, _YOUNG], attributes[years >= _OLD_FROM, _YOUNG] = 1, 0
    attributes[:, MALE] = targets["sex"]
    return _weighted("attributes", attributes, _OWN_WEIGHT / 2)


def covers(folder: str, true: Mapping[str, Array], count: int) -> Targets:
    """Whether each face is `occluded` and is `wearing_mask`, as far as its set tells."""
    occluded = np.full(count, _OCCLUDED.get(folder, np.nan))
    if "occlusion" in true:
        # The middle grade may hide none of the features.
        occluded = np.where(true["occlusion"] == 1, np.nan, true["occlusion"] / 2)
    masked = np.where((occluded == 0) | (folder in _UNMASKED_SETS), 0, np.nan)
    return {"occluded": occluded, "wearing_mask": occluded if "mask" in folder else masked}


def _geometry(true: Targets, own: Targets, mediapipe: Targets) -> Targets:
    targets = {"outline": true.get("landmarks", own["landmarks"])}
    if mediapipe:
        targets |= {name: mediapipe[name] for name in ("blendshapes", "eyes")}
        targets |= _weighted("landmarks", mediapipe["landmarks"], _TAUGHT_LANDMARK_WEIGHT)
        targets |= _weighted("axes", mediapipe["axes"], _TAUGHT_POSE_WEIGHT)
    if "axes" in true:
        # AFLW2000's points are a fitted shape: too rough for a frontal face, and with a jaw line
        # that is worth having only where no other set shows one.
        yaw = np.degrees(np.arcsin(abs(true["axes"][:, 2, 0]).clip(max=1)))
        landmarks = true["landmarks"].copy()
        landmarks[yaw < 50, :17], landmarks[yaw < 25] = np.nan, np.nan
        return targets | _weighted("landmarks", landmarks, 0.6) | _weighted("axes", true["axes"], 1)
    return (
        targets | _weighted("landmarks", true["landmarks"], 1) if "landmarks" in true else targets
    )
