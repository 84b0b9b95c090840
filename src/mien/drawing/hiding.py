"""Hiding faces. Each is replaced by a few mean colours, so that no filter can bring it back."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from mien.errors import UsageError, alternatives
from mien.geometry import Array, box_sizes

# The ellipse lies this share of a box's longer side beyond it, which takes in the box's corners
# and a profile's nose.
PADDING = 0.25
# How many colours stand for the ellipse across and down, and how they are spread over it.
_STYLES = {
    "blur": (4, Image.Resampling.BICUBIC),
    "mosaic": (8, Image.Resampling.NEAREST),
    "solid": (0, Image.Resampling.NEAREST),
}
_LEAST_CELL = 4


def check_style(style: str) -> None:
    if style not in _STYLES:
        raise UsageError(f"the style must be {alternatives(_STYLES)}, not {style!r}")


def hide(image: Image.Image, boxes: Array, style: str) -> None:
    """Change an RGB image in place."""
    cells, resampling = _STYLES[style]
    for region, mask in _ellipses(boxes, image.size):
        if cells:
            grid = tuple(min(cells, max(side // _LEAST_CELL, 1)) for side in mask.size)
            means = image.crop(region).resize((grid[0], grid[1]), Image.Resampling.BOX)
            image.paste(means.resize(mask.size, resampling), region, mask)
        else:
            image.paste((0, 0, 0), region, mask)


def _ellipses(
    boxes: Array, size: tuple[int, int]
) -> Iterator[tuple[tuple[int, int, int, int], Image.Image]]:
    """The part of the picture that each lies in, and its mask. The largest comes last."""
    sizes = box_sizes(boxes)
    padded = (boxes + PADDING * sizes[:, None] * (-1, -1, 1, 1))[sizes.argsort()]
    outlines = np.hstack([np.floor(padded[:, :2]), np.ceil(padded[:, 2:])]).astype(int)
    regions = outlines.clip(0, size * 2)
    for (x1, y1, x2, y2), region in zip(outlines.tolist(), regions.tolist(), strict=True):
        left, top, right, bottom = region
        if left < right and top < bottom:
            mask = Image.new("1", (right - left, bottom - top))
            ImageDraw.Draw(mask).ellipse((x1 - left, y1 - top, x2 - left - 1, y2 - top - 1), 1)
            yield (left, top, right, bottom), mask
