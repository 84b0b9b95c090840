"""What a run makes of each input, and the count of it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mien.results import Result
from mien.results.answers import Cell


class Input(NamedTuple):
    """`stamp` changes when the file does."""

    number: int
    source: str
    stamp: str
    is_video: bool


class Entry(NamedTuple):
    """A picture gives one. A video gives one a frame, and then a last one.

    `result` is None where `--where` kept nothing, and in the last entry of a sound video. That
    entry holds the rows of the summary, as `tracks`. For a gallery, `thumbnails` has a JPEG in
    base64, or None, for each face. `share` is how much of the input is done. `remark` is
    something more to count, and `notes` something more for the journal to keep.
    """

    result: Result | None
    thumbnails: Sequence[str | None] = ()
    tracks: Sequence[Sequence[Cell]] = ()
    is_last: bool = True
    share: float = 1.0
    preview: str | None = None
    remark: str | None = None
    notes: Mapping[str, Any] | None = None


def count(tally: Counter[str], item: Input, entry: Entry) -> None:
    tally["frames" if not entry.is_last else "videos" if item.is_video else "pictures"] += 1
    if entry.remark:
        tally[entry.remark] += 1
    if entry.result:
        tally["faces"] += len(entry.result.faces)
        tally["failed"] += bool(entry.result.error)
