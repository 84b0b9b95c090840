"""Whether the eyes of some hard faces are open, as a vision-language model judged by looking.

These are training and validation faces of which an earlier network was unsure: mostly narrow,
lowered and laughing eyes, which MediaPipe takes for shut. Eyes count as open where any of the
eyeball shows, and behind sunglasses. Faces that could not be judged are left out.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np

from mien.datasets.dataset import read_rows
from mien.geometry import Array
from mien.training.faces import LabelledFaces


def judged_eyes(folder: str, faces: LabelledFaces) -> Array:
    """1 for open, 0 for shut, and NaN for the faces that were not judged."""
    names = map(os.path.basename, map(str, faces.pictures))
    return np.array([_labels().get((folder, name), np.nan) for name in names])


@cache
def _labels() -> dict[tuple[str, str], float]:
    rows = read_rows(Path(__file__).with_suffix(".csv"))
    return {(row["set"], row["picture"]): float(row["open"]) for row in rows}
