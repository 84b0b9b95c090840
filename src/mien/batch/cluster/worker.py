"""What a Dask worker does. It is told its work in JSON, and its results go only into the part."""

import ctypes
import json
import os
import platform
import threading
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from mien.analysis.analyzer import Analyzer
from mien.batch.cluster.crashes import FATAL, Crashes
from mien.batch.cluster.parts import Chunk, Report, read_rows, write_rows
from mien.batch.destinations import Destinations
from mien.batch.entry import Entry, Input, count
from mien.batch.job import Job
from mien.drawing.crop_styles import Cropping
from mien.errors import UsageError
from mien.media.finding import require_video
from mien.media.picture import take_over_pillow
from mien.results import Result
from mien.results.rows import Columns, Row, rows

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_loading = threading.Lock()


def describe_job(job: Job, has_video: bool) -> str:
    """What a worker needs to do the same job, wherever it was started."""
    plan = {
        "base": os.getcwd(),
        "analyzer": job.analyzer.arguments,
        "has_video": has_video,
        "settings": job.settings(),
        "overwrite": job.to.overwrite or job.to.resume,
    }
    return json.dumps(plan)


def write_part(plan: str, folder: str, chunk_json: str) -> None:
    """Write a chunk's part or, if it has one already, try that part's failed inputs again."""
    position, digest, inputs = json.loads(chunk_json)
    chunk = Chunk(position, digest, [Input(*item) for item in inputs])
    part = Path(folder, chunk.name)
    if not part.parent.is_dir():
        raise UsageError(f"a worker cannot see {folder}; it must be on shared storage")
    with _loading:
        job, columns = _load(plan)
    report = Report(tally := Counter[str](), [], [])
    indices = {item: index for index, item in enumerate(chunk.inputs)}

    def rows_of(item: Input) -> Iterator[Row]:
        for entry in _entries(job, item, indices[item], crashes):
            count(tally, item, entry)
            report.tracks.extend(map(list, entry.tracks))
            if entry.result:
                if entry.result.error:
                    report.errors.append((item.source, entry.result.error))
                yield from rows([entry.result])

    def mended_rows() -> Generator[Row]:
        # Each failed picture has one row, and the report lists them in the same order.
        errors, items = iter(Report.read(part).errors), {one.source: one for one in chunk.inputs}
        for row in read_rows(part):
            source, cause = next(errors) if row["error"] else ("", None)
            if cause == FATAL:
                report.errors.append((source, cause))
            yield from [row] if cause in (None, FATAL) else rows_of(items[source])

    is_mending = part.exists() and not chunk.inputs[0].is_video
    with closing(Crashes(part, len(chunk.inputs))) as crashes:
        fresh_rows = (row for item in chunk.inputs for row in rows_of(item))
        with closing(mended_rows() if is_mending else fresh_rows) as table:
            write_rows(table, columns, part, report)


def _entries(job: Job, item: Input, index: int, crashes: Crashes) -> Iterator[Entry]:
    if crashes.is_fatal(index):
        yield Entry(Result(item.source, error=FATAL))
    else:
        with crashes.watching(index):
            yield from (entry for _, entry in job.entries([item], threads=1))


@lru_cache(maxsize=1)
def _load(plan_json: str) -> tuple[Job, Columns]:
    """The worker's one analyzer, which its threads share."""
    plan = json.loads(plan_json)
    base, settings = plan["base"], plan["settings"]
    if plan["has_video"]:
        require_video()
    take_over_pillow()
    _reuse_freed_memory()
    analyzer = Analyzer(**plan["analyzer"])
    to = Destinations(
        draw=settings["draw"] and Path(settings["draw"]),
        crops=settings["crops"] and Path(settings["crops"]),
        where=settings["where"],
        overwrite=plan["overwrite"],
        cropping=Cropping(**settings.get("cropping", {})),
        xmp="xmp" in settings,
    )
    job = Job(analyzer, to, base)
    if any(job.settings()[name] != settings[name] for name in ("weights", "models")):
        raise UsageError("a worker has other weights or models; install the same Mien everywhere")
    return job, job.columns(plan["has_video"])


def _reuse_freed_memory() -> None:
    """Dask has glibc hand back each picture's memory, only to fault it in again for the next.

    These are the thresholds that glibc reaches when it is left alone.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 64 << 20)
