"""Opening the files of a study on a cluster's workers, ahead of the walk that groups them.

This only saves time. Whatever the workers do not answer, the walk opens itself, so a batch with
nothing new to check still needs no cluster.
"""

import os
import pickle
from collections import deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from mixwell._base.errors import MixwellError
from mixwell._base.version import version
from mixwell.batch._cluster import Cluster
from mixwell.batch._job import Job
from mixwell.batch._local import Machine
from mixwell.io._discovery.found import Content, content_from_afar
from mixwell.io._discovery.walk import Scout

FILES_PER_TASK = 256
_TASKS_PER_THREAD = 2
_SECONDS_TO_CONNECT = 1


@contextmanager
def scout_on(engine: Machine | Cluster, job: Job) -> Iterator[Scout | None]:
    with ExitStack() as stack:
        yield _Scouts(engine, job, stack).contents if isinstance(engine, Cluster) else None


class _Scouts:
    def __init__(self, cluster: Cluster, job: Job, stack: ExitStack) -> None:
        self._cluster, self._job, self._stack = cluster, job, stack
        self._client: Any = None
        self._threads = 0
        self._has_failed = False

    def contents(self, files: Iterator[str]) -> Iterator[Content | None]:
        tasks = deque[tuple[int, Any]]()
        for number, some in enumerate(iter(lambda: list(islice(files, FILES_PER_TASK)), [])):
            # Workers may start later than the command. Look for them after 1, 2, 4 ... tasks.
            if number.bit_count() == 1:
                self._find_workers()
            tasks.append((len(some), self._submitted(some)))
            while len(tasks) > _TASKS_PER_THREAD * self._threads:
                yield from self._answers(*tasks.popleft())
        while tasks:
            yield from self._answers(*tasks.popleft())

    def _find_workers(self) -> None:
        if self._has_failed:
            return
        with suppress(MixwellError, OSError, CancelledError):
            if self._client is None:
                impatient = replace(
                    self._cluster, wait=min(self._cluster.wait, _SECONDS_TO_CONNECT)
                )
                self._client = self._stack.enter_context(impatient.client())
            if self._client.status == "running":
                self._threads = sum(self._client.nthreads().values())

    def _submitted(self, files: list[str]) -> Any:
        if not self._threads or self._client.status != "running":
            return None
        task = self._job.version, self._job.folder, pickle.dumps(files)
        return self._client.submit(look_into, *task, pure=False)

    def _answers(self, count: int, future: Any) -> list[Content | None]:
        if future is not None and not self._has_failed:
            try:
                return list(pickle.loads(future.result(timeout=self._cluster.wait)))
            except Exception:
                # If the cluster is needed for checking too, that stage says what is wrong with it.
                self._has_failed, self._threads = True, 0
        return [None] * count


def look_into(expected_version: str, folder: str, files: bytes) -> bytes:
    """Run on a worker. The lists travel pickled, or Dask would inspect each of their items."""
    if version() != expected_version:
        raise MixwellError(f"this worker has mixwell {version()}")
    paths = (os.path.join(folder, file) for file in pickle.loads(files))  # noqa: PTH118
    return pickle.dumps(list(map(content_from_afar, paths)))
