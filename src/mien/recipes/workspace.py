"""Where a recipe reads its data sets and keeps what it has worked out."""

import logging
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mien.cache import cached_arrays
from mien.datasets import Dataset, read_dataset
from mien.datasets.dataset import column, hashed_splits
from mien.geometry import Array
from mien.models.model import WEIGHTS, Model

log = logging.getLogger(__name__)

# Folders of pictures with no labels, and the share of each that is kept for benchmarks.
_UNLABELLED = {"people": 0.05, "backgrounds": 0.15, "pointing04": 0.0}
_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png")


@dataclass(frozen=True)
class Workspace:
    """`data` holds the sets, each in a folder of its own; `out` takes weights and caches.

    A step takes `batches` times the recipe's usual batch.
    """

    data: Path
    out: Path
    batches: int = 1

    def dataset(self, folder: str, split: str) -> Dataset:
        if split not in ("train", "val"):
            raise ValueError("no recipe may see test pictures")
        return read_set(self.data, folder).split(split)

    def present(self, folders: Collection[str]) -> list[str]:
        """Those of the sets that are here, so that a quick run needs only a few."""
        here = [folder for folder in folders if (self.data / folder).is_dir()]
        if absent := [folder for folder in folders if folder not in here]:
            log.info("going on without %s", ", ".join(absent))
        return here

    def newest(self, name: str) -> Path:
        """A weights file from an earlier run here, or else the shipped one."""
        return self.out / name if (self.out / name).exists() else WEIGHTS / name

    def model(self, network: str) -> Model:
        return _load(self.newest(f"{network}.onnx"))

    def cached(
        self, what: str, folder: str, split: str, compute: Callable[[], dict[str, Array]]
    ) -> dict[str, Array]:
        """A teacher is asked once. Its answers stay until `out/cache` is deleted."""
        return cached_arrays(self.cache_path(what, folder, split).with_suffix(".npz"), compute)

    def cache_path(self, what: str, folder: str, split: str) -> Path:
        pictures = f"{len(self.dataset(folder, split))} {folder.replace('/', ' ')} {split} pictures"
        return self.out / "cache" / f"{what} of {pictures}"


@cache
def read_set(data: Path, folder: str) -> Dataset:
    """A known data set, or a folder with no labels that is split by a hash of each name."""
    test_share = _UNLABELLED.get(folder.partition("/")[0])
    if test_share is None:
        return read_dataset(data / folder)
    files = sorted((data / folder).rglob("*"))
    paths = column(str(path) for path in files if path.suffix.lower() in _PICTURE_SUFFIXES)
    splits = hashed_splits(map(os.path.basename, paths), val=0.1, test=test_share)
    return Dataset(folder, paths, splits, {}, terms="non-commercial research")


def _load(path: Path) -> Model:
    return _load_version(path, path.stat().st_mtime_ns)


@cache
def _load_version(path: Path, changed: int) -> Model:
    return Model(path)
