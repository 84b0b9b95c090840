"""From pictures and videos to results."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from PIL import Image

from mien.analysis.custom import load_custom_models
from mien.analysis.describer import Describer
from mien.analysis.detections import Detections
from mien.analysis.detector import Detector
from mien.analysis.landmark_tracking import LandmarkTracker
from mien.analysis.settings import MIN_FACE, MIN_SCORE, Settings
from mien.analysis.stream import Readable, Stream
from mien.errors import PictureError, UsageError, alternatives
from mien.media.channels import CHANNEL_ORDERS, in_rgb
from mien.media.finding import Finder, is_video
from mien.media.limits import MAX_PIXELS, check_max_pixels
from mien.media.outputs import is_marked_output
from mien.media.picture import Picture
from mien.media.sources import Source, is_open_file, read_whole, source_name
from mien.models.model import Model, shipped
from mien.parallel import usable_cores
from mien.results import Face, Probabilities, Result
from mien.results.face import ANSWERS, chosen_answers

if TYPE_CHECKING:
    from mien.analysis.live import LiveTracker

ModelPaths = Sequence[str | os.PathLike[str]] | str | os.PathLike[str]

_NETWORKS = ("detector", "face", "portrait")


class _Input(NamedTuple):
    source: Source
    is_video: bool = False


class Analyzer:
    """Describes the faces in pictures and videos. Threads may share one, and it can be pickled.

    Args:
        answers: the names of the answers to give, besides the box and its score. Networks that
            none of them needs do not run.
        models: model files of your own, whose answers go in each face's `custom`.
        threads: the pictures or frames that `analyze_many` works on at once. Default: one a core.
        channels: the order of an array's colours, "rgb", or "bgr" as in OpenCV.
        cropped: each picture is one face, tightly or loosely cut, and gives exactly one.
        min_score: the least probability that a detection is a face.
        min_face: the least length of a box's longer side, in the picture's own pixels.
        max_side: the longer side at which faces are sought. Default: 640, and finer where a
            large picture shows very small faces.
        max_pixels: a larger picture or frame is refused before it is decoded.
        fps: the most frames to describe in each second of a video. Default: every frame.
    """

    def __init__(
        self,
        *,
        answers: Iterable[str] | None = None,
        models: ModelPaths = (),
        threads: int | None = None,
        channels: str = "rgb",
        cropped: bool = False,
        min_score: float = MIN_SCORE,
        min_face: float = MIN_FACE,
        max_side: int | None = None,
        max_pixels: int = MAX_PIXELS,
        fps: float | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise UsageError(f"threads must be 1 or more, not {threads}")
        if channels not in CHANNEL_ORDERS:
            raise UsageError(f"channels must be {alternatives(CHANNEL_ORDERS)}, not {channels!r}")
        check_max_pixels(max_pixels)
        self.answers = chosen_answers(answers)
        self.threads = threads or usable_cores()
        self.channels = channels
        self.max_pixels = max_pixels
        self.settings = Settings(cropped, min_score, min_face, max_side, fps)
        self.custom = load_custom_models(
            [models] if isinstance(models, str | os.PathLike) else models
        )
        # Paths are absolute, so that a process in another folder can make the same analyzer.
        self.arguments: dict[str, Any] = {
            "answers": self.answers,
            "models": [str(custom.model.path.absolute()) for custom in self.custom],
            "threads": threads,
            "channels": channels,
            "max_pixels": max_pixels,
            **asdict(self.settings),
        }
        # A user's model needs the face network's landmarks to place its crop.
        needed = [ANSWERS[name].network for name in self.answers] + ["face"] * bool(self.custom)
        last = max(map(_NETWORKS.index, needed))
        self._describes, self._portrays = last > 0, last > 1
        # The face network checks doubtful detections even where it describes none.
        self.networks: list[Model] = [shipped(name) for name in _NETWORKS[: max(last, 1) + 1]]
        self.networks += [shipped("eye")] * ("eyes" in self.answers)
        self.detector = Detector(*self.networks[:2])

    def __getstate__(self) -> dict[str, Any]:
        return self.arguments

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        Analyzer.__init__(self, **arguments)

    @cached_property
    def describer(self) -> Describer:
        return Describer(shipped("face"), shipped("portrait") if self._portrays else None)

    def analyze(self, source: Source) -> Result:
        """Describe a path, a file's bytes, an open binary file, a PIL image or an array.

        Raises:
            PictureError: the picture cannot be read.
        """
        with self.opened(source) as picture:
            return self.describe(picture)

    def tracker(self) -> "LiveTracker":
        """A new tracker, whose `update` describes a camera's frames one by one."""
        from mien.analysis.live import LiveTracker

        return LiveTracker(self.opened, self._landmark_tracker())

    @contextmanager
    def opened(self, source: Source) -> Iterator[Picture]:
        """The picture for `describe`. An error in reading it names the source."""
        try:
            with Picture(in_rgb(source, self.channels), self.max_pixels) as picture:
                yield picture
        except PictureError as error:
            if name := source_name(source):
                raise PictureError(f"{name}: {error}") from error
            raise

    def analyze_many(self, sources: Iterable[Source] | Source) -> Iterator[Result]:
        """Describe pictures, videos and folders, in order: one result a picture or frame.

        What cannot be read gets a result with an `error`, in a video after its good frames.
        """
        many = [cast(Source, sources)] if _is_one(sources) else cast(Iterable[Source], sources)
        stream: Stream[_Input] = self.stream(self.threads)
        for step in stream.steps(self._inputs(many)):
            if step.frame or step.result.error or not step.item.is_video:
                yield step.result

    def stream[Item: Readable](
        self,
        threads: int,
        base: str = "",
        while_open: Callable[[Item, Picture, Result], Any] | None = None,
    ) -> Stream[Item]:
        """What `analyze_many` is built on, for work that needs each picture's or frame's pixels."""
        tracker = self._landmark_tracker()
        return Stream(
            self.describe,
            self.settings,
            self.max_pixels,
            threads,
            base,
            while_open,
            tracker=tracker,
        )

    def describe(self, picture: Picture) -> Result:
        """Describe an open picture."""
        return self._result(picture, self.detector.detect(picture, self.settings))

    def _landmark_tracker(self) -> LandmarkTracker:
        # A user's model may read the portrait's features for a label that changes at once.
        holds = not self.custom
        return LandmarkTracker(self.detector, self.describer, self.settings, self._result, holds)

    def _result(self, picture: Picture, detections: Detections) -> Result:
        faces: list[dict[str, Any]] = [{"custom": {}} for _ in range(len(detections))]
        description = None
        if faces and self._describes:
            description = self.describer.describe(picture, detections)
            for model in self.custom:
                rows = np.hstack(list(model.predict(picture, description).values())).round(4)
                for face, row in zip(faces, rows.tolist(), strict=True):
                    face["custom"][model.name] = Probabilities(zip(model.keys, row, strict=True))
        for name in self.answers if faces else ():
            answer = ANSWERS[name]
            basis = detections if answer.network == "detector" else description
            rows = answer.compute(basis) if answer.compute else getattr(basis, name)
            rows = rows.reshape(len(faces), -1).astype(float).round(answer.decimals)
            for face, row in zip(faces, rows.tolist(), strict=True):
                face[name] = answer.build(row)
        described = tuple(Face(**face, channels=self.channels) for face in faces)
        return Result(picture.name, *picture.size, faces=described, channels=self.channels)

    def _inputs(self, sources: Iterable[Source]) -> Iterator[_Input]:
        finder = Finder(is_marked_output, videos=True)
        for source in sources:
            if source_name(source) is not None:
                paths = finder.expand(os.fspath(cast(str, source)))
                yield from (_Input(path, is_video(path)) for path in paths)
                continue
            # Threads read ahead, and a generator may refill or close what it has just given.
            if is_open_file(source) or not isinstance(sources, Sequence | np.ndarray):
                source = _snapshot(source)
            yield _Input(in_rgb(source, self.channels))


def analyze(
    source: Source,
    *,
    answers: Iterable[str] | None = None,
    models: ModelPaths = (),
    channels: str = "rgb",
    cropped: bool = False,
    min_score: float = MIN_SCORE,
    min_face: float = MIN_FACE,
    max_side: int | None = None,
    max_pixels: int = MAX_PIXELS,
) -> Result:
    """Describe the faces in one picture. `Analyzer` explains the settings."""
    return Analyzer(
        answers=answers,
        models=models,
        channels=channels,
        cropped=cropped,
        min_score=min_score,
        min_face=min_face,
        max_side=max_side,
        max_pixels=max_pixels,
    ).analyze(source)


def _is_one(sources: object) -> bool:
    if isinstance(sources, np.ndarray):
        return sources.ndim in (2, 3)
    return isinstance(sources, str | os.PathLike | bytes | Image.Image) or is_open_file(sources)


def _snapshot(source: Source) -> Source:
    # What fails here fails again when it is analyzed, and then gets its `error`.
    with suppress(Exception):
        if isinstance(source, np.ndarray | Image.Image):
            return source.copy()
        if is_open_file(source):
            return read_whole(source)
    return source
