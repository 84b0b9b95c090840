"""The sharpness and brightness of faces, measured on their pixels."""

from functools import cache

import numpy as np
from PIL import Image

from mien.geometry import Array, face_frames, five_points
from mien.media.colour import in_srgb
from mien.media.picture import Picture

# A wider face is shrunk to this many pixels, and a narrower one is judged as it is.
_JUDGED_WIDTH = 128
# The squares around each eye and in the middle of the face, as shares of the face's width.
_EYE_SPAN, _FACE_SPAN = 0.375, 0.6
_LEAST_EYE_PIXELS = 24
_BRIGHTNESS_SAMPLES = (16, 16)
# Differences are taken between pixels this far to either side.
_NEAR, _FAR = 1, 2
# Taking this many variances of the grain off a squared rise cancels its effect, on average.
_GRAIN_WEIGHT = 4
# On training photos, faces start to look soft at the middle pair.
_STEEPNESS, _SHARPNESS = (0.5, 0.625, 0.85), (0.0, 0.5, 1.0)


def sharpness_and_brightness(picture: Picture, landmarks: Array) -> Array:
    """(n, 2) values from 0 to 1, for faces with these (n, 68, 2) landmarks."""
    values = np.empty((len(landmarks), 2))
    if not len(landmarks):
        return values
    points = five_points(landmarks)
    points[~np.isfinite(points)] = 0
    frames = face_frames(points)
    widths, every = np.abs(frames[:, 1]), points.reshape(-1, 2)
    margin = max(_FACE_SPAN * widths.max() / 2, _LEAST_EYE_PIXELS)
    box = [*every.min(axis=0) - margin, *every.max(axis=0) + margin]
    image, factor, corner = picture.stored_part(box, widths.min() / _JUDGED_WIDTH)
    points, frames = (points - (corner.real, corner.imag)) / factor, (frames - (corner, 0)) / factor
    faces = zip(points[:, :2].tolist(), frames.tolist(), strict=True)
    for row, (eyes, (centre, axis)) in enumerate(faces):
        steepness = _steepness(_eye_patches(image, eyes, abs(axis)))
        values[row] = steepness, _brightness(image, centre, abs(axis))
    values[:, 0] = np.interp(values[:, 0], _STEEPNESS, _SHARPNESS)
    return values


def _eye_patches(image: Image.Image, eyes: list[list[float]], width: float) -> Array:
    """(2, side, side) grey levels. They are not levelled, since turning pixels blurs them."""
    side = min(max(round(_EYE_SPAN * width), _LEAST_EYE_PIXELS), *image.size)
    judged = min(side, round(_EYE_SPAN * _JUDGED_WIDTH))
    # A profile or tone curve barely changes an edge's steepness, so it is not applied.
    patches = [image.crop(_square(image, x, y, side)).convert("L") for x, y in eyes]
    if judged < side:
        # Averaging whole blocks first is quicker, and is what a JPEG's reduced decoding does.
        size, hamming = (judged, judged), Image.Resampling.HAMMING
        patches = [patch.resize(size, hamming, reducing_gap=1) for patch in patches]
    levels = np.frombuffer(b"".join([patch.tobytes() for patch in patches]), np.uint8)
    return levels.astype(np.float32).reshape(2, judged, judged)


def _steepness(patches: Array) -> float:
    """How much of their rise over four pixels the strongest edges make in two.

    That is 1 for a step and 0.5 for a slope, whatever the contrast. Shake blurs one direction
    only, so the worst of four counts. The 8-norm heeds the strongest edges, and not skin texture.
    """
    side, levels = patches.shape[-1], patches.ravel()
    if side <= 2 * _FAR:
        return 0.0
    # In the flat array a neighbour is an offset, which is several times faster than 2-D slices.
    steps = [reach * step for reach in (_NEAR, _FAR) for step in (1, side - 1, side, side + 1)]
    start, stop = steps[-1], len(levels) - steps[-1]

    def shifted(step: int) -> Array:
        return levels[start + step : stop + step]

    powers = np.empty((len(steps), stop - start), np.float32)
    for step, differences in zip(steps, powers, strict=True):
        np.subtract(shifted(step), shifted(-step), out=differences)
    for _ in range(3):
        np.square(powers, out=powers)
    weights = _inner_weights(side)[start:stop]
    near, far = ((powers @ weights) ** 0.25).reshape(2, -1)
    # Photos hold next to no chessboard of single pixels, so what there is measures the grain.
    chessboard = np.abs(shifted(0) - shifted(1) - shifted(side) + shifted(side + 1))
    grain = np.pi / 8 * float(chessboard @ weights) ** 2
    # The 1 keeps the rounding of levels from counting as edges in a blank patch.
    return max(float(((near - _GRAIN_WEIGHT * grain) / (far + 1)).min()), 0.0) ** 0.5


@cache
def _inner_weights(side: int) -> Array:
    """Weights for the mean over those pixels of two patches that have all their neighbours."""
    weights = np.zeros((2, side, side), np.float32)
    weights[:, _FAR:-_FAR, _FAR:-_FAR] = 1
    return weights.ravel() / weights.sum()


def _brightness(image: Image.Image, centre: complex, width: float) -> float:
    side = min(max(round(_FACE_SPAN * width), 1), *image.size)
    box = _square(image, centre.real, centre.imag, side)
    luma = in_srgb(image.resize(_BRIGHTNESS_SAMPLES, Image.Resampling.NEAREST, box)).convert("L")
    return sum(luma.tobytes()) / (255 * luma.width * luma.height)


def _square(image: Image.Image, x: float, y: float, side: int) -> tuple[int, int, int, int]:
    """The box around a point, moved into the picture, whose border must not count as an edge."""
    left = min(max(round(x - side / 2), 0), image.width - side)
    top = min(max(round(y - side / 2), 0), image.height - side)
    return left, top, left + side, top + side
