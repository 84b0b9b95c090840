"""The work on each input, which is the same in a local run and on a cluster's workers."""

import os
from collections.abc import Generator, Iterable
from dataclasses import asdict, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

from mien.analysis.analyzer import Analyzer
from mien.errors import PictureError
from mien.media.picture import Picture
from mien.output.destinations import Destinations
from mien.output.entry import Entry, Input
from mien.output.rows import columns_with
from mien.parallel import ordered_map
from mien.results import Result

if TYPE_CHECKING:
    from mien.output.pictures import PictureFolder


class Job:
    """Relative sources start at `base`. Each option imports its code only when it is given."""

    def __init__(self, analyzer: Analyzer, to: Destinations, base: str = "") -> None:
        self.analyzer = analyzer
        self.to = to
        self.base = base
        self.folders: list[PictureFolder] = []
        self._where = None
        columns = columns_with(analyzer.custom)
        if to.where is not None:
            from mien.output.where import Where

            self._where = Where(to.where, columns)
        if to.draw or to.crops:
            from mien.output.pictures import Crops, Drawings

            kinds = ((Drawings, to.draw), (Crops, to.crops))
            self.folders = [kind(path) for kind, path in kinds if path]

    def settings(self) -> dict[str, Any]:
        """All that a run's results depend on, but for its inputs."""
        return {
            "weights": [network.digest for network in self.analyzer.networks],
            "models": [[custom.name, custom.model.digest] for custom in self.analyzer.custom],
            **asdict(self.analyzer.settings),
            "where": self.to.where,
            "draw": self.to.draw and os.path.normpath(self.to.draw),
            "crops": self.to.crops and os.path.normpath(self.to.crops),
        }

    def entries(
        self, items: Iterable[Input], threads: int
    ) -> Generator[tuple[Input, Entry], None, None]:
        """Do the inputs, in order. Threads share out pictures, or the frames of one video."""
        for are_videos, group in groupby(items, lambda item: item.is_video):
            if are_videos:
                from mien.output.video_job import video_entries

                for item in group:
                    yield from video_entries(self, item)
            else:
                yield from ordered_map(self._picture_entry, group, threads)

    def kept(self, result: Result) -> Result | None:
        return self._where.apply(result) if self._where else result

    def _picture_entry(self, item: Input) -> tuple[Input, Entry]:
        path = os.path.join(self.base, item.source)
        try:
            with Picture(path) as picture:
                kept = self.kept(replace(self.analyzer.describe(picture), source=item.source))
                for folder in self.folders:
                    folder.replace(path, picture, kept)
                if kept and self.to.is_gallery:
                    from mien.output.thumbnails import thumbnails

                    return item, Entry(kept, thumbnails(picture, kept.faces))
                return item, Entry(kept)
        except PictureError as error:
            return item, Entry(Result(item.source, error=str(error)))
