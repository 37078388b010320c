"""Polling the files, deciding when to judge them, and when to give up."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import Any

from mixwell._base.arguments import name_list, positive
from mixwell._base.errors import InputError, ReadError
from mixwell._base.files import Paths, as_paths
from mixwell._base.memory import resolve_memory
from mixwell._base.text import counted, printable
from mixwell._base.threads import resolve_threads
from mixwell._verdict.limits import Limits
from mixwell.io._options import Options
from mixwell.io._text.follow import draws_so_far
from mixwell.stopping._decision import GROWTH_BETWEEN_CHECKS
from mixwell.watch._growing_file import GrowingFile
from mixwell.watch._places import Places
from mixwell.watch._status import Chain, Check, State, Status
from mixwell.watch._target import Rule, Target, lasting_failure

DEFAULT_STALL = 3600.0
_USUAL_CHAINS = 4


class Watcher:
    """Follows Stan CSV files or trace logs. It only ever reads them.

    Parameters
    ----------
    paths : path or iterable of paths
        Files, a folder or patterns such as "fit_*.csv". They need not exist yet.
    ess : float, optional
        The bulk and tail ESS that every variable must reach, besides passing the verdict.
    rule : callable, optional
        A rule of `mixwell.stopping` that must hold too, with any arguments bound by `partial`.
    stall : float or None
        Give up after this many seconds in which the run does not grow.
    timeout : float, optional
        Give up after this many seconds in all.
    fail_fast : bool
        Give up at a failure that more draws cannot cure, such as a divergence.
    memory : int or str, optional
        As in `mixwell.read`. Draws beyond it go to a temporary file.
    variables, exclude, burnin, threads, **limits
        As in `mixwell.diagnose`.
    """

    def __init__(
        self,
        paths: Paths,
        *,
        ess: float | None = None,
        rule: Rule | None = None,
        stall: float | None = DEFAULT_STALL,
        timeout: float | None = None,
        fail_fast: bool = False,
        memory: int | str | None = None,
        variables: str | Iterable[str] | None = None,
        exclude: str | Iterable[str] = (),
        burnin: int | str = 0,
        threads: int | None = None,
        **limits: Any,
    ) -> None:
        if not (names := as_paths(paths, "paths")):
            raise InputError("paths is empty; give files, a folder or a pattern")
        self._places = Places(names)
        self._target = Target(
            0 if ess is None else positive(ess, "ess"),
            rule,
            Limits.from_keywords(limits),
            None if variables is None else name_list(variables, "variables"),
            name_list(exclude, "exclude"),
            burnin,
            resolve_threads(threads),
        )
        self._stall = math.inf if stall is None else positive(stall, "stall")
        self._timeout = math.inf if timeout is None else positive(timeout, "timeout")
        self._fail_fast = fail_fast
        self._resident_bytes = Options(resolve_memory(memory)).resident_bytes
        self._files: dict[str, GrowingFile] = {}
        self._changed_at: dict[str, float] = {}
        self._check: Check | None = None
        self._checked_length = 0
        self._mismatch = ""

    def follow(self, interval: float = 1.0) -> Iterator[Status]:
        """Yield the status every `interval` seconds, up to and including a final one."""
        interval, start = positive(interval, "interval"), time.monotonic()
        while True:
            yield (status := self.poll(time.monotonic() - start))
            if status.is_final:
                return
            time.sleep(max(min(interval, self._timeout - (time.monotonic() - start)), 0))

    def poll(self, elapsed: float) -> Status:
        """Read what is new, `elapsed` seconds into the watch, and judge it if it is time to."""
        self._read(elapsed)
        chains = self._chains()
        ending = self._ending(chains, elapsed)
        length = min((chain.draws for chain in chains), default=0)
        if length and (ending or length >= GROWTH_BETWEEN_CHECKS * self._checked_length):
            self._judge(length, is_finished=all(chain.phase == "finished" for chain in chains))
        if self._check and self._check.met:
            # Judging takes time, in which the draws that passed may have been overwritten.
            self._read(elapsed)
            chains = self._chains()
        state, reason = self._state(chains, ending)
        return Status(state, reason, elapsed, chains, self._check)

    def _chains(self) -> tuple[Chain, ...]:
        return tuple(file.progress() for file in self._files.values())

    def _read(self, now: float) -> None:
        def runs() -> list[tuple[str, int]]:
            return [(path, file.restarts) for path, file in self._files.items()]

        before, known, paths = runs(), self._files, self._places.files()
        # More files may be to come.
        share = self._resident_bytes / max(len(paths), self._target.limits.chains or _USUAL_CHAINS)
        self._files = {path: known.get(path) or GrowingFile(path, share) for path in paths}
        for path, file in self._files.items():
            known_header = file.follower.header
            if file.poll():
                self._changed_at[path] = now
            if (header := file.follower.header) and not known_header:
                self._target.check_names(header.layout.names)
        if runs() != before:
            self._check, self._checked_length, self._mismatch = None, 0, ""

    def _judge(self, length: int, is_finished: bool) -> None:
        files = self._files.values()
        try:
            draws = draws_so_far([file.follower for file in files])
        except ReadError as error:
            # A new run replaces the files of the old one by one.
            if is_finished or not any(file.restarts for file in files):
                raise
            self._mismatch = printable(str(error))
            return
        self._check = self._target.check(draws, is_finished=is_finished)
        self._checked_length = length if self._check else 0

    def _ending(self, chains: tuple[Chain, ...], now: float) -> tuple[State, str] | None:
        has_all = len(chains) >= (self._target.limits.chains or 1)
        if has_all and all(chain.phase == "finished" for chain in chains):
            return "finished", "the run has ended"
        if now >= self._timeout:
            return "timeout", f"the limit of {self._timeout:g} s has passed"
        if now - max(self._changed_at.values(), default=0) >= self._stall:
            return "stalled", f"nothing was written for {self._stall:g} s"
        # Chains are cut to the shortest, so one that has died holds back all the others.
        last = min(chains, key=lambda chain: chain.draws, default=None)
        if last and last.phase == "sampling" and now - self._changed_at[last.path] >= self._stall:
            return "stalled", f"{printable(last.path)} has not grown for {self._stall:g} s"
        return None

    def _state(
        self, chains: tuple[Chain, ...], ending: tuple[State, str] | None
    ) -> tuple[State, str]:
        check = self._check
        if check and check.met:
            return "met", check.reason
        state, reason = self._progress(chains)
        if ending:
            return ending[0], f"{ending[1]}; {reason}"
        if check and self._fail_fast and lasting_failure(check.report):
            return "hopeless", reason
        return state, reason

    def _progress(self, chains: tuple[Chain, ...]) -> tuple[State, str]:
        if self._check:
            return "sampling", self._check.reason
        if not chains:
            return "waiting", "there is no Stan CSV file or trace log yet"
        if self._mismatch:
            return "waiting", self._mismatch
        if absent := [chain.path for chain in chains if chain.phase == "waiting"]:
            return "waiting", f"{printable(absent[0])} is missing or has no header yet"
        if count := sum(chain.draws == 0 for chain in chains):
            return "warmup", f"no draws after warm-up in {counted(count, 'chain')}"
        return "sampling", "too few draws to judge"
