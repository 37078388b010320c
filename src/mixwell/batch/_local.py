"""Checking fits on this machine, one process for each core."""

from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from itertools import islice

from mixwell._base.memory import resolve_memory
from mixwell.batch._checker import Checkers
from mixwell.batch._fits import Fit, bundles
from mixwell.batch._job import Checked, Job

# About what a process takes before it reads anything. A tight budget gets fewer processes.
_BYTES_PER_PROCESS = 40_000_000
# On Windows, Ctrl-C does not interrupt a wait.
_SECONDS_PER_WAIT = 0.25


@dataclass(frozen=True)
class Machine:
    threads: int
    memory: int | str | None

    def check(self, job: Job, fits: Iterable[Fit], count: int) -> Generator[Checked]:
        """Yield each fit's result when it is ready, with only a few fits in hand at a time."""
        budget = resolve_memory(self.memory, self.threads) * self.threads
        processes = min(self.threads, count, max(budget // _BYTES_PER_PROCESS, 1))
        memory = resolve_memory(self.memory, processes)
        job = replace(job, threads=self.threads // processes, memory=memory)
        checkers, pool = Checkers(), ThreadPoolExecutor(processes)
        waiting, running = bundles(fits, count, processes), set[Future[list[Checked]]]()
        try:
            while True:
                for bundle in islice(waiting, 3 * processes - len(running)):
                    running.add(pool.submit(checkers.check, job, bundle))
                if not running:
                    return
                finished, running = wait(running, _SECONDS_PER_WAIT, FIRST_COMPLETED)
                yield from (checked for future in finished for checked in future.result())
        finally:
            checkers.stop()
            pool.shutdown(cancel_futures=True)
            checkers.close_idle()
