"""A photo's own pixels around a face, for averages and morphs."""

from math import ceil

import numpy as np
from PIL import Image

from mien.geometry import Array, Crop
from mien.media.picture import Picture
from mien.space.framing import portrait_frame
from mien.space.sampling import sample_rgba

# Pixels that the filters read around a position.
_MARGIN = 4
# Beyond a photo's edge, detail fades over this share of the side, into a wash of so many patches.
_FADE = 0.03
_WASH = (6, 6)


class Portrait:
    """`landmarks` are in the pixels of the aligned picture, which is `size` square.

    Aligning and warping are one reading of the photo, so a morph's middle is as sharp as its ends.
    A `rough` portrait is read with plainer filters, in a fraction of the time.
    """

    def __init__(self, picture: Picture, landmarks: Array, size: int, rough: bool = False) -> None:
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
        smoothing = Image.Resampling.BOX if rough else Image.Resampling.LANCZOS
        region = image.resize((width, height), smoothing, (left, top, right, bottom))
        scale = width / (right - left), height / (bottom - top)
        corners -= complex(left, top)
        across = _lacking(corners.real * scale[0], width)
        down = _lacking(corners.imag * scale[1], height)
        region = _extended(region, across, down, _FADE * size * abs(step) / reduction)
        # Enlarged once by a sharp filter, it can be read by a quick linear one.
        zoom = 1 if rough else 2
        if not rough:
            region = region.resize((zoom * region.width, zoom * region.height), smoothing)
        self._pixels = np.frombuffer(region.tobytes(), np.uint8).reshape(region.height, -1, 4)
        self._origin, self._step = complex(corners[0]), step
        self._scale = zoom * scale[0], zoom * scale[1]
        self._shift = zoom * across[0], zoom * down[0]

    def at(self, positions: Array) -> tuple[Array, Array]:
        """The (3, n) values of 0 to 255 at places in the aligned picture, and a weight for each,
        which is nearly 0 beyond the photo's edge.
        """
        places = self._origin + self._step * positions.astype(np.complex64)
        x = places.real * self._scale[0] + self._shift[0]
        y = places.imag * self._scale[1] + self._shift[1]
        values = sample_rgba(self._pixels, x, y)
        return values[:3], values[3] + 1


def _extent(coordinates: Array, margin: float, limit: int) -> tuple[int, int]:
    low = int(np.clip(coordinates.min() - margin, 0, limit - 1))
    return low, int(np.clip(coordinates.max() + margin + 1, low + 1, limit))


def _lacking(coordinates: Array, length: int) -> tuple[int, int]:
    return max(ceil(-coordinates.min()), 0), max(ceil(coordinates.max() - length), 0)


def _extended(
    region: Image.Image, across: tuple[int, int], down: tuple[int, int], fade: float
) -> Image.Image:
    """Padded with a wash of its edges' colours, since a border would haunt every blend.

    The fourth channel tells photo from padding. It is no alpha, which Pillow would multiply in.
    """
    if not any(across + down):
        return region.convert("RGBX")
    streaked = Image.fromarray(np.pad(np.asarray(region), (down, across, (0, 0)), "edge"))
    wash = streaked.resize(_WASH, Image.Resampling.BOX).resize(
        streaked.size, Image.Resampling.BILINEAR
    )
    rows, columns = (
        (1 - np.r_[np.arange(before, 0, -1), np.zeros(length), 1 : after + 1] / fade).clip(0, 1)
        for length, (before, after) in ((region.height, down), (region.width, across))
    )
    nearness = Image.fromarray((255 * np.outer(rows, columns)).astype(np.uint8))
    return Image.merge("RGBX", [*Image.composite(streaked, wash, nearness).split(), nearness])
