"""What a Dask worker does. It is told its work in JSON, and its results go only into the part."""

import ctypes
import json
import os
import platform
import threading
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import fields
from functools import lru_cache
from pathlib import Path

from mien.analysis.analyzer import Analyzer
from mien.analysis.settings import Settings
from mien.cluster.parts import Report
from mien.cluster.strikes import MAX_STRIKES, Strikes
from mien.errors import UsageError
from mien.files import replacing
from mien.media.finding import require_video
from mien.media.picture import take_over_pillow
from mien.output.destinations import Destinations
from mien.output.entry import Entry, Input, count
from mien.output.job import Job
from mien.output.rows import columns_with
from mien.output.tables import write_parquet
from mien.results import Result

_KILLER = f"a worker died {MAX_STRIKES} times while it read this file"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_loading = threading.Lock()


def describe_job(job: Job, has_video: bool) -> str:
    """What a worker needs to do the same job, wherever it was started."""
    plan = {
        "base": os.getcwd(),
        "models": [str(custom.model.path.absolute()) for custom in job.analyzer.custom],
        "has_video": has_video,
        "settings": job.settings(),
    }
    return json.dumps(plan)


def write_part(plan: str, part: str, inputs: str) -> None:
    path, items = Path(part), [Input(*item) for item in json.loads(inputs)]
    if not path.parent.is_dir():
        raise UsageError(f"a worker cannot see {path.parent}; it must be on shared storage")
    with _loading:
        job, columns = _load(plan)
    report = Report(tally := Counter[str](), [], [])

    def results() -> Iterator[Result]:
        for item, entry in entries:
            count(tally, item, entry)
            report.tracks.extend(map(list, entry.tracks))
            if entry.result:
                if entry.result.error:
                    report.errors.append((item.source, entry.result.error))
                yield entry.result

    with (
        closing(Strikes(path, len(items))) as strikes,
        closing(_entries(job, items, strikes)) as entries,
        replacing(path) as partial,
    ):
        write_parquet(results(), columns, partial, report.notes)
        # A machine that loses power must not leave a named part with no content.
        with open(partial, "r+b") as written:
            os.fsync(written)


def _entries(
    job: Job, items: list[Input], strikes: Strikes
) -> Generator[tuple[Input, Entry], None, None]:
    for index, item in enumerate(items):
        if strikes.is_out(index):
            yield item, Entry(Result(item.source, error=_KILLER))
        else:
            with strikes.watching(index):
                yield from job.entries([item], threads=1)


@lru_cache(maxsize=1)
def _load(plan_json: str) -> tuple[Job, dict[str, type]]:
    """The worker's one analyzer, which its threads share."""
    plan = json.loads(plan_json)
    base, settings = plan["base"], plan["settings"]
    if plan["has_video"]:
        require_video()
    take_over_pillow()
    _reuse_freed_memory()
    chosen = {field.name: settings[field.name] for field in fields(Settings)}
    analyzer = Analyzer(models=plan["models"], threads=1, **chosen)
    draw, crops = (settings[name] and Path(base, settings[name]) for name in ("draw", "crops"))
    job = Job(analyzer, Destinations(draw=draw, crops=crops, where=settings["where"]), base)
    if any(job.settings()[name] != settings[name] for name in ("weights", "models")):
        raise UsageError("a worker has other weights or models; install the same Mien everywhere")
    return job, columns_with(analyzer.custom, plan["has_video"])


def _reuse_freed_memory() -> None:
    """Dask has glibc hand back each picture's memory, only to fault it in again for the next.

    These are the thresholds that glibc reaches when it is left alone.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 64 << 20)
