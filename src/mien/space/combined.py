"""The combined model: a face is its shape, and its appearance once warped to the mean shape."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull
from sklearn.base import clone

from mien.errors import UsageError
from mien.geometry import Array
from mien.space import classes
from mien.space.coder import Coder, Part
from mien.space.faces import Faces, as_floats, pixel_error, shape_error, value_channel
from mien.space.linear import Eigenfaces, ShapeModes
from mien.space.warp import Warp

_CHUNK = 128
_MASK_SAMPLES = 4
# More classes than this are mostly one folder a person, and a space keeps no one person's face.
_MOST_CLASSES = 12


class FaceSpace(Coder[Faces]):
    """A code is that of `shape` (default: 10 modes), then that of `appearance` (50 eigenfaces).

    With `masked`, only what lies within the landmarks' outline is modelled. `directions_` has a
    direction for each class of the training faces' labels, by `label=class`.
    """

    shape_: Part
    appearance_: Part
    mean_shape_: Array
    triangles_: Array
    mask_: Array
    directions_: dict[str, Array]

    def __init__(
        self, shape: Part | None = None, appearance: Part | None = None, masked: bool = True
    ) -> None:
        self.shape = shape
        self.appearance = appearance
        self.masked = masked

    def check(self, count: int) -> None:
        for part in reversed(self._parts()):
            part.check(count)

    @property
    def warp(self) -> Warp:
        return Warp(self.mean_shape_, self.mask_.shape, self.triangles_)

    @property
    def layout(self) -> tuple[int, int]:
        """The `size` and `points` with which `FaceReader.faces` reads faces for this space."""
        return len(self.mask_), len(self.mean_shape_)

    def split(self, codes: Array) -> list[Array]:
        """The shape's part of codes, and the appearance's."""
        return np.split(codes, [self.shape_.n_components], axis=-1)

    def textures(self, faces: Faces) -> Array:
        """What the appearance model sees: each face in the mean shape, masked."""
        return _multiplied(self.warp.to_mean(faces.pictures, faces.landmarks), self.mask_[None])

    def direction(self, faces: Faces, label: str | None = None) -> Array:
        """A class's direction among any labelled faces."""
        _, inside = classes.two_sides(faces.dataset, label)
        return classes.direction(self.encode(faces), inside)

    def edit(self, face: Faces, direction: str | Array, amounts: Sequence[float]) -> Faces:
        """One face, moved by each amount along a class's direction, or along any code.

        The face keeps the detail that the model cannot express: only the change comes from it.
        """
        if len(face) != 1:
            raise UsageError(f"edit takes one face, not {len(face)}")
        if isinstance(direction, str):
            direction = self.directions_[classes.choose(self.directions_, direction, "the space")]
        shapes, looks = self.split(self.encode(face) + np.outer([0, *amounts], direction))
        shapes, looks = self.shape_.decode(shapes), self.appearance_.decode(looks)
        own = as_floats(self.textures(face))
        textures = (value_channel(own) if looks.ndim == 3 else own) + looks[1:] - looks[0]
        return self._rendered(textures, face.landmarks + shapes[1:] - shapes[0])

    def errors(self, faces: Faces) -> dict[str, float]:
        """How far reconstructions are from the faces, whose backgrounds are masked alike."""
        sums = np.zeros(2)
        for start in range(0, len(faces), _CHUNK):
            part = faces[start : start + _CHUNK]
            masks = np.broadcast_to(self.mask_, part.pictures.shape[:3])
            originals = _multiplied(
                as_floats(part.pictures).copy(), self.warp.from_mean(masks, part.landmarks)
            )
            rebuilt = self.reconstruct(part)
            pixels = pixel_error(rebuilt.pictures, originals)
            sums += len(part) * np.array([pixels, shape_error(rebuilt.landmarks, part.landmarks)])
        return dict(zip(("pixel_error", "shape_error"), (sums / len(faces)).tolist(), strict=True))

    def _parts(self) -> tuple[Part, Part]:
        return clone(self.shape or ShapeModes()), clone(self.appearance or Eigenfaces())

    def _fit(self, X: Faces, checkpoint: Path | None) -> Array:
        self.mean_shape_, size = X.landmarks.mean(axis=0, dtype=float), X.pictures.shape[1:3]
        self.triangles_ = Warp(self.mean_shape_, size).triangles
        self.mask_ = _outline(self.mean_shape_, size) if self.masked else np.ones(size, np.float32)
        codes = []
        self.shape_, self.appearance_ = self._parts()
        for part, items in ((self.shape_, X.landmarks), (self.appearance_, self.textures(X))):
            own = checkpoint and checkpoint.with_stem(f"{checkpoint.stem}-{part.subject}")
            codes.append(part.fit_transform(items, checkpoint=own))
        self.directions_ = _directions(X, np.hstack(codes))
        return np.hstack(codes)

    def _encode(self, X: Faces) -> Array:
        shapes = self.shape_.encode(X.landmarks)
        return np.hstack([shapes, self.appearance_.encode(self.textures(X))])

    def _decode(self, codes: Array) -> Faces:
        shapes, looks = self.split(codes)
        return self._rendered(self.appearance_.decode(looks), self.shape_.decode(shapes))

    def _rendered(self, textures: Array, shapes: Array) -> Faces:
        textures[:, self.mask_ == 0] = 0
        return Faces(self.warp.from_mean(textures, shapes), shapes)


def _outline(shape: Array, size: tuple[int, ...]) -> Array:
    """How much of each pixel lies within the landmarks' convex hull."""
    fine = Image.new("L", (size[1] * _MASK_SAMPLES, size[0] * _MASK_SAMPLES))
    corners = shape[ConvexHull(shape, qhull_options="QJ").vertices] * _MASK_SAMPLES
    ImageDraw.Draw(fine).polygon(corners.ravel().tolist(), 255)
    return as_floats(np.asarray(fine.reduce(_MASK_SAMPLES)))


def _multiplied(pictures: Array, masks: Array) -> Array:
    """In place, so that many faces take no more memory."""
    masks = np.repeat(masks[..., None], 3, axis=-1) if pictures.ndim == 4 else masks
    return np.multiply(pictures, masks, out=pictures, casting="unsafe")


def _directions(faces: Faces, codes: Array) -> dict[str, Array]:
    if not (dataset := faces.dataset):
        return {}
    few = {name for name, label in dataset.labels.items() if len(label.classes) <= _MOST_CLASSES}
    keys = [key for key, (name, _) in classes.class_keys(dataset).items() if name in few]
    return {
        key: classes.direction(codes, inside)
        for key in keys
        if classes.fewest(inside := classes.sides(dataset, key)) >= classes.LEAST_FACES
    }
