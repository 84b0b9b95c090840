"""One run of `mien analyze`: from paths to results, pictures and an output file."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mien.analysis.analyzer import Analyzer
from mien.errors import UsageError
from mien.files import replacing
from mien.media.finding import Finder, is_video, require_video
from mien.output.destinations import EXISTS, Destinations
from mien.output.entry import count
from mien.output.job import Job
from mien.output.rows import Value, columns_with
from mien.output.tables import writer_for
from mien.output.worklist import Worklist
from mien.results import Result

if TYPE_CHECKING:
    from mien.output.journal import Journal

_NO_INPUT = "found no pictures or videos"


class Run:
    """Entering it lists the inputs and makes every check, before anything is written.

    `done` counts the finished inputs, and the finished share of a video.
    """

    def __init__(self, analyzer: Analyzer, paths: Iterable[str], to: Destinations) -> None:
        self.tally: Counter[str] = Counter()
        self.done = 0.0
        self._job = Job(analyzer, to)
        self._paths = paths
        self._to = to
        folders = self._job.folders
        self._finder = Finder(lambda path: any(f.owns(path) for f in folders), videos=True)
        self._given = hashlib.sha256()
        self._journal: Journal | None = None
        self._tracks: list[Sequence[Value]] = []

    def __enter__(self) -> Self:
        self._to.check()
        if self._to.output:
            self._check_output(self._to.output)
        with ExitStack() as stack:
            self._stack = stack
            self.worklist = stack.enter_context(closing(Worklist(self._sources())))
            if not self.worklist.total:
                raise UsageError("; ".join(filter(None, [_NO_INPUT, self.passed_over])))
            self._columns = columns_with(self._job.analyzer.custom, self.worklist.has_video)
            if self._to.output:
                self._open_output(self._to.output)
            for folder in self._job.folders:
                folder.path.mkdir(parents=True, exist_ok=True)
            self.done = self.tally["earlier"]
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    @property
    def passed_over(self) -> str:
        kinds = ", ".join(f"{n} {kind}" for kind, n in self._finder.passed_over.most_common())
        return kinds and f"passed over {kinds}"

    def results(self) -> Iterator[Result | None]:
        """Do the waiting inputs, in order. What `--where` leaves out gives None."""
        threads = min(self._job.analyzer.threads, self.worklist.total)
        work = self._job.entries(self.worklist.waiting(), threads)
        finished = self.done
        for item, entry in self._stack.enter_context(closing(work)):
            if self._journal:
                self._journal.add(item, entry)
            elif self._to.summary:
                self._tracks += entry.tracks
            count(self.tally, item, entry)
            self.done = finished + entry.share
            finished += entry.is_last
            yield entry.result

    def write_output(self) -> None:
        if self._to.output:
            self._finish_output(self._to.output)
        if self._to.summary:
            from mien.output.summary import write_summary

            write_summary(self._all_tracks(), self._to.summary)

    def _journal_path(self, output: Path) -> Path:
        return output.with_name(f"{output.name}.journal")

    def _check_output(self, output: Path) -> None:
        if not self._to.is_gallery:
            writer_for(output)
        if output.is_dir():
            raise UsageError(f"{output} is a folder")
        self._to.check_output(self._journal_path(output), os.path.lexists(output))

    def _open_output(self, output: Path) -> None:
        from mien.output.journal import Journal

        settings = {"inputs": self._given.hexdigest(), **self._job.settings()}
        journal = Journal(self._journal_path(output), settings, self.worklist, self._to.resume)
        self._journal = self._stack.enter_context(closing(journal))
        self.tally["earlier"] = self.worklist.count_done()

    def _finish_output(self, output: Path) -> None:
        assert self._journal
        entries = self._journal.entries()
        with replacing(output) as partial:
            if self._to.is_gallery:
                from mien.output.gallery import write_gallery

                self.tally["not shown"] = write_gallery(entries, output.stem, partial)
            else:
                results = (entry.result for entry in entries if entry.result)
                writer_for(output)(results, self._columns, partial)

    def _all_tracks(self) -> Iterable[Sequence[Value]]:
        return self._journal.tracks() if self._journal else self._tracks

    def _sources(self) -> Iterator[tuple[str, bool]]:
        to = self._to
        resumed = to.resume and to.output and self._journal_path(to.output).exists()
        for path in self._paths:
            if "\0" in path:
                raise UsageError("a path holds a zero byte; list one a line, in UTF-8")
            self._given.update(os.fsencode(path) + b"\0")
            for source in self._finder.expand(path):
                if video := is_video(source):
                    require_video()
                for folder in self._job.folders:
                    if folder.owns(source):
                        raise UsageError(f"the input {source} is itself an output in {folder.path}")
                    if not (to.overwrite or resumed) and (old := folder.existing(source, video)):
                        raise UsageError(EXISTS.format(old))
                yield source, video
