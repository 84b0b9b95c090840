"""A teacher's answers for the very views that a network is learning from.

A network soon learns which set a picture came from, so a task that is taught on one set fails on
the others. The teacher gives every face every answer, and is less sure where a view is blurred or
covered. It also softens true labels, whose noise a small network would learn by heart.
"""

import logging
from collections.abc import Collection

import torch
from torch import nn

from mien.recipes.shared_answers import named_outputs
from mien.recipes.teachers.clip import TeacherNetwork
from mien.recipes.workspace import Workspace
from mien.training.batches import Batch
from mien.training.tensors import load_weights

# A true label's share of its target. The teacher has the rest.
TRUE_SHARES = {
    "attributes": 0.4,
    "expression": 0.4,
    "age": 0.4,
    "sex": 0.5,
    "eyes": 0.4,
    "covers": 0.6,
}
_CLASSES = ("expression", "age")
# How much a face with no true label counts.
_TAUGHT_WEIGHT = 0.5


def load_teacher(workspace: Workspace, student: str, network: type[nn.Module]) -> nn.Module:
    """The fine-tuned CLIP or, where none was trained, the student as the run finds it."""
    if (path := workspace.out / "teacher.safetensors").exists():
        return load_weights(TeacherNetwork(), path)
    logging.getLogger(__name__).info("there is no %s, so the network teaches itself", path)
    return load_weights(network(), workspace.newest(f"{student}.safetensors"))


@torch.no_grad()
def with_taught_targets(batch: Batch, teacher: nn.Module, names: Collection[str]) -> Batch:
    """It teaches the views that are marked `teachable`."""
    pixels, taught = batch["pixels"], dict(batch)
    outputs = named_outputs(teacher.to(pixels.device), pixels)
    for name in TRUE_SHARES.keys() & names:
        logits = outputs[name].float()
        guess = logits.softmax(dim=1) if name in _CLASSES else logits.sigmoid()
        true = batch.get(name, torch.full_like(guess, torch.nan))
        target = torch.where(true.isnan(), guess, guess.lerp(true, TRUE_SHARES[name]))
        taught[name] = torch.where(batch["teachable"] == 1, target, true)
        taught[f"{name} weight"] = torch.where(true.isnan().all(1, True), _TAUGHT_WEIGHT, 1.0)
    return taught
