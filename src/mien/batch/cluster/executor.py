"""Handing a run's chunks to Dask's workers, and seeing them all finished."""

import json
import logging
import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from distributed import Future, KilledWorker, as_completed

from mien.batch.cluster.connecting import connected
from mien.batch.cluster.crashes import count_crashes, forget_crashes
from mien.batch.cluster.parts import PART_NAME, Chunk, Report, chunks, has_video, keep_absent_rows
from mien.batch.cluster.worker import describe_job, write_part
from mien.batch.entry import Input
from mien.batch.executor import Executor
from mien.batch.job import Job
from mien.batch.journal import Journal
from mien.batch.worklist import Worklist
from mien.errors import MienError, UsageError
from mien.results import Result
from mien.results.answers import Cell

log = logging.getLogger(__name__)

_FINISHED = "_SUCCESS"
# A cluster that grows with its queue needs to see one.
_LEAST_SUBMITTED = 64
# How often Dask may give a chunk up although none of its own inputs is to blame.
_BLAMELESS_FAILURES = 5
_GO_ON = "the finished parts are kept, and --resume goes on"


class DaskExecutor(Executor):
    """The parts say what is done, so the journal holds only the settings and the lock.

    `--threads` is the number of workers that a local cluster gets.
    """

    journal_path: Path

    def __init__(self, job: Job, address: str) -> None:
        output = job.to.output
        if not output or output.suffix.lower() != ".parquet":
            raise UsageError("--cluster writes a folder of Parquet parts; add -o NAME.parquet")
        super().__init__(job)
        self._address = address
        self._folder = output.absolute()
        self._finished: set[str] = set()
        self._absent_parts: set[str] = set()
        self._crashes: dict[str, int] = {}
        self._blameless: Counter[str] = Counter()
        # Polars refuses a folder that holds anything but parts. Mien 0.2 kept the journal there.
        self._own_journal, inside = job.to.beside_output("cluster-journal"), output / "_journal"
        self.journal_path = inside if inside.exists() else self._own_journal
        names = os.listdir(output) if output.is_dir() else []
        if os.path.lexists(output) and not output.is_dir():
            if not job.to.overwrite:
                raise UsageError(f"{output} is a file; pass --overwrite to put a folder there")
        elif not (self.journal_path.exists() or all(map(_is_own, names))):
            raise UsageError(f"{output} holds files that are not from --cluster")
        else:
            job.to.check_output(self.journal_path, exists=bool(names))

    @contextmanager
    def opened(self, worklist: Worklist, header: Mapping[str, Any]) -> Iterator[None]:
        self._worklist, folder = worklist, self._folder
        with (
            connected(
                self._address, min(self.job.analyzer.threads, worklist.total)
            ) as self._client,
            closing(Journal(self.journal_path, header, worklist, self.job.to.resume)),
        ):
            if self.journal_path != self._own_journal:
                shutil.move(self.journal_path, self._own_journal)
            if not folder.is_dir() and os.path.lexists(folder):
                folder.unlink()
                self.job.to.beside_output("journal").unlink(missing_ok=True)
            folder.mkdir(exist_ok=True)
            (folder / _FINISHED).unlink(missing_ok=True)
            forget_crashes(folder)
            if self.job.to.resume:
                self._keep_absent_rows()
            self._keep_finished_parts()
            self.done = self.tally["earlier"] + worklist.count_done()
            yield

    def waiting(self) -> Iterator[Input]:
        return (item for chunk in self._waiting_chunks() for item in chunk.waiting(self._folder))

    def results(self) -> Iterator[Result | None]:
        """The rows stay in the parts."""
        for name in sorted(self._finished):
            yield from self._errors(Report.read(self._folder / name))
        try:
            for chunk in self._finished_chunks():
                report = Report.read(self._folder / chunk.name)
                self.tally.update({**report.tally, "failed": 0})
                self.done += report.tally.get("pictures", 0) + report.tally.get("videos", 0)
                yield from self._errors(report)
                yield None
        except (MienError, OSError) as error:
            raise MienError(f"{error}; {_GO_ON}") from error

    def write_output(self, output: Path) -> None:
        # Killed workers leave half-written files, and those of a stopped run may finish late.
        wanted = self._absent_parts | {chunk.name for chunk in self._chunks()}
        for path in output.iterdir():
            is_stray = PART_NAME.fullmatch(path.name) and path.name not in wanted
            if is_stray or path.match(".mien-*.partial"):
                path.unlink(missing_ok=True)
        forget_crashes(output)
        (output / _FINISHED).touch()

    def tracks(self) -> Iterable[Sequence[Cell]]:
        videos = {chunk.name for chunk in self._chunks() if chunk.inputs[0].is_video}
        for name in sorted(videos | self._absent_parts):
            yield from Report.read(self._folder / name).tracks

    def _errors(self, report: Report) -> list[Result]:
        self.tally["failed"] += len(report.errors)
        return [Result(source, error=cause) for source, cause in report.errors]

    def _chunks(self) -> Iterator[Chunk]:
        columns = list(self.job.columns(self._worklist.has_video))
        return chunks(self._worklist.waiting(), json.dumps([self.job.settings(), columns]))

    def _waiting_chunks(self) -> Iterator[Chunk]:
        return (chunk for chunk in self._chunks() if chunk.name not in self._finished)

    def _parts(self) -> list[tuple[str, str]]:
        """The name and digest of each part in the folder."""
        matches = map(PART_NAME.fullmatch, sorted(os.listdir(self._folder)))
        return [(match[0], match["digest"]) for match in matches if match]

    def _keep_absent_rows(self) -> None:
        parts, worklist = self._parts(), self._worklist
        worklist.has_video |= any(has_video(self._folder / name) for name, _ in parts[:1])
        current = {chunk.digest for chunk in self._chunks()}
        columns = self.job.columns(worklist.has_video)
        for name in (name for name, digest in parts if digest not in current):
            if kept := keep_absent_rows(self._folder / name, worklist.keep_if_absent, columns):
                self._absent_parts.add(kept)

    def _keep_finished_parts(self) -> None:
        """Renumber those whose chunks are as they were, and remove the rest."""
        earlier, folder = defaultdict(list), self._folder
        for name, digest in self._parts():
            if name not in self._absent_parts:
                earlier[digest].append(name)
        for chunk in self._chunks() if self.job.to.resume else ():
            if names := earlier.get(chunk.digest):
                name = chunk.name if chunk.name in names else names[0]
                names.remove(name)
                (folder / name).rename(folder / chunk.name)
                if not (waiting := chunk.waiting(folder)):
                    self._finished.add(chunk.name)
                self.tally["earlier"] += len(chunk.inputs) - len(waiting)
        for names in earlier.values():
            for name in names:
                (folder / name).unlink()

    def _finished_chunks(self) -> Iterator[Chunk]:
        plan = describe_job(self.job, self._worklist.has_video)
        waiting = self._waiting_chunks()
        running: dict[Future[None], Chunk] = {}
        finishing = as_completed(loop=self._client.loop)

        def submit(chunk: Chunk) -> None:
            work = (plan, str(self._folder), json.dumps(chunk))
            future = self._client.submit(write_part, *work, pure=False, priority=-chunk.position)
            running[future] = chunk
            finishing.add(future)

        if not self._count_threads():
            log.info("waiting for workers")
        while True:
            room = max(2 * self._count_threads(), _LEAST_SUBMITTED) - len(running)
            for chunk in islice(waiting, max(room, 0)):
                submit(chunk)
            if not running:
                return
            for future in finishing.next_batch():
                chunk = running.pop(future)
                if future.cancelled():
                    raise MienError("the scheduler has gone, or has cancelled the work")
                if future.status == "error":
                    self._check_retry(chunk, future.exception())
                    submit(chunk)
                else:
                    yield chunk
                future.release()

    def _count_threads(self) -> int:
        with suppress(OSError):
            if self._client.status == "running":
                return sum(self._client.nthreads().values())
        raise MienError("the scheduler has gone")

    def _check_retry(self, chunk: Chunk, error: BaseException) -> None:
        """Dask gives up after a few deaths, but a chunk may hold several inputs that kill."""
        if not isinstance(error, KilledWorker):
            cause = error if isinstance(error, MienError | OSError) else repr(error)
            raise MienError(f"{chunk.name} failed: {cause}")
        crashes = count_crashes(self._folder / chunk.name)
        self._blameless[chunk.name] += crashes <= self._crashes.get(chunk.name, 0)
        self._crashes[chunk.name] = crashes
        if self._blameless[chunk.name] > _BLAMELESS_FAILURES:
            raise MienError("workers keep dying, and no input is to blame")


def _is_own(name: str) -> bool:
    return name == _FINISHED or name.startswith(".") or PART_NAME.fullmatch(name) is not None
