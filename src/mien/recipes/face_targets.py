"""The labels of each training face: its set's own, and then CLIP's and MediaPipe's.

Where a target has a `<name> weight`, that says how much it counts.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mien.analysis.describer import MALE
from mien.geometry import Array
from mien.models.probability import softmax
from mien.recipes import model_labels
from mien.recipes.aligned_faces import aligned_faces
from mien.recipes.clip_labels import clip_answers
from mien.recipes.judged_eyes import judged_eyes
from mien.recipes.teachers import frozen_clip
from mien.recipes.workspace import Workspace
from mien.results import ATTRIBUTES
from mien.training.faces import LabelledFaces
from mien.training.networks import AGES

_YEARS = np.arange(AGES)
_TAUGHT_LANDMARK_WEIGHT = 0.15
_TAUGHT_POSE_WEIGHT = 0.2
_SURELY_SHUT, _SURELY_OPEN = 0.06, 0.85
_AS_THEY_ARE = {"sex": "male", "expression": "expression"}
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
    true, own = dict(faces.targets), model_labels.own_landmarks(workspace, folder, "train")
    targets = _appearance(true, clip_answers(workspace, folder)) | covers(folder, true, len(faces))
    targets |= _geometry(true, own, model_labels.mediapipe_answers(workspace, folder))
    if "eyes" in targets:
        targets |= _eyes(targets["eyes"], judged_eyes(workspace.data, faces))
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


def _eyes(taught: Array, judged: Array) -> Targets:
    """Where MediaPipe and the eye classifier are unsure they are often wrong, and teach nothing."""
    eyes = np.where((taught < _SURELY_SHUT) | (taught > _SURELY_OPEN), taught.round(), np.nan)
    is_judged = ~np.isnan(judged)
    eyes[is_judged] = judged[is_judged, None]
    return {"eyes": eyes, "judged": is_judged}


def _appearance(true: Targets, clip: Targets) -> Targets:
    targets = {name: true[key] for name, key in _AS_THEY_ARE.items() if key in true}
    if "smiling" in true:
        return targets | {"attributes": np.stack([true[name] for name in ATTRIBUTES], axis=1)}
    if "age" in true:
        targets["age"] = age_shares(true["age"])
    elif clip:
        targets |= {"sex": clip["male"], "age": frozen_clip.age_shares(clip["years"], _YEARS)}
    if "age" in targets:
        # CelebA has no children and few old people, so the other sets lend their ages.
        years = targets["age"] @ _YEARS
        attributes = targets["attributes"] = np.full((len(years), len(ATTRIBUTES)), np.nan)
        attributes[years <= _YOUNG_UNTIL, _YOUNG], attributes[years >= _OLD_FROM, _YOUNG] = 1, 0
        attributes[:, MALE] = targets["sex"]
    return targets


def covers(folder: str, true: Mapping[str, Array], count: int) -> Targets:
    """Whether each face is `occluded` and is `wearing_mask`, as far as its set tells."""
    occluded = np.full(count, _OCCLUDED.get(folder, np.nan))
    if "occlusion" in true:
        # The middle grade may hide none of the features.
        occluded = np.where(true["occlusion"] == 1, np.nan, true["occlusion"] / 2)
    masked = np.where((occluded == 0) | (folder in _UNMASKED_SETS), 0, np.nan)
    return {"occluded": occluded, "wearing_mask": occluded if "mask" in folder else masked}


def _geometry(true: Targets, own: Array, mediapipe: Targets) -> Targets:
    targets = {"outline": true.get("landmarks", own)}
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
