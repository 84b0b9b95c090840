"""What each of the detector's cells should answer, and the loss for answering otherwise."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import distance_box_iou_loss

from mien.geometry import Array, box_centres, box_sizes, cells
from mien.recipes.scenes import TILE, Scene

BACKGROUND, IGNORED = -1, -2
# The sizes of face that strides 8, 16 and 32 answer for.
_LEAST = {8: 0, 16: 32, 32: 80}
_MOST = {8: 48, 16: 112, 32: np.inf}


def assign(scene: Scene) -> Array:
    """For each cell of a tile, the index of its face, or BACKGROUND, or IGNORED."""
    grid = cells(TILE, TILE)
    owners = np.full(len(grid), BACKGROUND)
    boxes = scene.boxes
    sizes, halves = box_sizes(boxes), (boxes[:, 2:] - boxes[:, :2]) / 2
    for stride, least in _LEAST.items():
        level = np.flatnonzero(grid[:, 2] == stride)
        faces = np.flatnonzero((sizes >= least) & (sizes < _MOST[stride]))
        if not len(faces):
            continue
        offsets = abs(grid[level, None, :2] - box_centres(boxes[faces]))
        # The reach is never under half a cell, so that even the smallest face has one.
        reach = np.clip(0.7 * halves[faces], 0.6 * stride, 1.3 * stride)
        distances = (offsets / reach).max(axis=2)
        doubtful = (offsets <= np.maximum(halves[faces], stride / 2)).all(axis=2)
        owners[level[doubtful[:, ~scene.sure[faces]].any(axis=1)]] = IGNORED
        distances[:, ~scene.sure[faces]] = np.inf
        near = distances.min(axis=1) <= 1
        owners[level[near]] = faces[distances[near].argmin(axis=1)]
    return owners


def as_targets(tiles: Sequence[Scene]) -> dict[str, Array]:
    """Each cell's `owners`, and for those that have a face, its `shapes` from the cell's centre."""
    owners = np.stack([assign(tile) for tile in tiles])
    shapes = np.concatenate(
        [tile.shapes[mine[mine >= 0]] for tile, mine in zip(tiles, owners, strict=True)]
    )
    shapes -= cells(TILE, TILE)[np.nonzero(owners >= 0)[1], None, :2]
    return {"owners": owners, "shapes": shapes.astype(np.float32)}


def detector_losses(outputs: Tensor, owners: Tensor, shapes: Tensor) -> dict[str, Tensor]:
    """Quality focal loss on the scores, DIoU on the boxes and L1 on the points."""
    true, positive, counted = shapes.flatten(1), owners >= 0, owners != IGNORED
    logits, found = outputs[:, 0].float(), outputs[:, 1:].transpose(1, 2)[positive].float()

    sizes = (true[:, 2:4] - true[:, :2]).amax(dim=1, keepdim=True)
    # The smallest faces are the most common and the least useful.
    weights = (sizes[:, 0] / 20).clamp(0.4, 1.3)
    total = weights.sum().clamp(min=10)
    errors = (found - true.nan_to_num()).abs() / sizes * ~true.isnan()
    box_loss = distance_box_iou_loss(found[:, :4], true[:, :4])

    quality, emphasis = torch.zeros_like(logits), counted.float()
    quality[positive] = (1 - box_loss.detach()).clamp(0.1, 1)
    emphasis[positive] = weights
    focus = (logits.sigmoid() - quality).square() * emphasis
    entropy = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    return {
        "score": 2 * (entropy * focus).sum() / total,
        "box": ((1.5 * box_loss + 0.5 * errors[:, :4].mean(dim=1)) * weights).sum() / total,
        "points": 4 * (errors[:, 4:].mean(dim=1) * weights).sum() / total,
    }
