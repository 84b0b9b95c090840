"""Spreading work over threads while keeping its order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable

# Enough waiting work that one slow picture does not idle the other threads.
_AHEAD = 8


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map[Item, Done](
    work: Callable[[Item], Done],
    items: Iterable[Item],
    threads: int | None = None,
    ahead: int = _AHEAD,
) -> Generator[Done]:
    """Like `map`. It reads only `ahead` items a thread ahead, so memory stays flat."""
    threads = threads or usable_cores()
    if threads == 1:
        yield from map(work, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads, thread_name_prefix="mien")
    pending: deque[Future[Done]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            while pending and (pending[0].done() or len(pending) >= ahead * threads):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
