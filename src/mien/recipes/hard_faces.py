"""How often to show each training face: those that the network doubts teach it the most.

Only the network's own answers count, and never the labels. Its errors would pick out the wrong
labels, and a choice by label would shift the probabilities that it learns.
"""

import numpy as np

from mien.analysis.describer import MALE
from mien.geometry import Array
from mien.models.model import Model
from mien.models.probability import age_estimates, sigmoid, softmax
from mien.recipes.validation import logits_of
from mien.training.faces import LabelledFaces

# The answer by which each set's faces are judged.
_ANSWERS = {"fairface": "sex", "people/heads": "sex", "ferplus": "expression"}
# An answer's doubt, from 0 to that which earns the most repeats. Votes for expressions are split.
_DOUBTS = {"sex": (0.0, 0.12), "expression": (0.15, 0.5)}
_REPEATS = (1, 5)
# A baby's sex stays in doubt however often it is shown.
_LEAST_AGE = 3


def doubt_repeats(model: Model, folder: str, faces: LabelledFaces) -> Array:
    if not (answer := _ANSWERS.get(folder)) or not len(faces):
        return np.ones(len(faces), int)
    logits = logits_of(model, faces)
    if answer == "sex":
        male = logits["sex"][:, 0] if "sex" in logits else logits["attributes"][:, MALE]
        doubts = sigmoid(-abs(male)) * (age_estimates(softmax(logits["age"]))[:, 0] >= _LEAST_AGE)
    else:
        doubts = 1 - softmax(logits[answer]).max(axis=1)
    return np.interp(doubts, _DOUBTS[answer], _REPEATS).round().astype(int)
