"""Keeping what took long to work out."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from mien.files import replacing
from mien.geometry import Array

log = logging.getLogger(__name__)


def cached_arrays(path: Path, compute: Callable[[], Mapping[str, Array]]) -> dict[str, Array]:
    if not path.exists():
        log.info("working out %s", path.stem)
        arrays = compute()
        with replacing(path) as partial, open(partial, "wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
    with np.load(path) as stored:
        return dict(stored)
