"""Where a recipe reads its data sets and keeps what it has worked out."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from mien.cache import cached_arrays
from mien.datasets import Dataset, read_dataset
from mien.datasets.dataset import column, hashed_splits
from mien.geometry import Array
from mien.media.finding import Finder
from mien.models.model import WEIGHTS, Model

_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Workspace:
    """`data` holds the sets, each in a folder of its own; `out` takes weights and caches.

    A step takes `batches` times the recipe's usual batch.
    """

    data: Path
    out: Path
    batches: int = 1
    yunet: Path | None = None
    device: torch.device = _CPU

    def dataset(self, folder: str) -> Dataset:
        """A set without its test pictures, which no recipe may see."""
        dataset = read_dataset(self.data / folder)
        return dataset.take(np.isin(dataset.splits, ("train", "val")))

    def backgrounds(self, split: str) -> list[str]:
        """The optional `backgrounds` folder: pictures of anything but human faces."""
        folder = self.data / "backgrounds"
        paths = column(Finder().expand(str(folder)) if folder.is_dir() else ())
        splits = hashed_splits(map(os.path.basename, paths), val=0.1, test=0.15)
        return list(paths[splits == split])

    def newest(self, name: str) -> Path:
        """A weights file from an earlier run here, or else the shipped one."""
        return self.out / name if (self.out / name).exists() else WEIGHTS / name

    def model(self, network: str) -> Model:
        return Model(self.newest(f"{network}.onnx"))

    def cached(self, name: str, compute: Callable[[], dict[str, Array]]) -> dict[str, Array]:
        return cached_arrays(self.out / "cache" / f"{name}.npz", compute)
