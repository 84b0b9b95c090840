"""`--summary`: one row for each video and track."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mien.files import replacing
from mien.geometry import Array
from mien.output.rows import Value, encodable
from mien.output.tables import write_csv
from mien.results import EXPRESSIONS, Face

COLUMNS = (
    *("source", "track", "start", "end", "seconds", "frames"),
    *("x1", "y1", "x2", "y2", "expression", *EXPRESSIONS),
)


@dataclass(slots=True)
class _Totals:
    """`sums` holds those of the box, and then of the expressions."""

    start: float
    sums: Array
    end: float = 0.0
    seconds: float = 0.0
    frames: int = 0


class Summary:
    """Adds up one video's faces."""

    def __init__(self, source: str) -> None:
        self._source = encodable(source)
        self._tracks: dict[int, _Totals] = {}

    def add(self, faces: Iterable[Face], time: float, until: float) -> None:
        for face in faces:
            assert face.track is not None
            values = np.array([*face.box, *face.expression.values()])
            totals = self._tracks.setdefault(face.track, _Totals(time, np.zeros_like(values)))
            totals.sums += values
            totals.end = until
            totals.seconds += until - time
            totals.frames += 1

    def rows(self) -> list[list[Value]]:
        rows: list[list[Value]] = []
        for track, totals in sorted(self._tracks.items()):
            box, expression = np.split(totals.sums / totals.frames, [4])
            times = (round(time, 3) for time in (totals.start, totals.end, totals.seconds))
            place = [self._source, track, *times, totals.frames, *box.round(1).tolist()]
            rows.append([*place, EXPRESSIONS[expression.argmax()], *expression.round(4).tolist()])
        return rows


def write_summary(rows: Iterable[Sequence[Value]], path: Path) -> None:
    with replacing(path) as partial:
        write_csv(COLUMNS, rows, partial)


def is_summary(path: Path) -> bool:
    header = ",".join(f'"{name}"' for name in COLUMNS).encode()
    with open(path, "rb") as file:
        return file.read(len(header)) == header
