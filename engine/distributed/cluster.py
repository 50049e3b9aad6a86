"""The Dask cluster, which does all the scheduling, shuffling and spilling."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import dask
import dask.dataframe as dd
from dask.delayed import delayed
from dask.utils import parse_bytes
from distributed import Client, KilledWorker, LocalCluster

from engine.distributed.pieces import NO_PIECES
from engine.distributed.workers import Handle, Workers
from engine.errors import LimitError, TieoutError, UsageError

DEFAULT_MEMORY_LIMIT = "2GB"
MIN_WORKER_BYTES = 600_000_000
WORKER_BYTES_PER_ROW = 4_000  # sizes a partition, with room for what Dask holds besides
WORKER_BYTES_PER_BLOCK_BYTE = 80
OVERFULL = 4  # A partition may be this many times its intended size.
CONNECT_SECONDS = 15
# A terminal interrupts the workers too, but it is the command that winds them up.
DEAF_TO_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"

SETTINGS = {
    "dataframe.convert-string": False,
    "distributed.worker.memory.target": 0.1,  # Blocks wait on disk, which leaves memory for the one in hand.
    "distributed.worker.memory.pause": False,
    "distributed.p2p.comm.buffer": "32 MiB",  # By default a shuffle may hold more than a worker has.
    "distributed.p2p.storage.buffer": "32 MiB",
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.large-graph-warning-threshold": "1GB",
}
WORKERS_ENVIRONMENT = {
    "POLARS_MAX_THREADS": 1,
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # Its own would keep what it frees from Python and numpy.
}


class ClusterError(TieoutError):
    code = "CLUSTER_FAILED"


@dataclass(frozen=True)
class Cluster(Workers):
    client: Client

    @property
    def most_rows(self) -> int:
        return OVERFULL * self.partition_rows

    def start(self, task: Callable[..., object], *arguments: object) -> Handle:
        """Should a worker die, Dask makes what it held again."""
        return self.client.submit(task, *arguments, pure=False)

    def later(self, task: Callable[..., object], *arguments: object, results: int | None = None) -> Handle:
        return delayed(task, nout=results)(*arguments)

    def started(self, waiting: Sequence[Handle]) -> list[Handle]:
        return list(self.client.compute(list(waiting)))

    def gather(self, handles: Iterable[Handle]) -> list[Any]:
        return list(self.client.gather(list(handles)))

    def shuffle(self, cut: Sequence[Handle], count: int) -> list[Handle]:
        table = dd.from_delayed(cut, meta=NO_PIECES, verify_meta=False)
        return list(table.set_index("target", divisions=list(range(count + 1))).to_delayed())


@contextmanager
def connected(scheduler: str, memory_limit: str | None = None) -> Iterator[Cluster]:
    """`memory_limit` is what all the workers together may use."""
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(SETTINGS))
        if scheduler == "local":
            client = stack.enter_context(Client(_local(stack, _bytes(memory_limit or DEFAULT_MEMORY_LIMIT))))
        else:
            client = stack.enter_context(_remote(scheduler))
        limits = [worker["memory_limit"] for worker in client.scheduler_info(-1)["workers"].values()]
        each = (
            _bytes(memory_limit) // len(limits)
            if memory_limit
            else min(limits) or _bytes(DEFAULT_MEMORY_LIMIT)
        )
        try:
            yield Cluster(
                max(each // WORKER_BYTES_PER_ROW, 1), max(each // WORKER_BYTES_PER_BLOCK_BYTE, 1), client
            )
        except KilledWorker:
            raise LimitError(
                "The same step killed several workers, most likely for want of memory. Raise --memory-limit."
            ) from None


def _bytes(size: str) -> int:
    try:
        return int(parse_bytes(size))
    except ValueError:
        raise UsageError(f"--memory-limit takes a size such as 4GB, and was given {size!r}.") from None


def _local(stack: ExitStack, memory_bytes: int) -> LocalCluster:
    """Workers listen on loopback, over TLS with keys made for this run, and spill to a private folder."""
    workers = min(os.cpu_count() or 1, memory_bytes // MIN_WORKER_BYTES)
    if not workers:
        raise UsageError(f"--memory-limit must be at least {MIN_WORKER_BYTES // 10**6}MB.")
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tieout-", ignore_cleanup_errors=True))
    environment = {
        f"distributed.nanny.pre-spawn-environ.{name}": value for name, value in WORKERS_ENVIRONMENT.items()
    }
    stack.enter_context(dask.config.set({"temporary-directory": folder, **environment}))
    cluster: LocalCluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=memory_bytes // workers,
        host="127.0.0.1",
        security=True,
        dashboard_address="127.0.0.1:0",  # With None, its HTTP server would still take port 8787.
        scheduler_kwargs={"dashboard": False},
        preload=[DEAF_TO_CTRL_C],
        silence_logs=logging.CRITICAL,
    )
    stack.enter_context(cluster)
    return cluster


def _remote(address: str) -> Client:
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
        client.wait_for_workers(1, CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ClusterError(f"No Dask scheduler with a worker answers at {address}: {error}") from None
    return client
