"""Cutting the inputs into chunks, and the Parquet part that each chunk becomes."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

import pyarrow.parquet

from mien.batch.cluster.crashes import FATAL
from mien.batch.entry import Input
from mien.files import replacing
from mien.results.answers import Cell
from mien.results.rows import Columns, Row
from mien.tables.writing import write_parquet

PART_NAME = re.compile(r"part-\d{7}-(?P<digest>[0-9a-f]{16})\.parquet")

# A chunk holds one to three times its size.
_SIZES = (16, 1024)
_REPORT_KEY = "mien"
_ROWS_A_BATCH = 4096


class Chunk(NamedTuple):
    """`digest` covers its files' paths, sizes and times of change, and the run's settings."""

    position: int
    digest: str
    inputs: list[Input]

    @property
    def name(self) -> str:
        return f"part-{self.position:07}-{self.digest}.parquet"

    def waiting(self, folder: Path) -> list[Input]:
        """All its inputs or, once it has a part, those that failed without killing workers."""
        if not (folder / self.name).exists():
            return self.inputs
        failed = {
            source for source, cause in Report.read(folder / self.name).errors if cause != FATAL
        }
        return [item for item in self.inputs if item.source in failed]


class Report(NamedTuple):
    """What a part says of itself in its metadata: counts, (source, cause) pairs and the summary."""

    tally: dict[str, int]
    errors: list[tuple[str, str]]
    tracks: list[list[Cell]]

    def notes(self) -> dict[str, str]:
        return {_REPORT_KEY: json.dumps(self)}

    @classmethod
    def read(cls, part: Path) -> Self:
        with open(part, "rb") as file:
            notes = pyarrow.parquet.read_metadata(file).metadata
        return cls(*json.loads(notes[_REPORT_KEY.encode()]))


def read_rows(part: Path, names: list[str] | None = None) -> Iterator[Row]:
    with open(part, "rb") as file:
        for batch in pyarrow.parquet.ParquetFile(file).iter_batches(_ROWS_A_BATCH, columns=names):
            yield from batch.to_pylist()


def write_rows(rows: Iterable[Row], columns: Columns, part: Path, report: Report) -> None:
    with replacing(part) as partial:
        write_parquet(rows, columns, partial, report.notes)
        # A machine that loses power must not leave a named part with no content.
        with open(partial, "r+b") as written:
            os.fsync(written)


def has_video(part: Path) -> bool:
    return "frame" in _column_names(part)


def keep_absent_rows(part: Path, is_absent: Callable[[str], bool], columns: Columns) -> str | None:
    """Cut a part down to the finished sources that are out of reach, and return its new name."""
    places = {(row["source"], not row["error"]) for row in read_rows(part, ["source", "error"])}
    absent = {source for source, is_good in places if is_good and is_absent(str(source))}
    if not absent:
        return None
    if absent == {source for source, _ in places} and _column_names(part) == list(columns):
        # Left as it is, it needs no work when its files are back.
        return part.name
    report = Report({}, [], Report.read(part).tracks)
    # Renamed first, it can never pass for its whole chunk.
    position = part.name.split("-")[1]
    part = part.rename(part.with_name(f"part-{position}-{os.urandom(8).hex()}.parquet"))
    write_rows((row for row in read_rows(part) if row["source"] in absent), columns, part, report)
    return part.name


def _column_names(part: Path) -> list[str]:
    with open(part, "rb") as file:
        return pyarrow.parquet.read_schema(file).names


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
