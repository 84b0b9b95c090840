"""A photo's own pixels around a face, for averages and morphs."""

from math import ceil

import numpy as np
from PIL import Image

from mien.geometry import Array, Crop
from mien.media.picture import Picture
from mien.space.framing import portrait_frame
from mien.space.sampling import sample

# Pixels that the cubic filter reads around a position.
_MARGIN = 3


class Portrait:
    """`landmarks` are in the pixels of the aligned picture, which is `size` square.

    Aligning and warping are one reading of the photo, so a morph's middle is as sharp as its ends.
    """

    def __init__(self, picture: Picture, landmarks: Array, size: int) -> None:
        crop, frame = Crop(size, size), portrait_frame(landmarks)
        self.landmarks = crop.from_picture(landmarks, frame)
        origin, step = map(complex, crop.placement(frame))
        image, factor = picture.view(abs(step))
        origin, step = origin / factor, step / factor
        reduction = max(abs(step), 1)
        corners = origin + step * size * np.array([0, 1, 1j, 1 + 1j])
        left, right = _extent(corners.real, _MARGIN * reduction, image.width)
        top, bottom = _extent(corners.imag, _MARGIN * reduction, image.height)
        # A photo with more detail than the result can hold is smoothed first, or it would alias.
        width, height = ceil((right - left) / reduction), ceil((bottom - top) / reduction)
        region = image.resize((width, height), Image.Resampling.LANCZOS, (left, top, right, bottom))
        self._pixels = np.asarray(region)
        self._origin, self._step = origin - complex(left, top), step
        self._scale = width / (right - left), height / (bottom - top)

    def at(self, positions: Array) -> tuple[Array, Array]:
        """The (3, n) values of 0 to 255 at places in the aligned picture, and how much of each
        place the photo covers. Beyond the photo all is black.
        """
        places = self._origin + self._step * positions
        x, y = places.real * self._scale[0], places.imag * self._scale[1]
        height, width, _ = self._pixels.shape
        inward = np.minimum(np.minimum(x, width - x), np.minimum(y, height - y))
        covered = (inward / (abs(self._step) * self._scale[0]) + 0.5).clip(0, 1).astype(np.float32)
        return sample(self._pixels, x + 1j * y, cubic=True) * covered, covered


def _extent(coordinates: Array, margin: float, limit: int) -> tuple[int, int]:
    low = int(np.clip(coordinates.min() - margin, 0, limit - 1))
    return low, int(np.clip(coordinates.max() + margin + 1, low + 1, limit))
