"""The work on each input, which is the same in a local run and on a cluster's workers."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from mien.analysis.analyzer import Analyzer
from mien.analysis.stream import Step
from mien.batch.destinations import Destinations
from mien.batch.entry import Entry, Input
from mien.errors import PictureError, cause_of
from mien.media.picture import Picture
from mien.results import Result
from mien.results.face import DEFAULT_ANSWERS
from mien.results.rows import Columns, table_columns

if TYPE_CHECKING:
    from mien.batch.folders import PictureFolder


class Job:
    """Relative sources start at `base`. Each option imports its code only when it is given."""

    def __init__(self, analyzer: Analyzer, to: Destinations, base: str = "") -> None:
        self.analyzer = analyzer
        self.to = to
        self.base = base
        self.folders: list[PictureFolder] = []
        self._where = None
        columns = self.columns(video=True)
        if to.where is not None:
            from mien.results.where import Where

            self._where = Where(to.where, columns)
        if to.draw or to.crops:
            from mien.batch.folders import Crops, Drawings

            kinds = ((Drawings, to.draw), (Crops, to.crops))
            self.folders = [kind(path) for kind, path in kinds if path]

    def columns(self, video: bool) -> Columns:
        custom = {model.name: model.keys for model in self.analyzer.custom}
        return table_columns(self.analyzer.answers, custom, video)

    def settings(self) -> dict[str, Any]:
        """All that a run's results depend on, but for its inputs."""
        answers = self.analyzer.answers
        return {
            "weights": [network.digest for network in self.analyzer.networks],
            "models": [[custom.name, custom.model.digest] for custom in self.analyzer.custom],
            **asdict(self.analyzer.settings),
            "where": self.to.where,
            "draw": self.to.draw and os.path.normpath(self.to.draw),
            "crops": self.to.crops and os.path.normpath(self.to.crops),
            **({} if answers == DEFAULT_ANSWERS else {"answers": list(answers)}),
        }

    def entries(
        self, items: Iterable[Input], threads: int
    ) -> Generator[tuple[Input, Entry], None, None]:
        """Do the inputs, in order."""
        stream = self.analyzer.stream(threads, self.base, self._picture_entry)
        with closing(stream.steps(items)) as steps:
            for step in steps:
                if step.item.is_video:
                    yield from self._video_entries(step, steps)
                else:
                    yield step.item, step.made or Entry(step.result)

    def _kept(self, result: Result) -> Result | None:
        return self._where.apply(result) if self._where else result

    def _picture_entry(self, item: Input, picture: Picture, result: Result) -> Entry:
        if not (kept := self._kept(result)):
            return Entry(None)
        matching = set(map(id, kept.faces))
        faces = {n: face for n, face in enumerate(result.faces, 1) if id(face) in matching}
        try:
            for folder in self.folders:
                folder.save(os.path.join(self.base, item.source), picture, faces)
        except OSError as error:
            raise PictureError(f"cannot save its drawing or crops: {cause_of(error)}") from error
        if self.to.is_gallery:
            from mien.web.thumbnails import gallery_preview, thumbnails

            return Entry(
                kept,
                thumbnails(picture, kept.faces),
                preview=gallery_preview(picture, item.source) if kept.faces else None,
            )
        return Entry(kept)

    def _video_entries(
        self, step: Step[Input], steps: Iterator[Step[Input]]
    ) -> Iterator[tuple[Input, Entry]]:
        from mien.batch.video_job import VideoJob

        job = VideoJob(step.item.source, self.analyzer.answers, self.folders, self.to.is_gallery)
        try:
            while step.frame:
                yield step.item, job.frame_entry(step, self._kept(step.result))
                step = next(steps)
            yield step.item, job.last_entry(step.result)
        finally:
            job.abandon()
