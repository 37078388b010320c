"""Child processes that check fits, so that a crash costs one fit and not the batch.

They are started afresh: `multiprocessing` would either fork a process that may hold locks, or run
the user's script again. Dask's workers use them too.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from mixwell._base import system
from mixwell.batch._fits import Fit
from mixwell.batch._job import Checked, Job, unreadable

# Each child gets its share of the cores through `Job.threads` alone.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Checker:
    """One child process."""

    def __init__(self) -> None:
        search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as checker; checker.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": search_path},
            # Ctrl-C is for the parent to handle.
            **system.DEAF_TO_CTRL_C,
        )
        assert self._process.stdin and self._process.stdout  # noqa: PT018
        self._requests, self._answers = self._process.stdin, self._process.stdout

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def check(self, job: Job, fits: Sequence[Fit]) -> list[Checked]:
        """Check the fits in order. If several end the process, there is no telling which did."""
        try:
            _send((job, fits), self._requests)
            return list(pickle.load(self._answers))
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            cause = _cause_of_death(self._process.returncode)
            return [unreadable(fits[0], cause)] if len(fits) == 1 else []

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._answers.close()
        with suppress(OSError):
            self._requests.close()


def _cause_of_death(status: int) -> str:
    if ending := system.cause_of_death(status):
        return f"the process that read it died ({ending})"
    return "the process that read it was killed, perhaps for lack of memory; lower --memory"


class Checkers:
    """Lends a child to each thread that asks, and starts one when none is idle."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Checker] = []
        self._busy: set[Checker] = set()
        self._is_stopped = False

    def check(self, job: Job, fits: Sequence[Fit]) -> list[Checked]:
        checker = self._borrow()
        try:
            results = checker.check(job, fits)
        finally:
            with self._lock:
                self._busy.remove(checker)
                self._idle.append(checker)
        return results or [checked for fit in fits for checked in self.check(job, [fit])]

    def _borrow(self) -> Checker:
        with self._lock:
            if self._is_stopped:
                raise RuntimeError("the batch has ended")
            while self._idle and not self._idle[-1].is_alive:
                self._idle.pop().close()
            checker = self._idle.pop() if self._idle else Checker()
            self._busy.add(checker)
            return checker

    def close_idle(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def stop(self) -> None:
        """Abandon the fits in hand, and take no more."""
        with self._lock:
            self._is_stopped = True
            for checker in self._busy:
                checker.kill()


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def serve() -> None:
    """Answer the parent's requests for as long as it lives."""
    answers = os.fdopen(os.dup(1), "wb")
    # What a library prints must not get among the answers.
    os.dup2(2, 1)
    # On Windows, a library that inspects standard input as it loads would wait for our read of it.
    pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: queue.SimpleQueue[tuple[Job, Sequence[Fit]]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, requests), daemon=True).start()
    try:
        while True:
            job, fits = requests.get()
            _send([job.check(fit) for fit in fits], answers)
    finally:
        os._exit(1)


def _listen(pipe: IO[bytes], requests: "queue.SimpleQueue[tuple[Job, Sequence[Fit]]]") -> None:
    """End the process as soon as the parent's pipe closes, even in the middle of a fit."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(1)
