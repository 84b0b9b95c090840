"""One pass over a data set's pictures, which describes the main face of each."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mien.analysis.analyzer import Analyzer
from mien.analysis.describer import Description
from mien.datasets.dataset import Dataset
from mien.datasets.main_face import NO_FACE, NO_MAIN_FACE, find_main_face
from mien.errors import DatasetError, PictureError
from mien.geometry import Array
from mien.media.picture import Picture
from mien.media.sources import source_name
from mien.parallel import ordered_map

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


def require_any(kept: int, left_out: Sequence[LeftOut]) -> None:
    if not kept:
        counts = Counter(item.reason for item in left_out).most_common()
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in counts)
        typical = next(item for item in left_out if item.reason == counts[0][0])
        raise DatasetError(f"every picture is left out ({reasons}), such as {typical}")


@dataclass(frozen=True)
class Described[Taken]:
    """`rows` are those of the data set that have a main face, and `frames` say where it is."""

    rows: Array
    frames: Array
    taken: list[Taken]
    left_out: list[LeftOut]


def describe_dataset[Taken](
    dataset: Dataset,
    analyzer: Analyzer,
    take: Callable[[Picture, Description], Taken],
    progress: Progress = no_progress,
) -> Described[Taken]:
    """Keep what `take` makes of each picture and the description of its main face."""

    def visit(row: int) -> tuple[int, Array, Taken] | LeftOut:
        name = source_name(dataset.paths[row]) or f"picture {row}"
        try:
            with Picture(dataset.paths[row]) as picture:
                main = find_main_face(analyzer.detector, picture, dataset, row)
                if isinstance(main, str):
                    return LeftOut(name, main)
                description = analyzer.describer.describe(picture, main)
                return row, description.frames["landmarks"][0], take(picture, description)
        except PictureError as error:
            return LeftOut(name, UNREADABLE, str(error))

    visits = ordered_map(visit, range(len(dataset)), analyzer.threads)
    outcomes = list(progress(visits, len(dataset)))
    left_out = [outcome for outcome in outcomes if isinstance(outcome, LeftOut)]
    kept = [outcome for outcome in outcomes if not isinstance(outcome, LeftOut)]
    rows, frames, taken = ([outcome[index] for outcome in kept] for index in range(3))
    return Described(np.array(rows, int), np.reshape(frames, (-1, 2)), taken, left_out)
