"""The work on one video: its frames' entries, its drawing and crops, and its summary."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from mien.analysis.stream import Step
from mien.batch.entry import Entry, Input
from mien.batch.folders import PictureFolder, SaveFrame
from mien.errors import cause_of
from mien.results import Result
from mien.tables.summary import Summary
from mien.web.thumbnails import TrackThumbnails


class VideoJob:
    """If its pictures cannot be saved, the frames go on, and the video ends in that error."""

    def __init__(
        self, source: str, answers: Collection[str], folders: Sequence[PictureFolder], gallery: bool
    ) -> None:
        self._summary = Summary(source, answers)
        self._thumbnails = TrackThumbnails() if gallery else None
        self._unopened = list(folders)
        self._savers: list[SaveFrame] = []
        self._stack = ExitStack()
        self._failure: str | None = None

    def abandon(self) -> None:
        """Leave no drawing of a video that was not finished."""
        self._stack.__exit__(GeneratorExit, GeneratorExit(), None)

    def frame_entry(self, step: Step[Input], kept: Result | None) -> Entry:
        frame, video, faces = step.frame, step.video, kept.faces if kept else ()
        assert frame
        assert video
        with self._saving():
            while self._unopened:
                self._savers.append(
                    self._stack.enter_context(self._unopened.pop().for_video(video))
                )
            for save in self._savers:
                save(frame, kept)
        self._summary.add(faces, frame.time, frame.until)
        thumbnails = self._thumbnails.of(frame, faces) if self._thumbnails else ()
        return Entry(kept, thumbnails, is_last=False, share=video.share(frame))

    def last_entry(self, result: Result) -> Entry:
        with self._saving():
            self._stack.close()
        error = "; ".join(filter(None, [result.error, self._failure]))
        return Entry(replace(result, error=error) if error else None, (), [*self._summary.rows()])

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            with self._stack:
                yield
                self._stack = self._stack.pop_all()
        except Exception as error:
            self._failure = f"cannot save its drawing or crops: {cause_of(error)}"
            self._unopened, self._savers = [], []
