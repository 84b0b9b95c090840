"""Expression, age and sex, which both face networks learn: losses, figures and calibration."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mien.analysis.describer import MALE
from mien.evaluation.metrics import single_top
from mien.geometry import Array
from mien.models.calibration import calibrate_ages, calibrate_votes
from mien.models.card import OutputHead
from mien.models.probability import age_estimates, softmax
from mien.results import EXPRESSIONS
from mien.training.batches import Batch
from mien.training.faces import LabelledFaces
from mien.training.losses import partial_loss

EXPRESSION = OutputHead("expression", "classes", "expression", EXPRESSIONS)
AGE, AGE_INTERVAL = (OutputHead(name, "years", "age") for name in ("age", "age_interval"))
# The sets whose validation faces judge and calibrate a network.
HELD_OUT = ("ferplus", "utkface", "all_age_faces", "fairface", "celeba")
# The mean of the two networks errs less than either, so that its interval then holds 80%.
_AGE_COVERAGE = 0.78
# The estimate errs least with some of the pull towards young adults left in. The interval holds
# every age about equally often only once all of it is gone, and calibration has sharpened it.
_UNDONE_AGE_PRIORS = {AGE: 0.5, AGE_INTERVAL: 1.2}

HeldOut = Mapping[str, LabelledFaces]
# For each of those sets, a network's outputs.
Outputs = Mapping[str, Mapping[str, Array]]
Terms = Mapping[str, tuple[Callable[[Tensor, Tensor], Tensor], float]]


def named_outputs(network: Any, pixels: Tensor) -> dict[str, Tensor]:
    """A network's outputs, and those of their parts that have a loss of their own."""
    outputs = dict(zip(network.OUTPUTS, network(pixels), strict=True))
    if "attributes" in outputs:
        outputs["sex"] = outputs["attributes"][:, MALE, None]
    if "quality" in outputs:
        outputs["covers"], outputs["soundness"] = outputs["quality"].split([2, 1], dim=1)
    return outputs


def weighted_losses(terms: Terms, outputs: Mapping[str, Tensor], batch: Batch) -> dict[str, Tensor]:
    """Each term that some view of the batch has a target for."""
    losses = {}
    for name, (loss, weight) in terms.items():
        if name in batch:
            each = batch.get(f"{name} weight", torch.ones_like(batch[name])).nan_to_num(1)[:, 0]
            losses[name] = weight * partial_loss(loss, outputs[name], batch[name], each)
    return losses


def calibrated_heads(held_out: HeldOut, outputs: Outputs) -> tuple[OutputHead, ...]:
    votes = held_out["ferplus"].targets["expression"]
    exact = [name for name in ("utkface", "all_age_faces") if name in held_out]
    logits = np.concatenate([outputs[name]["age"] for name in exact])
    ages = np.concatenate([held_out[name].targets["age"] for name in exact])
    return (
        calibrate_votes(EXPRESSION, outputs["ferplus"]["expression"], votes),
        *(
            calibrate_ages(head, logits, ages, _AGE_COVERAGE, undone)
            for head, undone in _UNDONE_AGE_PRIORS.items()
        ),
    )


def sexes(held_out: HeldOut, outputs: Outputs) -> tuple[Array, Array]:
    """The logits and labels of as many faces from each set, so that no set rules a calibration."""
    known = {
        name: faces.targets["male"] for name, faces in held_out.items() if "male" in faces.targets
    }
    count = 2000
    logits = np.concatenate([outputs[name]["sex"][:count] for name in known])
    return logits, np.concatenate([male[:count] for male in known.values()])


def figures(held_out: HeldOut, outputs: Outputs) -> dict[str, float]:
    measured = {}
    for name, faces in held_out.items():
        true, logits = faces.targets, outputs[name]
        if "expression" in true:
            agree = logits["expression"].argmax(axis=1) == true["expression"].argmax(axis=1)
            measured[name] = agree[single_top(true["expression"])].mean()
        if "male" in true:
            right = (logits["sex"][:, 0] > 0) == true["male"]
            measured[f"{name} sex"] = right[~np.isnan(true["male"])].mean()
        if "age" in true:
            years, ages = age_estimates(softmax(logits["age"]))[:, 0], true["age"]
            if ages.ndim == 1:
                measured[f"{name} age error"] = abs(years - ages).mean()
            else:
                inside = (ages[:, 0] <= years.round()) & (years.round() <= ages[:, 1])
                measured[f"{name} age band"] = inside.mean()
    return measured
