"""The sex and age of everyday heads, as a frozen CLIP sees them."""

from functools import cache

import numpy as np

from mien.geometry import Array
from mien.media.crop import cut
from mien.recipes.aligned_faces import aligned_faces
from mien.recipes.model_labels import Answers, asked
from mien.recipes.teachers.frozen_clip import CROP, Encoder, Judge
from mien.recipes.workspace import Workspace

# These sets show heads whole, as photos do, and have no labels of their own.
SEEN_SETS = (
    "people/heads",
    "people/actions",
    "wider_face",
    "people/voc",
    "people/coco",
    "people/flickr8k",
)
# So many faces fit its heads. Of all labelled sets, only FairFace's held-out part is framed so.
FITTING_FACES = {
    ("fairface", "val"): 2000,
    ("all_age_faces", "train"): 500,
    ("utkface", "train"): 700,
}
_encoder = cache(Encoder)


def clip_answers(workspace: Workspace, folder: str) -> Answers:
    """The probability of `male`, and the age in `years`."""
    if folder not in SEEN_SETS or not workspace.present(["fairface"]):
        return {}
    features, judge = clip_features(workspace, folder, "train"), _judge(workspace)
    return {"male": judge.male(features), "years": judge.years(features)}


def clip_features(workspace: Workspace, folder: str, split: str, most: int | None = None) -> Array:
    faces = aligned_faces(workspace, folder, split)

    def ask(rows: Array) -> Answers:
        crops = [np.asarray(cut(faces.open(row), faces.frames[row], CROP)) for row in rows]
        return {"features": _encoder().features(np.stack(crops))}

    return asked(workspace, "CLIP's features", folder, split, len(faces), ask, most)["features"]


@cache
def _judge(workspace: Workspace) -> Judge:
    parts = []
    for (folder, split), count in FITTING_FACES.items():
        if workspace.present([folder]):
            features = clip_features(workspace, folder, split, count)
            true = aligned_faces(workspace, folder, split).targets
            # The middle of a band stands for it, and 85 for the end of the last.
            years = np.minimum(true["age"], 85).reshape(len(features), -1).mean(axis=1)
            parts.append(np.c_[features, true["male"], years])
    known = np.concatenate(parts)
    known = known[~np.isnan(known).any(axis=1)]
    return Judge(known[:, :-2], known[:, -2], known[:, -1])
