"""The size at which a picture is searched for faces, and the tiles in which a large one is."""

from collections.abc import Iterator
from itertools import pairwise, product
from math import ceil, inf

from PIL import Image

from mien.media.picture import Picture

WORKING_SIDE = 640
# A panorama or a long screenshot is searched as finely as a picture of 16 by 9.
WORKING_SHORTER_SIDE = 360
LEAST_SIDE = 96
_TILE = 1280
# Half of the largest face that the network knows, and some of what surrounds it.
_TILE_MARGIN = 160

Window = tuple[int, int, int, int]


def working_side(size: tuple[int, int], max_side: int | None) -> float:
    """The longer side at which the search of a picture starts."""
    longer, shorter = max(size), min(size)
    if max_side:
        return max(min(longer, max_side), min(LEAST_SIDE, max_side))
    wanted = max(WORKING_SIDE, WORKING_SHORTER_SIDE * longer / shorter)
    return max(min(longer, wanted), LEAST_SIDE)


def tiles(size: tuple[int, int]) -> Iterator[tuple[Window, tuple[float, ...]]]:
    """Overlapping windows, each with the box in which it answers for a face's centre."""
    for (left, right, *across), (top, bottom, *down) in product(*map(_spans, size)):
        yield (left, top, right, bottom), (across[0], down[0], across[1], down[1])


def _spans(length: int) -> list[tuple[int, int, float, float]]:
    count = ceil(length / _TILE)
    cuts = [round(length * index / count) for index in range(count + 1)]
    return [
        (
            max(start - _TILE_MARGIN, 0),
            min(end + _TILE_MARGIN, length),
            start or -inf,
            end if end < length else inf,
        )
        for start, end in pairwise(cuts)
    ]


def resized(picture: Picture, side: float) -> Image.Image:
    """The picture with its longer side at `side`, still in its own colours."""
    reduction = max(picture.size) / side
    width, height = (max(round(length / reduction), 1) for length in picture.size)
    # A JPEG decodes at a half nearly as fast as at a quarter, which often saves decoding it again.
    image, factor = picture.stored_view(max(reduction / 2, min(reduction, 2)))
    if (blocks := int(reduction / factor / 2)) > 1:
        image, factor = image.reduce(blocks), factor * blocks
    # A reduced picture's last row and column stand for fewer pixels than the others.
    box = (0, 0, picture.size[0] / factor, picture.size[1] / factor)
    if image.size == (2 * width, 2 * height):
        return image.reduce(2)
    if reduction <= factor:
        return image.resize((width, height), Image.Resampling.BILINEAR, box)
    # The mean of two or four samples a pixel takes a fraction of the time of Pillow's filters.
    if reduction >= 2 * factor:
        return image.resize((2 * width, 2 * height), Image.Resampling.NEAREST, box).reduce(2)
    across, down = box[2] / width, box[3] / height
    first, second = (
        image.transform(
            (width, height), Image.Transform.AFFINE, (across, 0, across * way, 0, down, down * way)
        )
        for way in (-0.25, 0.25)
    )
    return Image.blend(first, second, 0.5)
