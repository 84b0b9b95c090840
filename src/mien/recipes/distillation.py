"""A network's own answers, as a run finds it, for the views that lack a label.

A network soon learns which set a picture came from, so a task that is taught on one set fails on
the others. This keeps what it knows on them. Its mistakes about sex are not handed on.
"""

from collections.abc import Collection

import torch
from torch import nn

from mien.recipes.shared_answers import named_outputs
from mien.training.batches import Batch

# A true label's share of its target. Ages are noisy, and a small network learns noise by heart.
_TRUE_SHARES = {"attributes": 1.0, "expression": 1.0, "age": 0.85}
_CLASSES = ("expression", "age")
# How much a face with no true label counts.
_TAUGHT_WEIGHT = 0.5


@torch.no_grad()
def taught(batch: Batch, teacher: nn.Module, names: Collection[str]) -> Batch:
    """The batch with targets of these names for the views that are marked `teachable`."""
    pixels, filled = batch["pixels"], dict(batch)
    outputs = named_outputs(teacher.to(pixels.device), pixels)
    for name in _TRUE_SHARES.keys() & names:
        logits = outputs[name].float()
        guess = logits.softmax(dim=1) if name in _CLASSES else logits.sigmoid()
        true = batch.get(name, torch.full_like(guess, torch.nan))
        target = torch.where(true.isnan(), guess, guess.lerp(true, _TRUE_SHARES[name]))
        filled[name] = torch.where(batch["teachable"] == 1, target, true)
        filled[f"{name} weight"] = torch.where(true.isnan().all(1, True), _TAUGHT_WEIGHT, 1.0)
    return filled
