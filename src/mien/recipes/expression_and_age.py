"""Expression and age, which the face and portrait networks both learn."""

from collections.abc import Mapping

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor

from mien.evaluation.metrics import single_top
from mien.geometry import Array
from mien.models.calibration import calibrate, calibrate_votes
from mien.models.card import OutputHead
from mien.models.probability import age_estimates, softmax
from mien.recipes.model_labels import blended
from mien.results import EXPRESSIONS
from mien.training.batches import Batch
from mien.training.faces import LabelledFaces
from mien.training.networks import AGES

HEADS = (
    OutputHead("expression", "classes", "expression", EXPRESSIONS),
    OutputHead("age", "years", "age"),
)
# The sets whose validation faces judge and calibrate a network.
HELD_OUT = ("ferplus", "utkface", "celeba")
# The age teacher and a shipped network err differently, so their mean beats both.
_AGE_TEACHER_SHARE = 0.7
# UTKFace's ages are noisy, and a small network would learn the noise by heart.
_TRUE_AGE_SHARE = 0.4

# For each of those sets, a network's outputs.
Said = Mapping[str, Mapping[str, Array]]


def true_targets(faces: LabelledFaces) -> dict[str, Array]:
    targets = {key: faces.targets[key] for key in ("expression", "young") if key in faces.targets}
    if "age" in faces.targets:
        # A bell over the years, wider for older faces, whose labels are less exact.
        ages = np.minimum(faces.targets["age"], AGES - 1)[:, None]
        targets["age"] = softmax(-0.5 * ((np.arange(AGES) - ages) / (0.45 + 0.045 * ages)) ** 2)
    return targets


def taught_targets(batch: Batch, expression: Tensor, age: Tensor) -> dict[str, Tensor]:
    """Both targets for every view, given a shipped network's logits."""
    true_age_share = 1.0
    if (taught := batch.get("taught age")) is not None:
        age = torch.where(taught.isnan(), age, age.lerp(taught, _AGE_TEACHER_SHARE))
        true_age_share = _TRUE_AGE_SHARE
    # Bayes' rule updates a guessed age with CelebA's own label, which turns at about 40.
    chance = 0.03 + 0.94 * torch.sigmoid((40 - torch.arange(AGES, device=age.device)) / 5)
    updated = age + (1 - chance).lerp(chance, batch["young"].nan_to_num(0.5)).log()
    return {
        "expression": blended(batch["expression"], expression.softmax(dim=1)),
        "age": blended(batch["age"], updated.softmax(dim=1), true_age_share),
    }


def calibrated_heads(held_out: Mapping[str, LabelledFaces], said: Said) -> tuple[OutputHead, ...]:
    expression, age = HEADS
    votes = held_out["ferplus"].targets["expression"]
    return (
        calibrate_votes(expression, said["ferplus"]["expression"], votes),
        calibrate(age, said["utkface"]["age"], held_out["utkface"].targets["age"]),
    )


def figures(held_out: Mapping[str, LabelledFaces], said: Said) -> dict[str, float]:
    votes, celeba = held_out["ferplus"].targets["expression"], held_out["celeba"].targets
    agree = said["ferplus"]["expression"].argmax(axis=1) == votes.argmax(axis=1)
    years = age_estimates(softmax(said["celeba"]["age"]))[:, 0]
    happiness = softmax(said["celeba"]["expression"])[:, EXPRESSIONS.index("happiness")]
    return {
        "FER+": agree[single_top(votes)].mean(),
        "age error": age_error(said["utkface"]["age"], held_out["utkface"]),
        "AUC for smiling": roc_auc_score(celeba["smiling"], happiness),
        "AUC for young": roc_auc_score(celeba["young"], -years),
    }


def age_error(logits: Array, faces: LabelledFaces) -> float:
    return float(abs(age_estimates(softmax(logits))[:, 0] - faces.targets["age"]).mean())


def sex_accuracy(logits: Array, faces: LabelledFaces) -> float:
    male = faces.targets["male"]
    return float(((logits > 0) == male)[~np.isnan(male)].mean())
