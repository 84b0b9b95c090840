"""How large a picture or a video's frame may be."""

from mien.errors import PictureError, UsageError

MAX_PIXELS = 300_000_000
MAX_FRAME_PIXELS = 40_000_000
# Each row and column takes memory of its own, however few pixels it has.
MAX_SIDE_PIXELS = 1_000_000


def check_max_pixels(max_pixels: int) -> None:
    if not 1 <= max_pixels <= MAX_PIXELS:
        raise UsageError(f"the pixel limit must be from 1 to {MAX_PIXELS:,}, not {max_pixels}")


def check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        limit = f"{max_pixels / 10**6:g} megapixels"
    elif max(width, height) > MAX_SIDE_PIXELS:
        limit = f"{MAX_SIDE_PIXELS:,} pixels a side"
    else:
        return
    raise PictureError(f"{width} x {height} pixels is over the limit of {limit}")
