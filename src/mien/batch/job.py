"""The work on each input, which is the same in a local run and on a cluster's workers."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mien.analysis.analyzer import Analyzer
from mien.analysis.stream import Step
from mien.batch.destinations import Destinations
from mien.batch.entry import Entry, Input
from mien.drawing.crop_styles import Cropping
from mien.errors import PictureError, cause_of
from mien.media.picture import Picture
from mien.results import Result
from mien.results.face import DEFAULT_ANSWERS
from mien.results.rows import Columns, places, table_columns
from mien.text import encodable

if TYPE_CHECKING:
    from mien.batch.folders import PictureFolder


class Job:
    """Relative paths start at `base`. Each option imports its code only when it is given."""

    def __init__(self, analyzer: Analyzer, to: Destinations, base: str = "") -> None:
        self.analyzer = analyzer
        self.to = to
        self.base = base
        self.folders: list[PictureFolder] = []
        self._where = self._crops = None
        self._custom = {model.name: model.keys for model in analyzer.custom}
        columns = table_columns(analyzer.answers, self._custom)
        if to.where is not None:
            from mien.results.where import Where

            self._where = Where(to.where, columns)
        if to.draw or to.crops:
            from mien.batch.folders import Crops, Drawings

            to.cropping.check_landmarks("landmarks" in analyzer.answers)
            self._crops = Crops(Path(base, to.crops), to.cropping) if to.crops else None
            drawings = Drawings(Path(base, to.draw)) if to.draw else None
            self.folders = [folder for folder in (self._crops, drawings) if folder]

    def columns(self, video: bool) -> Columns:
        columns = table_columns(self.analyzer.answers, self._custom, video)
        return columns | ({"crop": str} if self._crops else {})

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
            **({} if self.to.cropping == Cropping() else {"cropping": asdict(self.to.cropping)}),
            **({"xmp": True} if self.to.xmp else {}),
        }

    def entries(self, items: Iterable[Input], threads: int) -> Generator[tuple[Input, Entry]]:
        """Do the inputs, in order."""
        stream = self.analyzer.stream(threads, self.base, self._picture_entry)
        with closing(stream.steps(items)) as steps:
            for step in steps:
                if step.item.is_video:
                    yield from self._video_entries(step, steps)
                else:
                    yield step.item, step.made or Entry(step.result)

    def _kept(self, result: Result) -> Result | None:
        """What `--where` leaves of a result, with the paths of its crops."""
        kept = self._where.apply(result) if self._where else result
        if not (kept and self._crops and self.to.crops):
            return kept
        names = self._crops.names(os.path.join(self.base, str(kept.source)), kept)
        cells = [
            {**place, "crop": encodable(str(self.to.crops / name))}
            for place, name in zip(kept.extra_cells or places(kept.faces), names, strict=True)
        ]
        return replace(kept, extra_cells=cells)

    def _picture_entry(self, item: Input, picture: Picture, result: Result) -> Entry:
        kept, source = self._kept(result), os.path.join(self.base, item.source)
        entry = Entry(kept)
        if self.to.xmp:
            from mien.batch.sidecars import save_sidecar

            faces, may_replace = kept.faces if kept else (), self.to.overwrite or self.to.resume
            with _saving("its sidecar"):
                entry = Entry(kept, remark=save_sidecar(source, picture, faces, may_replace))
        if not kept:
            return entry
        with _saving("its drawing or crops"):
            for folder in self.folders:
                folder.save(source, picture, kept)
        if self.to.is_gallery:
            from mien.web.thumbnails import gallery_preview, thumbnails

            return entry._replace(
                thumbnails=thumbnails(picture, kept.faces),
                preview=gallery_preview(picture, item.source) if kept.faces else None,
            )
        return entry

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


@contextmanager
def _saving(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PictureError(f"cannot save {what}: {cause_of(error)}") from error
