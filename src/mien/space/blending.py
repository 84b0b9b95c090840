"""Averages and morphs, which blend the photos' own pixels and need no fitted space."""

import os
from collections.abc import Iterator
from functools import partial
from math import ceil
from statistics import fmean
from typing import Literal

import numpy as np
from PIL import Image

from mien.datasets import one_photo
from mien.errors import DatasetError, UsageError
from mien.geometry import Array, Crop
from mien.media.picture import Picture
from mien.parallel import ordered_map
from mien.space import mouth
from mien.space.finishing import Finish
from mien.space.framing import portrait_frame
from mien.space.portrait import Portrait
from mien.space.reading import Data, FaceReader, as_dataset
from mien.space.warp import Warp

Photo = str | os.PathLike[str]

# A grid this much finer than a photo's holds all its detail, however it is turned.
_OVERSAMPLING = 2**0.5
# So many faces blur each other's detail far more than a plain filter does.
_MANY_FACES = 16


def average(
    data: Data,
    size: int = 512,
    oval: bool = False,
    reader: FaceReader | None = None,
    *,
    grey: bool = False,
) -> Image.Image:
    """The mean of the faces' pixels, once each is warped to their mean shape."""
    dataset, reader = as_dataset(data), reader or FaceReader()
    rows, shapes = zip(*reader.visit(dataset, lambda _, landmarks: landmarks), strict=True)
    frames = np.array([portrait_frame(shape) for shape in shapes])
    # Small photos are blended on a grid just fine enough for their detail, and enlarged once.
    side = min(size, ceil(_OVERSAMPLING * abs(frames[:, 1]).max()))
    mean = Crop(side, side).from_picture(np.array(shapes), frames).mean(axis=0)
    warp, between_lips = Warp(mean, (side, side)), mouth.inside(mean, side)

    def warped(picture: Picture, landmarks: Array) -> tuple[Array, Array]:
        portrait = Portrait(picture, landmarks, side, rough=len(rows) >= _MANY_FACES)
        values, weights = portrait.at(warp.sources(portrait.landmarks))
        if lack := mouth.shortfall(portrait.landmarks, mean, side):
            weights *= 1 - lack * between_lips
        return np.multiply(values, weights, dtype=float), weights

    # The photos are read a second time, so that memory does not grow with their number.
    total, weight = np.zeros((3, side**2)), np.zeros(side**2)
    for _, (values, weights) in reader.visit(dataset.take(np.array(rows)), warped, accepted=shapes):
        total += values
        weight += weights
    planes = map(Image.fromarray, (total / weight).astype(np.float32).reshape(3, side, side))
    enlarged = [plane.resize((size, size), Image.Resampling.LANCZOS) for plane in planes]
    return Finish(size, oval, grey).picture(np.array(enlarged).reshape(3, -1).clip(0, 255))


def morph(
    first: Photo,
    second: Photo,
    steps: int = 11,
    only: Literal["shape", "texture"] | None = None,
    size: int = 512,
    oval: bool = False,
    reader: FaceReader | None = None,
    *,
    grey: bool = False,
    match_luminance: bool = False,
) -> Iterator[Image.Image]:
    """`steps` pictures, evenly from one aligned face to the other, both included.

    With `only`, just that changes, and the rest stays the first face's. With `match_luminance`,
    each picture gets the mean of the two ends' luminance and contrast. A picture's `info` has those
    two, its `level` from 0 to 1, and the second face's share of its `shape` and `texture`.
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
    finish = Finish(size, oval, grey)

    def shares(level: float) -> tuple[float, float]:
        return 0.0 if only == "texture" else level, 0.0 if only == "shape" else level

    def blend(level: float) -> Array:
        moved, blended = shares(level)
        shape = (1 - moved) * start.landmarks + moved * end.landmarks
        ones, others = (face.at(warp.sources(face.landmarks, shape))[0] for face in (start, end))
        # What one face's mouth lacks, the other's supplies.
        lacks = [mouth.shortfall(face.landmarks, shape, size) for face in (start, end)]
        handed_over = (1 - blended) * lacks[0] - blended * lacks[1]
        weights = blended + (handed_over and handed_over * mouth.inside(shape, size))
        return ones + weights * (others - ones)

    luminance = None
    if match_luminance:
        means, deviations = zip(*(finish.luminance(blend(level)) for level in (0, 1)), strict=True)
        luminance = fmean(means), fmean(deviations)

    def step(level: float) -> Image.Image:
        picture, (moved, blended) = finish.picture(blend(level), luminance), shares(level)
        picture.info |= {"level": level, "shape": moved, "texture": blended}
        return picture

    return ordered_map(step, np.linspace(0, 1, steps).tolist())


def _portrait(photo: Photo, size: int, reader: FaceReader) -> Portrait:
    ((_, portrait),) = reader.visit(one_photo(photo), partial(Portrait, size=size))
    return portrait
