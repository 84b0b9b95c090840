"""Averages and morphs, which blend the photos' own pixels and need no fitted space."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from PIL import Image

from mien.datasets import Label, one_photo
from mien.errors import DatasetError, UsageError
from mien.geometry import Array, Crop
from mien.media.picture import Picture
from mien.parallel import ordered_map
from mien.space.framing import portrait_frame
from mien.space.portrait import Portrait
from mien.space.reading import Data, FaceReader, as_dataset
from mien.space.sampling import pixel_centres
from mien.space.warp import Warp

Photo = str | os.PathLike[str]

# The oval's centre and half-axes and the width of its soft edge, as shares of the picture's side.
_OVAL_CENTRE = 0.5 + 0.55j
_OVAL_WIDTH, _OVAL_HEIGHT = 0.225, 0.315
_OVAL_EDGE = 0.012
_GREY = 128


def average(
    data: Data, size: int = 512, oval: bool = False, reader: FaceReader | None = None
) -> Image.Image:
    """The mean of the faces' pixels, once each is warped to their mean shape."""
    dataset, reader, crop = as_dataset(data), reader or FaceReader(), Crop(size, size)
    rows, shapes = zip(*reader.visit(dataset, lambda _, landmarks: landmarks), strict=True)
    mean = np.mean([crop.from_picture(shape, portrait_frame(shape)) for shape in shapes], axis=0)
    warp = Warp(mean, (size, size))

    def warped(picture: Picture, landmarks: Array) -> tuple[Array, Array]:
        portrait = Portrait(picture, landmarks, size)
        return portrait.at(warp.sources(portrait.landmarks))

    # The photos are read a second time, so that memory does not grow with their number.
    known = {"landmarks": Label("points", np.array(shapes))}
    located = replace(dataset.take(np.array(rows)), labels=known)
    total, photos = np.zeros((3, size**2)), np.zeros(size**2)
    for _, (values, covered) in reader.visit(located, warped):
        total += values
        photos += covered
    return _picture(total / np.maximum(photos, 1), size, oval)


def morph(
    first: Photo,
    second: Photo,
    steps: int = 11,
    only: Literal["shape", "texture"] | None = None,
    size: int = 512,
    oval: bool = False,
    reader: FaceReader | None = None,
) -> Iterator[Image.Image]:
    """`steps` pictures, evenly from one aligned face to the other, both included.

    With `only`, just that changes, and the rest stays the first face's.
    """
    if steps < 2:
        raise UsageError(f"a morph needs 2 steps or more, not {steps}")
    if only not in (None, "shape", "texture"):
        raise UsageError(f"only is 'shape' or 'texture', not {only!r}")
    start, end = (_portrait(photo, size, reader or FaceReader()) for photo in (first, second))
    if len(start.landmarks) != len(end.landmarks):
        raise DatasetError(
            f"mismatched landmarks: {first} has {len(start.landmarks)}, "
            f"but {second} has {len(end.landmarks)}"
        )
    # One mesh serves every step, so nothing jumps between them.
    warp = Warp((start.landmarks + end.landmarks) / 2, (size, size))

    def step(share: float) -> Image.Image:
        moved, blended = (0 if only == other else share for other in ("texture", "shape"))
        shape = (1 - moved) * start.landmarks + moved * end.landmarks
        values = [
            weight * portrait.at(warp.sources(portrait.landmarks, shape))[0]
            for portrait, weight in ((start, 1 - blended), (end, blended))
            if weight
        ]
        return _picture(np.sum(values, axis=0), size, oval)

    return ordered_map(step, np.linspace(0, 1, steps).tolist())


def _portrait(photo: Photo, size: int, reader: FaceReader) -> Portrait:
    ((_, portrait),) = reader.visit(one_photo(photo), partial(Portrait, size=size))
    return portrait


def _picture(values: Array, size: int, oval: bool) -> Image.Image:
    if oval:
        offsets = pixel_centres(size, size) / size - _OVAL_CENTRE
        radii = np.hypot(offsets.real / _OVAL_WIDTH, offsets.imag / _OVAL_HEIGHT)
        values = _GREY + (values - _GREY) * ((1 - radii) * _OVAL_WIDTH / _OVAL_EDGE).clip(0, 1)
    planes = (values.clip(0, 255) + 0.5).astype(np.uint8).reshape(3, size, size)
    return Image.merge("RGB", [Image.fromarray(plane) for plane in planes])
