"""A teacher's answers for the very views that a network is learning from.

A network soon learns which set a picture came from, so a task that is taught on one set fails on
the others. The teacher gives every face every answer, and is less sure where a view is blurred or
covered. It also softens true labels, whose noise a small network would learn by heart.
"""

import logging
from collections.abc import Collection, Mapping
from typing import NamedTuple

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
# A network that teaches itself only keeps what it knows. Its mistakes about sex are not handed on.
_SELF_TAUGHT_TRUE_SHARES = {"attributes": 1.0, "expression": 1.0, "age": 0.85}
_CLASSES = ("expression", "age")
# How much a face with no true label counts.
_TAUGHT_WEIGHT = 0.5


class Teacher(NamedTuple):
    network: nn.Module
    true_shares: Mapping[str, float]

    @torch.no_grad()
    def teach(self, batch: Batch, names: Collection[str]) -> Batch:
        """The batch with targets of these names for the views that are marked `teachable`."""
        pixels, taught = batch["pixels"], dict(batch)
        outputs = named_outputs(self.network.to(pixels.device), pixels)
        for name in self.true_shares.keys() & names:
            logits = outputs[name].float()
            guess = logits.softmax(dim=1) if name in _CLASSES else logits.sigmoid()
            true = batch.get(name, torch.full_like(guess, torch.nan))
            target = torch.where(true.isnan(), guess, guess.lerp(true, self.true_shares[name]))
            taught[name] = torch.where(batch["teachable"] == 1, target, true)
            taught[f"{name} weight"] = torch.where(true.isnan().all(1, True), _TAUGHT_WEIGHT, 1.0)
        return taught


def load_teacher(workspace: Workspace, student: str, network: type[nn.Module]) -> Teacher:
    """The fine-tuned CLIP or, where none was trained, the student as the run finds it."""
    if (path := workspace.out / "teacher.safetensors").exists():
        return Teacher(load_weights(TeacherNetwork(), path), TRUE_SHARES)
    logging.getLogger(__name__).info("there is no %s, so the network teaches itself", path)
    path = workspace.newest(f"{student}.safetensors")
    return Teacher(load_weights(network(), path), _SELF_TAUGHT_TRUE_SHARES)
