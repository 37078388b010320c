"""Checking fits on a running Dask cluster."""

import json
import queue
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

from mixwell._base.errors import MixwellError
from mixwell._base.extras import require
from mixwell._base.memory import resolve_memory
from mixwell._base.version import version
from mixwell.batch._checker import Checkers
from mixwell.batch._fits import Fit, bundles
from mixwell.batch._job import Checked, Job, unreadable

_TASKS_PER_THREAD = 3
_POLL_SECONDS = 0.5

_worker_checkers = Checkers()


class ClusterError(MixwellError):
    """The Dask cluster cannot be reached, or cannot do the work. Finished rows are kept."""


class DaskClient(Protocol):
    """A `distributed.Client`, which need not be installed."""

    def submit(self, *args: Any, **kwargs: Any) -> Any: ...


@dataclass(frozen=True)
class Cluster:
    """`scheduler` is an address, the Path of a scheduler file, or a Dask client."""

    scheduler: Any
    wait: float
    memory: int | str | None

    def check(self, job: Job, fits: Iterable[Fit], count: int) -> Generator[Checked]:
        """Yield each fit's result when it is ready, with only a few tasks in hand at a time."""
        with self.client() as client:
            running: dict[Any, list[Fit]] = {}
            try:
                yield from self._results(client, running, job, fits, count)
            except (OSError, CancelledError) as error:
                raise ClusterError("the connection to the Dask scheduler was lost") from error
            finally:
                for future in running:
                    future.release()
                with suppress(Exception):
                    client.run(_close_checkers, wait=False, on_error="ignore", callback_timeout=2)

    def _results(
        self, client: Any, running: dict[Any, list[Fit]], job: Job, fits: Iterable[Fit], count: int
    ) -> Iterator[Checked]:
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threads, counted_at = self._threads(client), time.monotonic()
        tasks = bundles(fits, count, threads)
        while True:
            for bundle in islice(tasks, max(_TASKS_PER_THREAD * threads - len(running), 0)):
                future = client.submit(check_bundle, job, tuple(bundle), self.memory, pure=False)
                running[future] = bundle
                future.add_done_callback(finished.put)
            if not running:
                return
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                pass
            else:
                yield from _outcome(future, running.pop(future))
            if time.monotonic() > counted_at + _POLL_SECONDS and finished.empty():
                threads, counted_at = self._threads(client), time.monotonic()

    def _threads(self, client: Any) -> int:
        """Count the workers' threads, which come and go, and wait if there are none."""
        deadline = time.monotonic() + self.wait
        while client.status == "running":
            if threads := sum(client.nthreads().values()):
                return int(threads)
            if time.monotonic() > deadline:
                raise ClusterError(
                    f"the Dask scheduler has had no workers for {self.wait:g} seconds; "
                    "start some with 'dask worker', or raise --wait"
                )
            time.sleep(_POLL_SECONDS / 5)
        raise ConnectionError

    @contextmanager
    def client(self) -> Iterator[Any]:
        distributed = require("distributed", "cluster", "a batch on a cluster")
        if isinstance(self.scheduler, distributed.Client):
            yield self.scheduler
            return
        address = self._address()
        try:
            client = distributed.Client(address, timeout=self.wait, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise ClusterError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        try:
            yield client
        finally:
            with suppress(OSError, CancelledError):
                client.close(timeout=2)

    def _address(self) -> str:
        if not isinstance(self.scheduler, Path):
            return str(self.scheduler)
        # Dask itself would wait for this file for ever.
        deadline = time.monotonic() + self.wait
        while True:
            try:
                return str(json.loads(self.scheduler.read_bytes())["address"])
            except OSError as error:
                cause = error.strerror
            except (ValueError, KeyError, TypeError):
                cause = "it is not a file from 'dask scheduler --scheduler-file'"
            if time.monotonic() > deadline:
                raise ClusterError(f"{self.scheduler}: {cause} (after {self.wait:g} seconds)")
            time.sleep(_POLL_SECONDS / 5)


def _outcome(future: Any, bundle: Sequence[Fit]) -> list[Checked]:
    from distributed import KilledWorker

    try:
        return list(future.result())
    except KilledWorker:
        return [unreadable(fit, "each Dask worker that took it died") for fit in bundle]
    except (ClusterError, CancelledError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()).partition(". ")[0]
        raise ClusterError(
            f"the cluster could not run mixwell ({type(error).__name__}: {cause}); "
            "the scheduler and every worker need the same installation as this command"
        ) from error


def check_bundle(job: Job, fits: Sequence[Fit], memory: int | str | None) -> list[Checked]:
    """Run on a worker. A task has one of its threads, and that share of its memory."""
    from distributed import get_worker

    worker = get_worker()
    if version() != job.version:
        raise ClusterError(
            f"the worker at {worker.address} has mixwell {version()}, "
            f"but this is {job.version}; install the same version everywhere"
        )
    budget = resolve_memory(memory, worker.state.nthreads)
    if memory is None and (limit := worker.memory_manager.memory_limit):
        budget = min(budget, resolve_memory(limit // 3, worker.state.nthreads))
    return _worker_checkers.check(replace(job, memory=budget), fits)


async def _close_checkers() -> None:
    _worker_checkers.close_idle()
