"""The one stream of pictures and frames, which the command, the cluster and Python all consume."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any, Protocol

from mien.analysis.landmark_tracking import LandmarkTracker
from mien.analysis.settings import Settings
from mien.errors import cause_of
from mien.media.finding import require_video
from mien.media.picture import Picture
from mien.media.sources import Source, source_name
from mien.parallel import ordered_map
from mien.results import Result

if TYPE_CHECKING:
    from mien.media.video import Frame, Video

# Frames take about as long as one another, and each that waits holds its pixels.
_FRAMES_AHEAD = 3


class Readable(Protocol):
    @property
    def source(self) -> Source: ...

    @property
    def is_video(self) -> bool: ...


@dataclass(eq=False, repr=False)
class Step[Item: Readable]:
    """A picture gives one. A video gives one for each `frame`, and then a last one with none.

    Whatever goes wrong with an input is the `error` of its last result. `made` is what
    `while_open` returned for a picture.
    """

    item: Item
    result: Result
    made: Any = None
    video: "Video | None" = None
    frame: "Frame | None" = None


@dataclass(eq=False, repr=False)
class Stream[Item: Readable]:
    """Threads share out pictures, or the frames of one video. Relative paths start at `base`.

    `while_open` runs on those threads, for whatever else needs a picture's pixels. With a
    `tracker`, few of a video's frames are searched; without, `describe` gets every one.
    """

    describe: Callable[[Picture], Result]
    settings: Settings
    max_pixels: int
    threads: int
    base: str = ""
    while_open: Callable[[Item, Picture, Result], Any] | None = None
    keep_flickers: bool = False
    tracker: LandmarkTracker | None = None

    def steps(self, items: Iterable[Item]) -> Generator[Step[Item]]:
        """In the order of the items."""
        for are_videos, group in groupby(items, lambda item: item.is_video):
            if are_videos:
                for item in group:
                    yield from self._video_steps(item)
            else:
                yield from ordered_map(self._picture_step, group, self.threads)

    def _picture_step(self, item: Item) -> Step[Item]:
        name, source = source_name(item.source), item.source
        try:
            located = os.path.join(self.base, source) if isinstance(source, str) else source
            with Picture(located, self.max_pixels) as picture:
                result = replace(self.describe(picture), source=name)
                made = self.while_open(item, picture, result) if self.while_open else None
                return Step(item, result, made)
        except Exception as error:
            return Step(item, Result(name, error=cause_of(error)))

    def _video_steps(self, item: Item) -> Iterator[Step[Item]]:
        name = str(item.source)
        try:
            require_video()
            from mien.analysis.tracking import Tracker
            from mien.media.video import Video

            path, fps = os.path.join(self.base, name), self.settings.fps
            with Video(path, fps, self.threads, self.max_pixels) as video:
                described = self._described(_frames(video))
                tracker: Tracker[Frame] = Tracker(self.keep_flickers or self.settings.cropped)
                with closing(described):
                    for frame, result in tracker.follow(described):
                        yield Step(item, replace(result, source=name), video=video, frame=frame)
            cause = video.error
        except Exception as error:
            cause = cause_of(error)
        yield Step(item, Result(name, error=cause))

    def _described(self, frames: Iterable["Frame"]) -> Generator[tuple["Frame", Result]]:
        if self.tracker:
            from mien.analysis.keyframes import described_frames

            return described_frames(frames, self.tracker, self.threads)
        return ordered_map(self._look, frames, self.threads, _FRAMES_AHEAD)

    def _look(self, frame: "Frame") -> tuple["Frame", Result]:
        with frame.picture() as picture:
            return frame, self.describe(picture)


def _frames(video: "Video") -> Iterator["Frame"]:
    """A failure ends the frames quietly, so that those which are under way still come out."""
    try:
        yield from video.frames()
    except Exception as error:
        video.error = cause_of(error)
