"""The work on each input of `mien blur`."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from PIL import Image

from mien.analysis.analyzer import Analyzer
from mien.analysis.blurring import FaceSearch, boxes_of
from mien.analysis.bridging import Bridges
from mien.analysis.stream import Step
from mien.batch.blur.doubts import Doubts
from mien.batch.blur.mirror import Mirror
from mien.batch.entry import Entry, Input
from mien.drawing.hiding import check_style, hide
from mien.errors import PictureError, cause_of
from mien.geometry import Array
from mien.media.picture import Picture
from mien.media.saving import save_picture
from mien.parallel import ordered_map
from mien.results import Result

if TYPE_CHECKING:
    from mien.media.video import Frame, Video

_FRAMES_AHEAD = 2


class BlurJob:
    """An input's last entry has a result only if it failed, and else the `notes` of its doubts."""

    def __init__(self, analyzer: Analyzer, mirror: Mirror, style: str) -> None:
        check_style(style)
        self.analyzer, self.mirror, self._style = analyzer, mirror, style

    def settings(self) -> dict[str, Any]:
        return {
            "weights": [network.digest for network in self.analyzer.networks],
            "min_score": self.analyzer.settings.min_score,
            "style": self._style,
        }

    def entries(self, items: Iterable[Input]) -> Generator[tuple[Input, Entry]]:
        stream = FaceSearch(self.analyzer).stream(self.analyzer.threads, self._picture_entry)
        with closing(stream.steps(items)) as steps:
            for step in steps:
                if step.item.is_video:
                    yield from ((step.item, entry) for entry in self._video_entries(step, steps))
                else:
                    yield step.item, step.made or Entry(step.result)

    def _picture_entry(self, item: Input, picture: Picture, result: Result) -> Entry:
        image, _ = picture.view()
        hide(image, boxes_of(result), self._style)
        try:
            save_picture(image, self.mirror.target(item.source), str(picture.format))
        except OSError as error:
            raise PictureError(f"cannot save its copy: {cause_of(error)}") from error
        doubts = Doubts(item)
        doubts.add(result)
        return Entry(None, notes=doubts.notes())

    def _video_entries(self, step: Step[Input], steps: Iterator[Step[Input]]) -> Iterator[Entry]:
        """A first pass finds the faces, so that the second knows where each is about to be."""
        bridges, doubts = Bridges(), Doubts(step.item)
        while step.frame and step.video:
            bridges.add(step.result, step.frame.time, step.frame.shot)
            doubts.add(step.result)
            yield Entry(None, is_last=False, share=step.video.share(step.frame) / 2)
            step = next(steps)
        if step.result.error:
            yield Entry(step.result)
            return
        try:
            yield from self._rewriting(step.item.source, bridges.boxes())
        except Exception as error:
            yield Entry(Result(step.item.source, error=f"cannot save its copy: {cause_of(error)}"))
        else:
            yield Entry(None, notes=doubts.notes())

    def _rewriting(self, source: str, boxes: list[Array]) -> Iterator[Entry]:
        from mien.media.rewriting import rewriting
        from mien.media.video import Video

        def hidden(pair: tuple["Frame", Array]) -> tuple["Frame", Image.Image]:
            image = pair[0].image()
            hide(image, pair[1], self._style)
            return pair[0], image

        threads = self.analyzer.threads
        with (
            Video(source, None, threads, self.analyzer.max_pixels) as video,
            rewriting(video, self.mirror.target(source)) as write,
            closing(ordered_map(hidden, _paired(video, boxes), threads, _FRAMES_AHEAD)) as frames,
        ):
            for frame, image in frames:
                write(image, frame)
                yield Entry(None, is_last=False, share=(1 + video.share(frame)) / 2)


def _paired(video: "Video", boxes: list[Array]) -> Iterator[tuple["Frame", Array]]:
    for frame, frame_boxes in zip_longest(video.frames(), boxes):
        if frame is None or frame_boxes is None:
            raise PictureError(video.error or "the video changed while it was read")
        yield frame, frame_boxes
