"""`--summary`: one row for each video and track."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mien.files import replacing
from mien.geometry import Array
from mien.results import Face
from mien.results.answers import Cell
from mien.results.face import ANSWERS, COLUMN_ORDER
from mien.tables.writing import csv_line, write_csv
from mien.text import encodable

_TRACK_COLUMNS = ("source", "track", "start", "end", "seconds", "frames")


@dataclass(slots=True)
class _Totals:
    start: float
    end: float = 0.0
    seconds: float = 0.0
    frames: int = 0
    sums: dict[str, Array] = field(default_factory=dict)


class Summary:
    """Adds up one video's faces."""

    def __init__(self, source: str, answers: Collection[str]) -> None:
        self._source = encodable(source)
        self._answers = _summarized(answers)
        self._tracks: dict[int, _Totals] = {}

    def add(self, faces: Iterable[Face], time: float, until: float) -> None:
        for face in faces:
            assert face.track is not None
            totals = self._tracks.setdefault(face.track, _Totals(time))
            for name in self._answers:
                numbers = np.fromiter(ANSWERS[name].numbers(getattr(face, name)), float)
                totals.sums[name] = numbers + totals.sums.get(name, 0)
            totals.end = until
            totals.seconds += until - time
            totals.frames += 1

    def rows(self) -> Iterator[list[Cell]]:
        for track, totals in sorted(self._tracks.items()):
            times = (round(time, 3) for time in (totals.start, totals.end, totals.seconds))
            row: list[Cell] = [self._source, track, *times, totals.frames]
            for name, sums in totals.sums.items():
                answer = ANSWERS[name]
                mean = answer.build((sums / totals.frames).round(answer.decimals).tolist())
                row += answer.cells(mean).values()
            yield row


def write_summary(rows: Iterable[Sequence[Cell]], answers: Collection[str], path: Path) -> None:
    columns = [column for name in _summarized(answers) for column in ANSWERS[name].columns()]
    with replacing(path) as partial:
        write_csv([*_TRACK_COLUMNS, *columns], rows, partial)


def is_summary(path: Path) -> bool:
    header = csv_line(_TRACK_COLUMNS).encode()
    with open(path, "rb") as file:
        return file.read(len(header)) == header


def _summarized(answers: Collection[str]) -> list[str]:
    return [name for name in COLUMN_ORDER if name in answers and ANSWERS[name].in_summary]
