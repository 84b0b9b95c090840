"""`--summary`: one row for each video and track."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mien.files import replacing
from mien.geometry import Array
from mien.results import Face
from mien.results.answers import Answer, Cell
from mien.results.face import ANSWERS, starting_with
from mien.tables.blinks import Blinks
from mien.tables.writing import csv_line, write_csv
from mien.text import encodable

_TRACK_COLUMNS = ("source", "track", "start", "end", "seconds", "frames")
_BLINK_COLUMNS = ("blinks", "blinks_per_minute")
_ORDER = starting_with("box", "expression", "age")


@dataclass(slots=True)
class _Totals:
    start: float
    end: float = 0.0
    seconds: float = 0.0
    frames: int = 0
    sums: dict[str, Array] = field(default_factory=dict)
    blinks: Blinks = field(default_factory=Blinks)


class Summary:
    """Adds up one video's faces."""

    def __init__(self, source: str, answers: Collection[str]) -> None:
        self._source = encodable(source)
        self._answers = _summarized(answers)
        self._counts_blinks = "eyes" in answers
        self._tracks: dict[int, _Totals] = {}

    def add(self, faces: Iterable[Face], time: float, until: float) -> None:
        for face in faces:
            assert face.track is not None
            totals = self._tracks.setdefault(face.track, _Totals(time))
            for name in self._answers:
                numbers = _summable(ANSWERS[name], getattr(face, name))
                totals.sums[name] = numbers + totals.sums.get(name, 0)
            if self._counts_blinks:
                totals.blinks.see(max(face.eyes.left_open, face.eyes.right_open), time)
            totals.end = until
            totals.seconds += until - time
            totals.frames += 1

    def rows(self) -> Iterator[list[Cell]]:
        for track, totals in sorted(self._tracks.items()):
            times = (round(time, 3) for time in (totals.start, totals.end, totals.seconds))
            row: list[Cell] = [self._source, track, *times, totals.frames]
            for name, sums in totals.sums.items():
                row += ANSWERS[name].cells(_mean(ANSWERS[name], sums / totals.frames)).values()
            if self._counts_blinks:
                row += totals.blinks.cells(totals.frames, totals.seconds)
            yield row


def _summable(answer: Answer, value: Any) -> Array:
    """Angles add up as directions, so that the mean of 179° and -179° is not 0°."""
    numbers, period = np.fromiter(answer.numbers(value), float), _period(answer)
    return np.exp(2j * np.pi * numbers / period) if period else numbers


def _mean(answer: Answer, summable: Array) -> Any:
    period = _period(answer)
    numbers = np.angle(summable) * period / (2 * np.pi) if period else summable
    return answer.build(numbers.round(answer.decimals).tolist())


def _period(answer: Answer) -> float | None:
    return answer.smoothing.period if answer.smoothing else None


def write_summary(rows: Iterable[Sequence[Cell]], answers: Collection[str], path: Path) -> None:
    columns = [column for name in _summarized(answers) for column in ANSWERS[name].columns()]
    columns += _BLINK_COLUMNS if "eyes" in answers else ()
    header = [*_TRACK_COLUMNS, *columns]
    # The rows that Mien 0.2.0 stored end after the expressions.
    padded = ([*row, *[None] * (len(header) - len(row))] for row in rows)
    with replacing(path) as partial:
        write_csv(header, padded, partial)


def is_summary(path: Path) -> bool:
    header = csv_line(_TRACK_COLUMNS).encode()
    with open(path, "rb") as file:
        return file.read(len(header)) == header


def _summarized(answers: Collection[str]) -> list[str]:
    return [name for name in _ORDER if name in answers and ANSWERS[name].in_summary]
