"""One pass over a data set's pictures, doing something with the labelled face of each."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from mien.analysis.analyzer import Analyzer
from mien.analysis.describer import Description
from mien.datasets import Dataset
from mien.errors import DatasetError, PictureError
from mien.evaluation.subjects import NO_FACE, NO_MAIN_FACE, find_subject
from mien.geometry import Array
from mien.media.picture import Picture
from mien.media.sources import source_name
from mien.parallel import ordered_map

Taken = TypeVar("Taken")
# Wraps items, of which there are so many, to show how far the work is.
Progress = Callable[[Iterable[Any], int], Iterable[Any]]

UNREADABLE = "unreadable"


def no_progress(items: Iterable[Any], total: int) -> Iterable[Any]:
    return items


@dataclass(frozen=True)
class LeftOut:
    source: str
    reason: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.source}: {self.detail or self.reason}"

    @property
    def missed(self) -> bool:
        return self.reason in (NO_FACE, NO_MAIN_FACE)


@dataclass(frozen=True)
class Survey(Generic[Taken]):
    """`rows` are those of the data set that have a face, and `frames` say where it is."""

    rows: Array
    frames: Array
    taken: list[Taken]
    left_out: list[LeftOut]

    def require_faces(self, earlier: Sequence[LeftOut]) -> None:
        """`earlier` holds the pictures that were left out before the survey."""
        if not self.taken:
            left_out = [*self.left_out, *earlier]
            counts = Counter(item.reason for item in left_out)
            reasons = "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())
            raise DatasetError(f"every picture is left out ({reasons}), such as {left_out[0]}")


def survey(
    dataset: Dataset,
    analyzer: Analyzer,
    take: Callable[[Picture, Description], Taken],
    progress: Progress = no_progress,
) -> Survey[Taken]:
    def visit(row: int) -> tuple[int, Array, Taken] | LeftOut:
        name = source_name(dataset.paths[row]) or f"picture {row}"
        try:
            with Picture(dataset.paths[row]) as picture:
                found = find_subject(analyzer.detector, picture, dataset, row)
                if isinstance(found, str):
                    return LeftOut(name, found)
                description = analyzer.describer.describe(picture, found.points)
                return row, description.frames["landmarks"][0], take(picture, description)
        except PictureError as error:
            return LeftOut(name, UNREADABLE, str(error))

    rows, frames, taken, left_out = [], [], [], []
    for outcome in progress(
        ordered_map(visit, range(len(dataset)), analyzer.threads), len(dataset)
    ):
        if isinstance(outcome, LeftOut):
            left_out.append(outcome)
        else:
            rows.append(outcome[0])
            frames.append(outcome[1])
            taken.append(outcome[2])
    return Survey(np.array(rows, int), np.reshape(frames, (-1, 2)), taken, left_out)
