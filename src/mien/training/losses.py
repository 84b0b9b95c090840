"""Losses over batches in which each face has only some of the targets."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional


def partial_loss(
    loss: Callable[[Tensor, Tensor], Tensor],
    outputs: Tensor,
    true: Tensor,
    trust: Tensor | None = None,
) -> Tensor:
    """The mean over faces of an elementwise `loss`, summed over the targets that are not NaN."""
    outputs, true = outputs.float().flatten(1), true.flatten(1)
    weights = (~true.isnan()).float() * (1 if trust is None else trust[:, None])
    return (loss(outputs, true.nan_to_num()) * weights).sum() / weights.amax(1).sum().clamp(min=1)


def yes_no_loss(logits: Tensor, true: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, true, reduction="none")


def classes_loss(logits: Tensor, shares: Tensor) -> Tensor:
    return -shares * logits.log_softmax(dim=1)


def years_loss(logits: Tensor, shares: Tensor) -> Tensor:
    """Cross-entropy knows no near misses, so the gap between the cumulative shares is added."""
    gap = (logits.softmax(dim=1) - shares).cumsum(dim=1)
    return 0.7 * classes_loss(logits, shares) + 0.1 * gap.square()


def points_loss(found: Tensor, true: Tensor) -> Tensor:
    """Each point's distance, halved between its x and y."""
    distances = ((found - true).unflatten(1, (-1, 2)).square().sum(dim=2) + 1e-6).sqrt()
    return torch.repeat_interleave(distances, 2, dim=1) / found.shape[1]
