"""From pictures and videos to results."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import groupby
from typing import cast

import numpy as np
from PIL import Image

from mien.analysis.custom import load_custom_models
from mien.analysis.describer import MALE, Describer, Description
from mien.analysis.detections import Detections
from mien.analysis.detector import Detector
from mien.analysis.settings import MIN_FACE, MIN_SCORE, Settings
from mien.errors import PictureError, UsageError
from mien.media.finding import Finder, is_video, require_video
from mien.media.picture import Picture
from mien.media.sources import Source, source_name
from mien.models.model import Model, shipped
from mien.parallel import ordered_map, usable_cores
from mien.results import ATTRIBUTES, EXPRESSIONS, Age, Face, Probabilities, Result, Sex

ModelPaths = Sequence[str | os.PathLike[str]] | str | os.PathLike[str]


class Analyzer:
    """Describes the faces in pictures and videos. Threads may share one.

    Args:
        models: model files of your own, whose answers go in each face's `custom`.
        threads: the pictures or frames that `analyze_many` works on at once. Default: one a core.
        cropped: each picture is one face, tightly or loosely cut, and gives exactly one.
        min_score: the least probability that a find is a face.
        min_face: the least length of a box's longer side, in the picture's own pixels.
        max_side: the longer side at which faces are sought. Default: 640, and finer where a
            large picture shows very small faces.
        fps: the most frames to describe in each second of a video. Default: every frame.
    """

    def __init__(
        self,
        *,
        models: ModelPaths = (),
        threads: int | None = None,
        cropped: bool = False,
        min_score: float = MIN_SCORE,
        min_face: float = MIN_FACE,
        max_side: int | None = None,
        fps: float | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise UsageError(f"threads must be 1 or more, not {threads}")
        self.threads = threads or usable_cores()
        self.settings = Settings(cropped, min_score, min_face, max_side, fps)
        self.detector = Detector(shipped("detector"))
        self.describer = Describer(shipped("face"), shipped("portrait"))
        self.custom = load_custom_models(
            [models] if isinstance(models, str | os.PathLike) else models
        )

    @property
    def networks(self) -> tuple[Model, ...]:
        return self.detector.model, self.describer.face, shipped("portrait")

    def analyze(self, source: Source) -> Result:
        """Describe a path, a file's bytes, a PIL image or an RGB array.

        Raises:
            PictureError: the picture cannot be read.
        """
        try:
            with Picture(source) as picture:
                return self.describe(picture)
        except PictureError as error:
            if name := source_name(source):
                raise PictureError(f"{name}: {error}") from error
            raise

    def analyze_many(self, sources: Iterable[Source] | Source) -> Iterator[Result]:
        """Describe pictures, videos and folders, in order: one result a picture or frame.

        What cannot be read gets a result with an `error`, in a video after its good frames.
        """
        many = [cast(Source, sources)] if _is_one(sources) else cast(Iterable[Source], sources)
        for are_videos, group in groupby(_expand(many), _is_video):
            if are_videos:
                for path in group:
                    yield from self._attempt_video(cast(str, path))
            else:
                yield from ordered_map(self._attempt, group, self.threads)

    def describe(self, picture: Picture) -> Result:
        """Describe an open picture."""
        found = self.detector.detect(picture, self.settings)
        if not len(found):
            return Result(picture.name, *picture.size)
        description = self.describer.describe(picture, found.points)
        custom: list[dict[str, Probabilities]] = [{} for _ in range(len(found))]
        for model in self.custom:
            rows = np.hstack(list(model.predict(picture, description).values())).round(4).tolist()
            for answers, row in zip(custom, rows, strict=True):
                answers[model.name] = Probabilities(zip(model.keys, row, strict=True))
        return Result(picture.name, *picture.size, faces=_faces(found, description, custom))

    def _attempt(self, source: Source) -> Result:
        try:
            with Picture(source) as picture:
                return self.describe(picture)
        except PictureError as error:
            return Result(source_name(source), error=str(error))

    def _attempt_video(self, path: str) -> Iterator[Result]:
        try:
            require_video()
            from mien.analysis.following import follow
            from mien.media.video import Video

            with Video(path, self.settings.fps, self.threads) as video:
                for _, result in follow(video.frames(), path, self):
                    yield result
                if video.error:
                    raise PictureError(video.error)
        except (PictureError, UsageError) as error:
            yield Result(path, error=str(error))


def analyze(
    source: Source,
    *,
    models: ModelPaths = (),
    cropped: bool = False,
    min_score: float = MIN_SCORE,
    min_face: float = MIN_FACE,
    max_side: int | None = None,
) -> Result:
    """Describe the faces in one picture. `Analyzer` explains the settings."""
    analyzer = Analyzer(
        models=models, cropped=cropped, min_score=min_score, min_face=min_face, max_side=max_side
    )
    return analyzer.analyze(source)


def _is_one(sources: object) -> bool:
    if isinstance(sources, np.ndarray):
        return sources.ndim in (2, 3)
    return isinstance(sources, str | os.PathLike | bytes | Image.Image)


def _is_video(source: Source) -> bool:
    return isinstance(source, str) and is_video(source)


def _expand(sources: Iterable[Source]) -> Generator[Source, None, None]:
    finder = Finder(videos=True)
    for source in sources:
        name = source_name(source)
        yield from [source] if name is None else finder.expand(name)


def _faces(
    found: Detections, description: Description, custom: list[dict[str, Probabilities]]
) -> tuple[Face, ...]:
    return tuple(
        Face(
            box=tuple(box),
            score=score,
            landmarks=tuple(map(tuple, landmarks)),
            attributes=Probabilities(zip(ATTRIBUTES, attributes, strict=True)),
            expression=Probabilities(zip(EXPRESSIONS, expression, strict=True)),
            age=Age(*age),
            sex=Sex(female=round(1 - attributes[MALE], 4), male=attributes[MALE]),
            custom=answers,
        )
        for box, score, landmarks, attributes, expression, age, answers in zip(
            found.boxes.round(1).tolist(),
            found.scores.round(4).tolist(),
            description.landmarks.round(1).tolist(),
            description.attributes.round(4).tolist(),
            description.expression.round(4).tolist(),
            description.age.round(1).tolist(),
            custom,
            strict=True,
        )
    )
