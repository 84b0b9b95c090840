"""A phone's tiled HEIC, which FFmpeg decodes in under half of libheif's time."""

from itertools import chain, product
from math import ceil, gcd

import av
from av.video.reformatter import ColorRange, VideoReformatter
from PIL import Image

from mien.media.heic_grid import Grid, NoPlainGridError
from mien.parallel import usable_cores

# As many as libheif takes.
_MOST_THREADS = 4
# A coded picture is padded to whole blocks, and FFmpeg pads its rows.
_PADDING = 128
# FFmpeg's names for the standard's colour matrices. 2 is unknown, which libheif takes for BT.601.
_MATRICES = {1: "ITU709", 2: "ITU601", 5: "ITU601", 6: "ITU601"}
_TURNS = (Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_180, Image.Transpose.ROTATE_270)


class Tiles:
    """Decodes them once, and makes RGB at any size. `size` is that of the turned picture."""

    def __init__(self, grid: Grid, size: tuple[int, int]) -> None:
        self._grid, self._size = grid, size
        across, down = grid.tile_size
        width, height = size[::-1] if grid.turns % 2 else size
        if not (0 < across <= width and 0 < down <= height):
            raise NoPlainGridError
        if ceil(width / across) * ceil(height / down) != len(grid.tiles):
            raise NoPlainGridError
        self._corners = []
        for top, left in product(range(0, height, down), range(0, width, across)):
            right, bottom = width - left - across, height - top - down
            turned = ((left, top), (top, right), (right, bottom), (bottom, left))
            self._corners.append(turned[grid.turns])
        self._frames = _decoded(grid)
        first = self._frames[0]
        matrix, is_full = grid.colours or (first.colorspace, first.color_range == ColorRange.JPEG)
        # Phones use the full range, and FFmpeg's conversion of the other is two levels too dark.
        if matrix not in _MATRICES or not is_full:
            raise NoPlainGridError
        self._matrix = _MATRICES[matrix]

    def stitched(self, reduction: int) -> tuple[Image.Image, int]:
        """The upright picture, reduced by no more than `reduction`, and the factor that it was."""
        turns, tile_size = self._grid.turns, self._grid.tile_size
        factor = gcd(reduction, *tile_size, *self._size)
        image = Image.new("RGB", (self._size[0] // factor, self._size[1] // factor), None)
        converter = VideoReformatter()
        # Each tile is reduced and turned alone, while it is in the processor's cache.
        for frame, (left, top) in zip(self._frames, self._corners, strict=True):
            (plane,) = converter.reformat(
                frame,
                format="rgb0",
                src_colorspace=self._matrix,
                src_color_range=ColorRange.JPEG,
                threads=1,
            ).planes
            tile = Image.frombytes(
                "RGB", tile_size, memoryview(plane), "raw", "RGBX", plane.line_size
            )
            tile = tile.reduce(factor) if factor > 1 else tile
            tile = tile.transpose(_TURNS[turns - 1]) if turns else tile
            image.paste(tile, (left // factor, top // factor))
        return image, factor


def _decoded(grid: Grid) -> list[av.VideoFrame]:
    across, down = grid.tile_size
    decoder = av.CodecContext.create("hevc", "r")
    decoder.extradata = grid.configuration
    most_pixels = (across + _PADDING) * (down + _PADDING)
    decoder.options = {"err_detect": "explode", "max_pixels": str(most_pixels)}
    decoder.thread_type, decoder.thread_count = "FRAME", min(usable_cores(), _MOST_THREADS)
    frames: list[av.VideoFrame] = []
    try:
        for packet in chain(map(av.Packet, grid.tiles), [None]):
            frames += decoder.decode(packet)
            if len(frames) > len(grid.tiles):
                break
    except av.FFmpegError as error:
        raise NoPlainGridError from error
    sound = [(one.width, one.height) == grid.tile_size and not one.is_corrupt for one in frames]
    if sound != [True] * len(grid.tiles):
        raise NoPlainGridError
    return frames
