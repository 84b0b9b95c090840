"""Reaching a Dask scheduler, or starting one on this machine."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import cryptography  # noqa: F401  Dask makes its keys with it.
import dask.config
from distributed import Client, LocalCluster, Security
from distributed.comm.core import connect

from mien.errors import UsageError

LOCAL = "local"

_CONNECT_SECONDS = 10
_LOOPBACK = "127.0.0.1"
_LEAVE_CTRL_C_TO_THE_RUN = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"
_LOCAL_SETTINGS = {
    # Dask's HTTP servers cannot be turned off, but they can serve nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
}


@contextmanager
def connected(address: str, local_workers: int) -> Iterator[Client]:
    # The run says in one line what went wrong, where Dask would log tracebacks.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        target: LocalCluster | str = address
        if address == LOCAL:
            target = stack.enter_context(_local_cluster(local_workers))
        else:
            asyncio.run(_knock(address))
        yield stack.enter_context(Client(target, set_as_default=False))


async def _knock(address: str) -> None:
    """A `Client` that fails to start hangs when it is collected, so try the address first."""
    try:
        comm = await connect(address, _CONNECT_SECONDS, **Security().get_connection_args("client"))
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    await comm.close()


@contextmanager
def _local_cluster(workers: int) -> Iterator[LocalCluster]:
    with (
        dask.config.set(_LOCAL_SETTINGS),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=_LOOPBACK,
            # With no address, the scheduler's HTTP server would listen on every interface.
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            # Whoever can talk to a scheduler can run code, so keep this machine's other users out.
            security=Security.temporary(),
            # A large picture is no reason to stop a worker while the machine has memory.
            memory_limit=0,
            preload=[_LEAVE_CTRL_C_TO_THE_RUN],
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster
