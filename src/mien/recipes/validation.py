"""Running a network on held-out faces, in training and after its export."""

from collections.abc import Callable, Sequence

import numpy as np
from torch import nn

from mien.geometry import Array, Crop
from mien.media.crop import cut
from mien.models.model import Model
from mien.training.faces import LabelledFaces
from mien.training.tensors import run_in_chunks


def runner(
    faces: LabelledFaces, crop: Crop, outputs: Sequence[str]
) -> Callable[[nn.Module], dict[str, Array]]:
    """A function that gives a network's first outputs for the faces, which are cut only once."""
    images = [
        np.asarray(cut(faces.open(row), faces.frames[row], crop)) for row in range(len(faces))
    ]
    return lambda network: dict(zip(outputs, run_in_chunks(network, images), strict=False))


def logits_of(model: Model, faces: LabelledFaces) -> dict[str, Array]:
    """The uncalibrated outputs of an exported network."""
    rows = [model.run_on(faces.open(row), faces.frames[row, None]) for row in range(len(faces))]
    return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
