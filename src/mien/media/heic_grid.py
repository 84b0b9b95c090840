"""Finding the tiles of a HEIC's primary picture (ISO/IEC 23008-12)."""

import io
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mien.errors import PictureError

# Any other property, such as a crop or a mirror, may change how the picture is shown.
_PLAIN_PROPERTIES = {b"hvcC", b"ispe", b"colr", b"nclx", b"pixi", b"clli", b"mdcv", b"amve"}

_Properties = dict[bytes, bytes]


class Grid(NamedTuple):
    """`tiles` are HEVC pictures, row by row. `turns` are quarter turns to the left.

    `colours` is the number of the colour matrix and whether the range is full, if the file says.
    """

    tiles: list[bytes]
    tile_size: tuple[int, int]
    configuration: bytes
    turns: int
    colours: tuple[int, bool] | None


class NoPlainGridError(Exception):
    """The picture is more than a turned grid of like tiles, or the file is damaged."""


class _Fields(io.BytesIO):
    def take(self, length: int) -> bytes:
        if len(content := self.read(length)) != length:
            raise NoPlainGridError
        return content

    def number(self, length: int) -> int:
        return int.from_bytes(self.take(length))


def read_grid(content: bytes) -> Grid:
    try:
        meta = next(body for kind, body in _boxes(content) if kind == b"meta")
        boxes = dict(_boxes(meta[4:]))
        primary = int.from_bytes(boxes[b"pitm"][4:])
        items, properties = _tile_items(boxes[b"iref"])[primary], _properties(boxes[b"iprp"])
        tiles = _contents(items, _spans(boxes[b"iloc"]), content)
        whole, tile = properties[primary], properties[items[0]]
        turns = whole.pop(b"irot", b"\0")[0] & 3
        is_plain = {*whole, *tile} <= _PLAIN_PROPERTIES
        if not is_plain or any(properties[item] != tile for item in items):
            raise NoPlainGridError
        sizes, nclx = _Fields(tile[b"ispe"][4:]), (tile | whole).get(b"nclx")
        colours = (int.from_bytes(nclx[8:10]), nclx[10] >= 128) if nclx else None
        return Grid(tiles, (sizes.number(4), sizes.number(4)), tile[b"hvcC"], turns, colours)
    except (LookupError, StopIteration) as error:
        raise NoPlainGridError from error


def _contents(items: list[int], spans: dict[int, slice], content: bytes) -> list[bytes]:
    # libheif would leave such tiles blank, and say nothing.
    if any(spans[item].stop > len(content) for item in items):
        raise PictureError("damaged or truncated: the file ends before its last tile")
    if sum(spans[item].stop - spans[item].start for item in items) > len(content):
        raise NoPlainGridError
    return [content[spans[item]] for item in items]


def _boxes(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    fields = _Fields(content)
    while fields.tell() < len(content):
        length = fields.number(4)
        if length < 8:
            raise NoPlainGridError
        yield fields.take(4), fields.take(length - 8)


def _tile_items(iref: bytes) -> dict[int, list[int]]:
    """The items that each derived picture is made of."""
    width, items = 4 if iref[0] else 2, {}
    for kind, body in _boxes(iref[4:]):
        if kind == b"dimg":
            fields = _Fields(body)
            derived = fields.number(width)
            items[derived] = [fields.number(width) for _ in range(fields.number(2))]
    return items


def _properties(iprp: bytes) -> dict[int, _Properties]:
    """Each item's. A colour box that holds codes, and no profile, goes by `nclx`."""
    boxes = dict(_boxes(iprp))
    listed = [
        (b"nclx" if kind == b"colr" and body.startswith(b"nclx") else kind, body)
        for kind, body in _boxes(boxes[b"ipco"])
    ]
    fields = _Fields(boxes[b"ipma"])
    version, flags = fields.number(1), fields.number(3)
    width, mask = (2, 0x7FFF) if flags & 1 else (1, 0x7F)
    properties: dict[int, _Properties] = defaultdict(dict)
    for _ in range(fields.number(4)):
        item = fields.number(4 if version else 2)
        indices = [fields.number(width) & mask for _ in range(fields.number(1))]
        properties[item].update(listed[index - 1] for index in indices if index)
    return properties


def _spans(iloc: bytes) -> dict[int, slice]:
    """Where each item lies that is one stretch of the file."""
    fields = _Fields(iloc)
    version = fields.number(4) >> 24
    offset_width, length_width = divmod(fields.number(1), 16)
    base_width, index_width = divmod(fields.number(1), 16)
    item_width, spans = 4 if version > 1 else 2, {}
    for _ in range(fields.number(item_width)):
        item = fields.number(item_width)
        is_elsewhere = fields.number(4 if version else 2)
        base = fields.number(base_width)
        if fields.number(2) != 1:
            raise NoPlainGridError
        fields.take(index_width if version else 0)
        start = base + fields.number(offset_width)
        stop = start + fields.number(length_width)
        if not is_elsewhere:
            spans[item] = slice(start, stop)
    return spans
