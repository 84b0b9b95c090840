"""Cutting the inputs into chunks, and the Parquet part that each chunk becomes."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

import pyarrow.parquet

from mien.output.entry import Input
from mien.output.rows import Value

PART_NAME = re.compile(r"part-\d{7}-(?P<digest>[0-9a-f]{16})\.parquet")

# A chunk holds one to three times its size.
_SIZES = (16, 1024)
_REPORT_KEY = "mien"


class Chunk(NamedTuple):
    """`digest` covers its files' paths, sizes and times of change, and the run's settings."""

    position: int
    digest: str
    inputs: list[Input]

    @property
    def name(self) -> str:
        return f"part-{self.position:07}-{self.digest}.parquet"


class Report(NamedTuple):
    """What a part says of itself in its metadata: counts, (source, cause) pairs and the summary."""

    tally: dict[str, int]
    errors: list[tuple[str, str]]
    tracks: list[list[Value]]

    def notes(self) -> dict[str, str]:
        return {_REPORT_KEY: json.dumps(self)}

    @classmethod
    def read(cls, part: Path) -> Self:
        with open(part, "rb") as file:
            notes = pyarrow.parquet.read_metadata(file).metadata
        return cls(*json.loads(notes[_REPORT_KEY.encode()]))


def chunks(inputs: Iterable[Input], settings: str) -> Iterator[Chunk]:
    for position, group in enumerate(_groups(inputs)):
        content = json.dumps([settings, [(item.source, item.stamp) for item in group]])
        yield Chunk(position, hashlib.sha256(content.encode()).hexdigest()[:16], group)


def _groups(inputs: Iterable[Input]) -> Iterator[list[Input]]:
    """A video goes alone. Otherwise paths decide the cuts, so a new file moves only those near it.

    Sizes grow as the root of the count so far: a small run still keeps every worker busy, and a
    huge one makes few files.
    """
    group: list[Input] = []
    for item in inputs:
        if item.is_video and group:
            yield group
            group = []
        group.append(item)
        size = min(max(2 ** (item.number.bit_length() // 2), _SIZES[0]), _SIZES[1])
        draw = int.from_bytes(hashlib.sha256(os.fsencode(item.source)).digest()[:4])
        may_end = len(group) > size and draw % size == 0
        if item.is_video or may_end or len(group) >= 3 * size:
            yield group
            group = []
    if group:
        yield group
