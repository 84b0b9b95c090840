"""One run of `mien analyze`: from paths to results, pictures and an output file."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from mien.batch.destinations import EXISTS
from mien.batch.executor import Executor
from mien.batch.worklist import Worklist
from mien.errors import UsageError
from mien.files import partial_target, remove_partials
from mien.media.finding import Finder, is_video, require_video
from mien.media.outputs import is_marked_output, mark_output_folder


class Run:
    """Entering it lists the inputs and makes every check, before anything is written."""

    def __init__(self, paths: Iterable[str], executor: Executor) -> None:
        self._paths = paths
        self._executor = executor
        self._to, self._folders = executor.job.to, executor.job.folders
        self._finder = Finder(self._is_output, videos=True)
        self._given = hashlib.sha256()

    def __enter__(self) -> Self:
        to, executor, journal = self._to, self._executor, self._executor.journal_path
        resumed = journal if to.resume and journal and journal.exists() else None
        if to.summary and os.path.lexists(to.summary) and not to.overwrite:
            _check_own_summary(to.summary, to.summary_place, resumed)
        with ExitStack() as stack:
            self.worklist = stack.enter_context(closing(Worklist(self._sources())))
            if not self.worklist.total:
                raise self._finder.found_nothing()
            if not (to.overwrite or resumed):
                self._check_folders()
            header = {
                "inputs": self._given.hexdigest(),
                **executor.job.settings(),
                "summary": to.summary_place,
            }
            stack.enter_context(executor.opened(self.worklist, header))
            for folder in self._folders:
                folder.path.mkdir(parents=True, exist_ok=True)
            for folder in self._folders:
                folder.remove_earlier(item.source for item in executor.waiting())
                mark_output_folder(folder.path)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    @property
    def passed_over(self) -> str:
        return self._finder.report()

    def write_outputs(self) -> None:
        executor = self._executor
        if self._to.output:
            executor.write_output(self._to.output)
        if self._to.summary:
            from mien.tables.summary import write_summary

            remove_partials(self._to.summary)
            write_summary(executor.tracks(), executor.job.analyzer.answers, self._to.summary)

    def _sources(self) -> Iterator[tuple[str, bool]]:
        for path in self._paths:
            if "\0" in path:
                raise UsageError("a path holds a zero byte; list one a line, in UTF-8")
            self._given.update(os.fsencode(path) + b"\0")
            for source in self._finder.expand(path):
                if self._to.is_list and ("\n" in source or "\r" in source):
                    raise UsageError(f"{source} has a line break, so a list cannot hold it")
                if video := is_video(source):
                    require_video()
                for folder in self._folders:
                    if folder.owns(source):
                        raise UsageError(f"the input {source} is itself an output in {folder.path}")
                yield source, video

    def _is_output(self, path: str) -> bool:
        return is_marked_output(path) or any(folder.owns(path) for folder in self._folders)

    def _check_folders(self) -> None:
        for folder in self._folders:
            for earlier in folder.earlier(item.source for item in self.worklist.waiting()):
                if not partial_target(earlier.name):
                    raise UsageError(EXISTS.format(earlier))


def _check_own_summary(summary: Path, place: str | None, resumed: Path | None) -> None:
    """Resuming may replace the summary of the run that it resumes, and no other."""
    from mien.batch.journal import read_header
    from mien.tables.summary import is_summary

    if not resumed:
        raise UsageError(EXISTS.format(summary))
    if read_header(resumed).get("summary", place) != place or not is_summary(summary):
        raise UsageError(f"{summary} is not from the run that {resumed} records; name another file")
