"""The piecewise-affine warp.

Each pixel of the result looks up its own source, so there are no holes, and triangles that share an
edge agree along it, so there are no seams. Points fixed on the border carry the mesh over the whole
picture. Inside this module a point is the complex number x + iy.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.spatial import Delaunay

from mien.errors import UsageError
from mien.geometry import Array, to_complex, to_points
from mien.space.faces import as_bytes, as_floats
from mien.space.sampling import pixel_centres, sample

# On so coarse a grid the arithmetic is exact, so no pixel can fall between two triangles.
_SUBPIXELS = 4096
_ANCHORS_A_SIDE = 4


class Warp:
    """Moves faces to and from `mean_shape`, (points, 2), in pictures of `size`, (height, width).

    `triangles` index the landmarks and then the `anchors`. Default: Delaunay's, on the mean shape.
    """

    def __init__(
        self, mean_shape: Array, size: tuple[int, ...], triangles: Array | None = None
    ) -> None:
        self.mean_shape = np.asarray(mean_shape, float)
        self.size = height, width = size
        along = np.arange(_ANCHORS_A_SIDE) / _ANCHORS_A_SIDE
        square = np.r_[along, 1 + 1j * along, 1 - along + 1j, 1j - 1j * along]
        self.anchors = to_points(square) * (width, height)
        self._centres = pixel_centres(height, width)
        if triangles is None:
            inside = self.mean_shape.clip(0.25, (width - 0.25, height - 0.25))
            triangles = Delaunay(np.r_[inside, self.anchors]).simplices
            # Where a turned face folds over itself, its middle is in front, and so is drawn last.
            middles = self._corners(inside, triangles).mean(axis=1)
            triangles = triangles[np.argsort(-abs(middles - to_complex(inside).mean()))]
        self.triangles: Array = triangles

    def to_mean(self, pictures: Array, landmarks: Array) -> Array:
        """Pictures of faces with these landmarks, each in the mean shape. Bytes stay bytes."""
        return self._each(pictures, landmarks, self.sources)

    def from_mean(self, pictures: Array, landmarks: Array) -> Array:
        """Pictures of faces in the mean shape, each with its own landmarks."""
        return self._each(pictures, landmarks, lambda own: self.sources(self.mean_shape, own))

    def sources(self, source: Array, target: Array | None = None) -> Array:
        """For each pixel of a face shaped as `target` (default: the mean), its place in one shaped
        as `source`.
        """
        owners = self._mean_owners if target is None else self._owners(target)
        corners = self._corners(self.mean_shape if target is None else target, self.triangles)
        moves = self._corners(source, self.triangles) - corners
        corners = _snapped(corners)
        (u, v), (du, dv) = (corners[:, 1:] - corners[:, :1]).T, (moves[:, 1:] - moves[:, :1]).T
        areas = _areas(corners)
        areas[areas == 0] = 1
        by_x, by_y = (du * v.imag - dv * u.imag) / areas, (dv * u.real - du * v.real) / areas
        at_origin = moves[:, 0] - by_x * corners[:, 0].real - by_y * corners[:, 0].imag
        x, y = self._centres.real, self._centres.imag
        return (by_x + 1).take(owners) * x + (by_y + 1j).take(owners) * y + at_origin.take(owners)

    def _each(self, pictures: Array, landmarks: Array, sources: Callable[[Array], Array]) -> Array:
        if pictures.shape[1:3] != self.size:
            raise UsageError(f"the pictures must be {self.size}, not {pictures.shape[1:3]}")
        if landmarks.shape != (wanted := (len(pictures), *self.mean_shape.shape)):
            raise UsageError(f"mismatched landmarks: they must be {wanted}, not {landmarks.shape}")
        warped = np.empty(pictures.shape, np.uint8 if pictures.dtype == np.uint8 else np.float32)
        for result, picture, shape in zip(warped, pictures, landmarks, strict=True):
            planes = sample(as_floats(picture), sources(shape))
            planes = as_bytes(planes) if result.dtype == np.uint8 else planes
            np.stack(list(planes), axis=1, out=result.reshape(-1, len(planes)))
        return warped

    def _corners(self, shape: Array, triangles: Array) -> Array:
        return to_complex(np.concatenate([shape, self.anchors]))[triangles]

    @cached_property
    def _mean_owners(self) -> Array:
        return self._owners(self.mean_shape)

    def _owners(self, shape: Array) -> Array:
        """The triangle that each pixel lies in, found a run of pixels at a time."""
        height, width = self.size
        corners = _snapped(self._corners(shape, self.triangles))
        # Whatever a triangle that has flipped over covers, one that has not covers too.
        upright = np.flatnonzero(_areas(corners) > 0)
        corners = np.take_along_axis(corners, corners.imag.argsort(axis=1), axis=1)[upright]
        rows, owner = _between(corners[:, 0].imag, corners[:, 2].imag, height)
        (top, middle, bottom), y = corners[owner].T, rows + 0.5
        upper = y < middle.imag
        one = _crossing(top, bottom, y)
        other = _crossing(np.where(upper, top, middle), np.where(upper, middle, bottom), y)
        columns, run = _between(np.minimum(one, other), np.maximum(one, other), width)
        owners = np.zeros(height * width, np.intp)
        owners[(rows * width)[run] + columns] = upright[owner][run]
        return owners


def _snapped(points: Array) -> Array:
    return (points * _SUBPIXELS).round() / _SUBPIXELS


def _areas(corners: Array) -> Array:
    """Twice each triangle's area, which is negative once it has flipped over."""
    return ((corners[:, 1] - corners[:, 0]).conj() * (corners[:, 2] - corners[:, 0])).imag


def _crossing(start: Array, end: Array, y: Array) -> Array:
    return start.real + (y - start.imag) * (end.real - start.real) / (end.imag - start.imag)


def _between(lows: Array, highs: Array, length: int) -> tuple[Array, Array]:
    """The pixels whose centres lie in each half-open range, and for each pixel its range."""
    firsts, ends = np.ceil(np.array([lows, highs]) - 0.5).clip(0, length).astype(np.intp)
    counts = ends - firsts
    ranges = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(ranges)) + (ends - counts.cumsum())[ranges], ranges
