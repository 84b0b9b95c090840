"""Whether the eyes of some hard faces are open, as a vision-language model judged by looking.

These are training and validation faces of which an earlier network was unsure: mostly narrow,
lowered and laughing eyes, which MediaPipe takes for shut. Eyes count as open where any of the
eyeball shows, and behind sunglasses. Faces that could not be judged are left out.
"""

from pathlib import Path

import numpy as np

from mien.datasets.dataset import read_rows
from mien.geometry import Array
from mien.training.faces import LabelledFaces

_LABELS = Path(__file__).with_suffix(".csv")


def judged_eyes(data: Path, faces: LabelledFaces) -> Array:
    """1 for open, 0 for shut, and NaN for the faces that were not judged."""
    # A name alone will not do: FairFace uses each in both of its folders.
    labels = {str(data / row["path"]): float(row["open"]) for row in read_rows(_LABELS)}
    return np.array([labels.get(str(path), np.nan) for path in faces.pictures])
