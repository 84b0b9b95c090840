"""What does a run's work and writes its output: this process, or a cluster."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mien.batch.entry import Input, count
from mien.batch.job import Job
from mien.batch.worklist import Worklist
from mien.errors import UsageError
from mien.files import remove_partials, replacing
from mien.results import Result
from mien.results.answers import Cell
from mien.tables.writing import writer_for

if TYPE_CHECKING:
    from mien.batch.journal import Journal


class Executor(ABC):
    """Making one refuses an output that may not be written, and writes nothing.

    `done` counts the finished inputs, and the finished share of a video.
    """

    journal_path: Path | None = None
    has_older_answers = False

    def __init__(self, job: Job) -> None:
        job.to.check()
        self.job = job
        self.tally: Counter[str] = Counter()
        self.done = 0.0

    @abstractmethod
    def opened(self, worklist: Worklist, header: Mapping[str, Any]) -> AbstractContextManager[None]:
        """Take the output over, with what an earlier run of the same `header` has finished."""

    @abstractmethod
    def waiting(self) -> Iterator[Input]:
        """The inputs that are still to do."""

    @abstractmethod
    def results(self) -> Iterator[Result | None]:
        """Do them. It gives every error, and None for progress that has no result to show."""

    @abstractmethod
    def write_output(self, output: Path) -> None:
        """Make the output whole."""

    @abstractmethod
    def tracks(self) -> Iterable[Sequence[Cell]]:
        """The rows of the summary."""


class LocalExecutor(Executor):
    """Works on threads, and renders the output from the journal at the end."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._journal: Journal | None = None
        self._tracks: list[Sequence[Cell]] = []
        if output := job.to.output:
            if not job.to.is_gallery:
                writer_for(output)
            if output.is_dir():
                raise UsageError(f"{output} is a folder")
            self.journal_path = job.to.beside_output("journal")
            job.to.check_output(self.journal_path, os.path.lexists(output))

    @contextmanager
    def opened(self, worklist: Worklist, header: Mapping[str, Any]) -> Iterator[None]:
        self._worklist = worklist
        with ExitStack() as self._stack:
            if self.journal_path:
                from mien.batch.journal import Journal

                journal = Journal(
                    self.journal_path, header, worklist, self.job.to.resume, accept_older=True
                )
                self.has_older_answers = journal.is_older
                self._journal = self._stack.enter_context(closing(journal))
                self.done = worklist.count_done()
                self.tally["earlier"] = worklist.count_done(reachable=True)
            yield

    def waiting(self) -> Iterator[Input]:
        return self._worklist.waiting()

    def results(self) -> Iterator[Result | None]:
        # One picture needs no pool, but the frames of one video do.
        is_alone = self._worklist.total == 1 and not self._worklist.has_video
        threads = 1 if is_alone else self.job.analyzer.threads
        work = self.job.entries(self.waiting(), threads)
        finished = self.done
        for item, entry in self._stack.enter_context(closing(work)):
            if self._journal:
                self._journal.add(item, entry)
            elif self.job.to.summary:
                self._tracks += entry.tracks
            count(self.tally, item, entry)
            self.done = finished + entry.share
            finished += entry.is_last
            yield entry.result

    def write_output(self, output: Path) -> None:
        assert self._journal
        entries = self._journal.entries()
        remove_partials(output)
        with replacing(output) as partial:
            if self.job.to.is_gallery:
                from mien.web.gallery import write_gallery

                shown = ((entry.result, entry.thumbnails, entry.preview) for entry in entries)
                asked = self.job.analyzer.answers, self.job.to.where
                self.tally["not shown"] = write_gallery(shown, output.stem, partial, *asked)
            else:
                results = (entry.result for entry in entries if entry.result)
                writer_for(output)(results, self.job.columns(self._worklist.has_video), partial)

    def tracks(self) -> Iterable[Sequence[Cell]]:
        return self._journal.tracks() if self._journal else self._tracks
