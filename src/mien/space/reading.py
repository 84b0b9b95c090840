"""From photos to faces: finding or reading their landmarks, and putting them in one frame."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from mien.analysis.analyzer import Analyzer
from mien.datasets import Dataset, read_photos
from mien.datasets.describing import UNREADABLE, LeftOut, Progress, no_progress
from mien.datasets.landmark_files import check_counts, landmark_file, read_landmarks
from mien.datasets.main_face import find_main_face
from mien.errors import DatasetError, PictureError, UsageError
from mien.geometry import Array, Crop
from mien.media.crop import cut, fine_enough
from mien.media.picture import Picture
from mien.parallel import ordered_map
from mien.space.faces import Faces
from mien.space.framing import POINTS, outline_frame

log = logging.getLogger(__name__)

Data = str | os.PathLike[str] | Dataset

MISMATCHED = "mismatched landmarks"
# All faces are held in memory, where a fit needs about 15 bytes a pixel.
MOST_PIXELS = 10**9
_LEAST_EXTENT = 2


def as_dataset(data: Data) -> Dataset:
    return data if isinstance(data, Dataset) else read_photos(data)


@dataclass
class FaceReader:
    """Takes one face from each photo. `left_out` gathers the photos that gave none, and why.

    With `cropped`, each picture is known to be one face, tightly or loosely cut.
    """

    cropped: bool = False
    progress: Progress = no_progress
    left_out: list[LeftOut] = field(default_factory=list)

    def faces(self, data: Data, size: int = 128, points: int | None = None) -> Faces:
        """The faces of a photo, a folder, a CSV file or a data set, aligned and of one size.

        `points` is the number of landmarks that they must have.
        """
        dataset, crop = as_dataset(data), Crop(size, size)
        if len(dataset) * size**2 > MOST_PIXELS:
            raise UsageError(
                f"{len(dataset):,} faces are too many: at a size of {size}, "
                f"the limit is {MOST_PIXELS // size**2:,}"
            )

        def take(picture: Picture, landmarks: Array) -> tuple[Array, Array]:
            frame = outline_frame(landmarks)
            image, (within,) = fine_enough(picture, frame[None], crop)
            return np.asarray(cut(image, within, crop)), crop.from_picture(landmarks, frame)

        pictures, shapes, rows = np.empty((len(dataset), size, size, 3), np.uint8), [], []
        for index, (row, (pixels, shape)) in enumerate(self.visit(dataset, take, points)):
            pictures[index] = pixels
            shapes.append(shape)
            rows.append(row)
        return Faces(pictures[: len(rows)], np.array(shapes), dataset.take(np.array(rows)))

    def visit[Taken](
        self,
        dataset: Dataset,
        take: Callable[[Picture, Array], Taken],
        points: int | None = None,
        accepted: Sequence[Array] = (),
    ) -> Iterator[tuple[int, Taken]]:
        """For each row that has a face, what `take` makes of its picture and its landmarks.

        `accepted` has every row's landmarks from an earlier visit, which are not checked again.
        """
        given = dict(enumerate(accepted)) or _given_landmarks(dataset, points)
        dataset = replace(dataset, cropped=dataset.cropped or self.cropped)
        analyzer = self._analyzer if len(given) < len(dataset) else None

        def attempt(row: int) -> tuple[int, Taken] | LeftOut:
            name = str(dataset.paths[row])
            try:
                with Picture(name) as picture:
                    if row in given:
                        if not accepted and (problem := _misfit(given[row], picture.size)):
                            return LeftOut(name, MISMATCHED, f"{MISMATCHED}: {problem}")
                        return row, take(picture, given[row])
                    assert analyzer
                    main = find_main_face(analyzer.detector, picture, dataset, row)
                    if isinstance(main, str):
                        return LeftOut(name, main)
                    description = analyzer.describer.describe(picture, main)
                    return row, take(picture, description.landmarks[0])
            except PictureError as error:
                return LeftOut(name, UNREADABLE, str(error))

        missed = []
        for outcome in self.progress(ordered_map(attempt, range(len(dataset))), len(dataset)):
            if isinstance(outcome, LeftOut):
                missed.append(outcome)
            else:
                yield outcome
        if len(missed) == len(dataset):
            every = f"none of the {len(missed):,} pictures gives a face, such as "
            raise DatasetError(f"{every if len(missed) > 1 else ''}{missed[0]}")
        if missed:
            log.warning("%s of %s pictures are left out", f"{len(missed):,}", f"{len(dataset):,}")
        self.left_out += missed

    @cached_property
    def _analyzer(self) -> Analyzer:
        return Analyzer(answers=["landmarks"])


def _given_landmarks(dataset: Dataset, points: int | None) -> dict[int, Array]:
    """By row, the landmarks that come with the pictures. Refuses any that do not match."""
    if not len(dataset):
        raise DatasetError(f"{dataset.name} has no such pictures")
    label = dataset.labels.get("landmarks")
    given, counts = {}, {"the space": points} if points else {}
    for row, path in enumerate(dataset.paths):
        if label and label.kind == "points":
            given[row] = label.values[row]
            counts[str(path)] = len(given[row])
        elif file := landmark_file(Path(path)):
            given[row] = read_landmarks(file)
            counts[str(file)] = len(given[row])
        else:
            counts[f"{path}, with no .pts file,"] = POINTS
    check_counts(counts)
    return given


def _misfit(landmarks: Array, size: tuple[int, int]) -> str:
    beyond = np.maximum(-landmarks, landmarks - size).max(axis=1)
    # A face that the edge cuts has some outside, but not most, and none far away.
    if np.median(beyond) > 0 or beyond.max() > max(size):
        return f"they lie outside its {size[0]} x {size[1]} pixels"
    if np.ptp(landmarks, axis=0).min() < _LEAST_EXTENT:
        return "they enclose no face; they must be in pixels"
    return ""
