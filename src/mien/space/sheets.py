"""Many faces on one picture."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mien.errors import UsageError
from mien.geometry import Array
from mien.space.combined import FaceSpace
from mien.space.faces import as_bytes

COLUMNS = 10
MOST_PIXELS = 50_000_000

_TEXT = 14
_PADDING = 6


def check_sheet(tiles: int, size: tuple[int, ...]) -> None:
    if tiles > (most := MOST_PIXELS // (size[0] * size[1])):
        raise UsageError(f"{tiles:,} faces do not fit on one picture; ask for {most:,} or fewer")


def sheet(
    rows: Sequence[Array], names: Sequence[str] = (), headers: Sequence[str] = ()
) -> Image.Image:
    """Rows of pictures, with the rows' `names` to their left and `headers` above the columns."""
    font = ImageFont.load_default(_TEXT)
    height, width = rows[0].shape[1:3]
    left = max((round(font.getlength(name)) + 2 * _PADDING for name in names), default=0)
    top = _TEXT + 2 * _PADDING if headers else 0
    page = Image.new("RGB", (left + width * max(map(len, rows)), top + height * len(rows)))
    for down, row in enumerate(rows):
        for across, tile in enumerate(as_bytes(row)):
            page.paste(Image.fromarray(tile), (left + across * width, top + down * height))
    pen = ImageDraw.Draw(page)
    for down, name in enumerate(names):
        pen.text((_PADDING, top + (down + 0.5) * height), name, "white", font, "lm")
    for across, header in enumerate(headers):
        pen.text((left + (across + 0.5) * width, top / 2), header, "white", font, "mm")
    return page


def grid(pictures: Array) -> Image.Image:
    return sheet([pictures[start : start + COLUMNS] for start in range(0, len(pictures), COLUMNS)])


def comparison(versions: dict[str, Array]) -> Image.Image:
    """Each version of some faces in a named row of its own, ten faces at a time."""
    starts = range(0, len(next(iter(versions.values()))), COLUMNS)
    rows = [pictures[start : start + COLUMNS] for start in starts for pictures in versions.values()]
    return sheet(rows, list(versions) * len(starts))


def signed(pictures: Array) -> Array:
    """Pictures of weights, each scaled so that 0 is mid-grey."""
    reach = np.quantile(abs(pictures), 0.999, axis=tuple(range(1, pictures.ndim)), keepdims=True)
    return 0.5 + pictures / np.maximum(2 * reach, 1e-12)


def traversals(
    space: FaceSpace,
    parts: Sequence[str] = ("shape", "appearance"),
    count: int | None = None,
    steps: int = 10,
) -> Image.Image:
    """The first `count` variables of each part, a row each, over two deviations either way."""
    shape, appearance = space.split(np.arange(len(space.centre_)))
    variables = {
        f"{part} {number}": variable
        for part in parts
        for number, variable in enumerate((shape if part == "shape" else appearance)[:count], 1)
    }
    check_sheet(len(variables) * steps, space.mask_.shape)
    rows = [as_bytes(space.traverse(variable, steps).pictures) for variable in variables.values()]
    return sheet(rows, list(variables), [f"{far:+.1f}" for far in np.linspace(-2, 2, steps)])
