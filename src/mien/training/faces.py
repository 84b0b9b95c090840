"""Faces with their targets, and random views of them for a network to learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image

from mien.geometry import MIRRORED_68, Array, Crop
from mien.media.crop import cut
from mien.training import augment


@dataclass(frozen=True)
class LabelledFaces:
    """`pictures` holds paths of small files, or arrays cut from large ones.

    `targets` has NaN for what is unknown, and its landmarks are in the pictures' pixels.
    """

    pictures: Sequence[str] | Sequence[Array] | Array
    frames: Array
    targets: Mapping[str, Array]

    def __len__(self) -> int:
        return len(self.frames)

    def open(self, row: int) -> Image.Image:
        picture = self.pictures[row]
        if isinstance(picture, str):
            return Image.open(picture).convert("RGB")
        return Image.fromarray(picture)


@dataclass(frozen=True)
class Variation:
    """How much views differ. `jitter` and `colour` are amounts, and the rest are chances."""

    jitter: float = 1.0
    colour: float = 1.0
    window: float = 0.25
    grey: float = 0.15
    soften: float = 0.25
    occlude: float = 0.15
    roughen: float = 0.12
    mirror: float = 0.5


@dataclass(frozen=True)
class View:
    """Landmarks among the `targets` are fractions of the crop."""

    image: Image.Image
    targets: dict[str, Array]
    softened: float


def draw_view(
    faces: LabelledFaces, row: int, crop: Crop, variation: Variation, random: Generator
) -> View:
    frame = augment.jitter(faces.frames[row], random, variation.jitter * random.uniform(0.3, 1.4))
    image = cut(faces.open(row), frame, crop)
    targets = {name: values[row] for name, values in faces.targets.items()}
    if "landmarks" in targets:
        targets["landmarks"] = crop.from_picture(targets["landmarks"], frame) / image.size
    if random.random() < 0.8:
        image = augment.recolour(image, random, variation.colour, variation.grey)
    if random.random() < variation.occlude:
        image = augment.occlude(image, random)
    if random.random() < variation.window:
        image = augment.keep_window(image, _window_box(crop, random.uniform(0.42, 0.8, 4)))
    softened = augment.log_uniform(random, 1.2, 6) if random.random() < variation.soften else 1.0
    if softened > 1:
        # The factor is the face's, whatever share of the crop it takes.
        blur = augment.defocus if random.random() < 0.35 else augment.soften
        image = blur(image, max(softened * crop.width / crop.span / 77, 1.05))
    if random.random() < variation.roughen:
        image = augment.roughen(image, random)
    if random.random() < variation.mirror:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        if "landmarks" in targets:
            targets["landmarks"] = mirrored_landmarks(targets["landmarks"])
    return View(image, targets, softened)


def stacked(views: Sequence[View]) -> dict[str, Array]:
    """The views' `pixels` and each of their targets, with NaN for the views that lack it."""
    batch = {"pixels": np.stack([np.asarray(view.image) for view in views])}
    for row, view in enumerate(views):
        for name, value in view.targets.items():
            if name not in batch:
                batch[name] = np.full((len(views), np.size(value)), np.nan, np.float32)
            batch[name][row] = np.ravel(value)
    return batch


def _window_box(crop: Crop, reach: Array) -> Array:
    """The box in a crop that reaches left, up, right and down from the face's centre, in frames."""
    corners = (reach * (-1, -1, 1, 1)).reshape(2, 2)
    return (
        crop.from_picture(corners, np.array([0j, 1])).ravel().clip(0, [crop.width, crop.height] * 2)
    )


def mirrored_landmarks(fractions: Array) -> Array:
    return fractions[..., MIRRORED_68, :] * (-1, 1) + (1, 0)
