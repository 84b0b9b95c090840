"""A run of `mien analyze` whose work is done by Dask's workers, into a folder of Parquet parts."""

import json
import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from distributed import Future, KilledWorker, as_completed

from mien.analysis.analyzer import Analyzer
from mien.cluster.connecting import connected
from mien.cluster.parts import PART_NAME, Chunk, Report, chunks
from mien.cluster.strikes import count_strikes, forget_strikes
from mien.cluster.worker import describe_job, write_part
from mien.errors import MienError, UsageError
from mien.output.destinations import Destinations
from mien.output.rows import Value
from mien.output.run import Run
from mien.results import Result

log = logging.getLogger(__name__)

_FINISHED = "_SUCCESS"
# A cluster that grows with its queue needs to see one.
_LEAST_SUBMITTED = 64
# How often Dask may give a chunk up although none of its own inputs is to blame.
_BLAMELESS_FAILURES = 5
_GO_ON = "the finished parts are kept, and --resume goes on"


class ClusterRun(Run):
    """`--threads` is the number of workers that a local cluster gets."""

    def __init__(
        self, analyzer: Analyzer, paths: Iterable[str], to: Destinations, address: str
    ) -> None:
        if not to.output or to.output.suffix.lower() != ".parquet":
            raise UsageError("--cluster writes a folder of Parquet parts; add -o NAME.parquet")
        super().__init__(analyzer, paths, to)
        self._address = address
        self._folder = to.output.absolute()
        self._kept: set[str] = set()
        self._strikes: dict[str, int] = {}
        self._blameless: Counter[str] = Counter()

    def results(self) -> Iterator[Result | None]:
        """The inputs that failed, and None for each finished part. The rows stay in the parts."""
        for name in sorted(self._kept):
            errors = Report.read(self._folder / name).errors
            self.tally["failed"] += len(errors)
            yield from (Result(source, error=cause) for source, cause in errors)
        try:
            for chunk in self._finished_chunks():
                report = Report.read(self._folder / chunk.name)
                self.tally.update(report.tally)
                self.done += len(chunk.inputs)
                yield from (Result(source, error=cause) for source, cause in report.errors)
                yield None
        except (MienError, OSError) as error:
            raise MienError(f"{error}; {_GO_ON}") from error

    def _finished_chunks(self) -> Iterator[Chunk]:
        plan = describe_job(self._job, bool(self.worklist.has_video))
        waiting = (chunk for chunk in self._chunks() if chunk.name not in self._kept)
        running: dict[Future[None], Chunk] = {}
        finishing = as_completed(loop=self._client.loop)

        def submit(chunk: Chunk) -> None:
            work = (plan, str(self._folder / chunk.name), json.dumps(chunk.inputs))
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
        strikes = count_strikes(self._folder / chunk.name)
        self._blameless[chunk.name] += strikes <= self._strikes.get(chunk.name, 0)
        self._strikes[chunk.name] = strikes
        if self._blameless[chunk.name] > _BLAMELESS_FAILURES:
            raise MienError("workers keep dying, and no input is to blame")

    def _chunks(self) -> Iterator[Chunk]:
        settings = json.dumps([self._job.settings(), list(self._columns)])
        return chunks(self.worklist.waiting(), settings)

    def _journal_path(self, output: Path) -> Path:
        # Readers of Parquet folders pass over names that start with _ or a dot.
        return output / "_journal"

    def _check_output(self, output: Path) -> None:
        journal = self._journal_path(output)
        if os.path.lexists(output) and not output.is_dir():
            if not self._to.overwrite:
                raise UsageError(f"{output} is a file; pass --overwrite to put a folder there")
        elif output.is_dir() and os.listdir(output) and not journal.exists():
            raise UsageError(f"{output} holds files that are not from --cluster")
        else:
            self._to.check_output(journal, exists=journal.exists())

    def _open_output(self, output: Path) -> None:
        self._client = self._stack.enter_context(
            connected(self._address, min(self._job.analyzer.threads, self.worklist.total))
        )
        if not output.is_dir() and os.path.lexists(output):
            output.unlink()
            super()._journal_path(output).unlink(missing_ok=True)
        # The journal holds only the settings and the lock: the parts say what is done.
        super()._open_output(output)
        (output / _FINISHED).unlink(missing_ok=True)
        forget_strikes(output)
        self._keep_finished_parts(output)

    def _keep_finished_parts(self, output: Path) -> None:
        """Renumber those whose chunks are as they were, and remove the rest."""
        earlier = defaultdict(list)
        for name in sorted(os.listdir(output)):
            if match := PART_NAME.fullmatch(name):
                earlier[match["digest"]].append(name)
        for chunk in self._chunks() if self._to.resume else ():
            if names := earlier.get(chunk.digest):
                name = chunk.name if chunk.name in names else names[0]
                names.remove(name)
                (output / name).rename(output / chunk.name)
                self._kept.add(chunk.name)
                self.tally["earlier"] += len(chunk.inputs)
        for names in earlier.values():
            for name in names:
                (output / name).unlink()

    def _finish_output(self, output: Path) -> None:
        # Killed workers leave half-written files, and those of a stopped run may finish late.
        wanted = {chunk.name for chunk in self._chunks()}
        for path in output.iterdir():
            is_stray = PART_NAME.fullmatch(path.name) and path.name not in wanted
            if is_stray or path.match(".mien-*.partial"):
                path.unlink(missing_ok=True)
        forget_strikes(output)
        (output / _FINISHED).touch()

    def _all_tracks(self) -> Iterable[Sequence[Value]]:
        videos = (chunk for chunk in self._chunks() if chunk.inputs[0].is_video)
        return (row for chunk in videos for row in Report.read(self._folder / chunk.name).tracks)
