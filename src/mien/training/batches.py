"""Drawing each step's batch, in this process or in workers that keep a GPU fed."""

import sys
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from mien.geometry import Array

Draw = Callable[[Generator], Mapping[str, Array]]
Batch = Mapping[str, Tensor]


def batches(
    draw: Draw, seed: int, first_step: int, device: torch.device, workers: int
) -> Iterator[Batch]:
    steps, numbers = _Steps(draw, seed), range(first_step, sys.maxsize)
    drawn: Iterator[Batch] = map(steps.__getitem__, numbers)
    if workers:
        # Forked workers share the pictures that `draw` holds.
        drawn = iter(
            DataLoader(
                steps,
                batch_size=None,
                sampler=numbers,
                num_workers=workers,
                pin_memory=device.type == "cuda",
                multiprocessing_context="fork",
            )
        )
    for batch in drawn:
        if device.type == "cuda":
            # From pinned memory, a copy does not wait for the work that the GPU has queued.
            batch = {name: values.pin_memory() for name, values in batch.items()}
        yield {name: values.to(device, non_blocking=True) for name, values in batch.items()}


class _Steps(Dataset[Batch]):
    """Seeding each step by its number lets a resumed run draw what an unbroken one would."""

    def __init__(self, draw: Draw, seed: int) -> None:
        self._draw = draw
        self._seed = seed

    def __getitem__(self, step: int) -> Batch:
        drawn = self._draw(np.random.default_rng([self._seed, step]))
        return {name: torch.as_tensor(values) for name, values in drawn.items()}
