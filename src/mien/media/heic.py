"""Choosing a HEIC's decoder. libheif gets whatever is not a sound, plain grid of tiles."""

from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import IO, TYPE_CHECKING

from PIL import Image

from mien.media.heic_grid import NoPlainGridError, read_grid

if TYPE_CHECKING:
    from mien.media.heic_tiles import Tiles

_LEAST_PYAV = 19


def decoded_tiles(image: Image.Image, file: IO[bytes]) -> "Tiles | None":
    """The tiles of a HEIC whose header has been read, if FFmpeg can stand in for libheif."""
    if "tiling" not in image.info:
        return None
    with suppress(NoPlainGridError):
        file.seek(0)
        grid = read_grid(file.read())
        pixels = image.mode, image.info["bit_depth"], image.info.get("chroma")
        if pixels == ("RGB", 8, 420) and _has_pyav():
            from mien.media.heic_tiles import Tiles

            return Tiles(grid, image.size)
    return None


@cache
def _has_pyav() -> bool:
    """Without the video extra, another package may have brought an older one."""
    if find_spec("av") is None:
        return False
    import av

    return int(av.__version__.partition(".")[0]) >= _LEAST_PYAV
