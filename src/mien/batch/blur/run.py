"""One run of `mien blur`: its checks, its journal and its review."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from mien.batch.blur.job import BlurJob
from mien.batch.blur.review import Blurred, is_review, write_review
from mien.batch.destinations import EXISTS, Destinations
from mien.batch.journal import Journal
from mien.batch.worklist import Worklist
from mien.errors import UsageError
from mien.media.finding import Finder, is_video, require_video
from mien.media.outputs import is_marked_output
from mien.results import Result


class BlurRun:
    """Entering it lists the inputs and makes every check, before anything is written.

    `done` counts the finished inputs, and the finished share of a video.
    """

    def __init__(
        self, paths: Sequence[str], job: BlurJob, review: Path | None, overwrite: bool, resume: bool
    ) -> None:
        self._paths, self._job, self._mirror, self._review = paths, job, job.mirror, review
        self._to = Destinations(job.mirror.folder, overwrite=overwrite, resume=resume)
        self._has_journal = job.mirror.journal.exists()
        self.finder = Finder(self._is_output, videos=True)
        self.tally: Counter[str] = Counter()

    def __enter__(self) -> Self:
        to, mirror = self._to, self._mirror
        to.check()
        to.check_output(mirror.journal, exists=False)
        with ExitStack() as stack:
            self.worklist = worklist = stack.enter_context(closing(Worklist(self._sources())))
            if not worklist.total:
                raise self.finder.found_nothing()
            self._check_outputs()
            given = hashlib.sha256(b"\0".join(map(os.fsencode, self._paths)))
            header = {"inputs": given.hexdigest(), **self._job.settings()}
            journal = Journal(mirror.journal, header, worklist, to.resume)
            self._journal = stack.enter_context(closing(journal))
            mirror.folder.mkdir(parents=True, exist_ok=True)
            for partial in mirror.folder.rglob(".mien-*.partial"):
                partial.unlink()
            worklist.redo(lambda source: not mirror.target(source).exists())
            self.tally["earlier"] = worklist.count_done()
            self.done: float = self.tally["earlier"]
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def results(self) -> Iterator[Result | None]:
        """Do the work. It gives every error, and None for other progress."""
        finished = self.done
        work = self._stack.enter_context(closing(self._job.entries(self.worklist.waiting())))
        for item, entry in work:
            if entry.notes:
                self.tally["videos" if item.is_video else "pictures"] += 1
                self.tally["faceless"] += not entry.notes["faces"]
            self.tally["failed"] += bool(entry.result)
            self._journal.add(item, entry)
            self.done = finished + entry.share
            finished += entry.is_last
            yield entry.result

    def write_review(self) -> None:
        if not self._review:
            return
        entries, mirror = self._journal.entries, self._mirror
        failures = [
            f"{mirror.name(str(entry.result.source))}: {entry.result.error}"
            for entry in entries()
            if entry.result
        ]
        files = (
            Blurred(
                mirror.name(source), mirror.target(source), entry.notes["is_video"], entry.notes
            )
            for entry in entries()
            if entry.notes and (source := entry.notes["source"])
        )
        total = sum(bool(entry.notes) for entry in entries())
        write_review(files, total, failures, self._review, self._job.analyzer.threads)

    def _sources(self) -> Iterator[tuple[str, bool]]:
        for path in self._paths:
            for source in self.finder.expand(path):
                self._mirror.check(source)
                if video := is_video(source):
                    require_video()
                yield source, video

    def _is_output(self, path: str) -> bool:
        """With no journal, what lies in the folder is the user's own, and is refused."""
        return is_marked_output(path) or (self._has_journal and self._mirror.holds(path))

    def _check_outputs(self) -> None:
        if self._to.overwrite:
            return
        is_resumed, review = self._to.resume and self._has_journal, self._review
        if review and os.path.lexists(review) and not (is_resumed and is_review(review)):
            raise UsageError(EXISTS.format(review))
        for item in () if is_resumed else self.worklist.waiting():
            if os.path.lexists(target := self._mirror.target(item.source)):
                raise UsageError(EXISTS.format(target))
