"""Polling the files, deciding when to judge them, and when to give up."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from mixwell._base.arguments import positive
from mixwell._base.errors import InputError, ReadError
from mixwell._base.files import Paths, as_paths
from mixwell._base.help import shared_help
from mixwell._base.memory import resolve_memory
from mixwell._base.text import counted, printable
from mixwell._diagnostics.conventions import GROWTH_BETWEEN_CHECKS, MIN_DRAWS_FOR_ESS
from mixwell._draws.choices import READING_HELP, ROWS_ARE_DRAWS, Choices
from mixwell._draws.draws import Draws
from mixwell._verdict.limits import LimitOptions
from mixwell._verdict.target import Check, Rule, Target
from mixwell._verdict.tuning import TUNING
from mixwell.io._options import Options
from mixwell.io._text.follow import Follower, draws_so_far
from mixwell.watch._growing_file import GrowingFile
from mixwell.watch._places import Places
from mixwell.watch._status import Chain, State, Status

DEFAULT_STALL = 3600.0
# A quick run may end before its watch has started, but not by this many seconds.
_HEAD_START = 60


@shared_help(reading=READING_HELP)
class Watcher:
    """Follow a running sampler's files until they hold enough good draws.

    It takes Stan CSV files, trace logs and GetDist chains, and only ever reads them. A run of
    fewer than four chains is not said to meet its target before it ends, unless `chains` is given.
    Only one thread at a time may use a watcher.

    Parameters
    ----------
    paths : path or iterable of paths
        Files, a folder or patterns such as "fit_*.csv". They need not exist yet.
    ess : float, optional
        The bulk and tail ESS that every variable must reach, besides passing the verdict.
    rule : callable, optional
        A function of the draws that must be true too, such as a rule of `mixwell.stopping`.
    stall : float or None
        Give up after this many seconds in which the run does not grow.
    timeout : float, optional
        Give up after this many seconds in all.
    fail_fast : bool
        Give up at a failure that more draws cannot cure, such as a non-finite draw, even while
        some chains have no draws yet.
    existing : bool
        Also judge files that were last written over a minute before the watch began. By default
        they are taken for those of an earlier run, and it waits until they change.
    memory : int or str, optional
        The most memory for draws, in bytes or as text such as `"2GB"`. The rest go to a temporary
        file.
    $reading
    $selection
    $burnin
    $threads
    **limits
        Fields of `mixwell.Limits` for the verdict, such as `chains=4` or `min_ess=200`.

    Examples
    --------
    >>> folder = mixwell.example("eight_schools_centered")
    >>> for status in mixwell.watch.Watcher(folder, ess=1000, existing=True).follow():
    ...     print(status.state, status.ok)
    finished False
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
        existing: bool = False,
        memory: int | str | None = None,
        axes: str | None = None,
        split: int | None = None,
        counts: str | None = None,
        log_weights: str | None = None,
        variables: str | Iterable[str] | None = None,
        exclude: str | Iterable[str] = (),
        burnin: int | str = 0,
        threads: int | None = None,
        **limits: Unpack[LimitOptions],
    ) -> None:
        if not (names := as_paths(paths, "paths")):
            raise InputError("paths is empty; give files, a folder or a pattern")
        self._places = Places(names)
        self._target = Target(
            ess=ess,
            rule=rule,
            variables=variables,
            exclude=exclude,
            burnin=burnin,
            threads=threads,
            **limits,
        )
        self._stall = math.inf if stall is None else positive(stall, "stall")
        self._silence: tuple[State, str] = "stalled", f"nothing was written for {self._stall:g} s"
        self._timeout = math.inf if timeout is None else positive(timeout, "timeout")
        self._fail_fast = fail_fast
        self._since = -math.inf if existing else time.time() - _HEAD_START
        choices = Choices.checked(axes, split, counts, log_weights)
        if choices.split not in (None, 1) or choices.axes not in (None, ROWS_ARE_DRAWS):
            raise InputError(
                "a growing file holds one chain, with a row for each draw; "
                "leave out axes and split, or use mixwell check when it has ended"
            )
        self._options = Options(resolve_memory(memory), choices=choices._replace(split=None))
        self._files: dict[str, GrowingFile] = {}
        self._changed_at: dict[str, float] = {}
        self._check: Check | None = None
        self._checked_length = self._checked_total = 0
        self._mismatch = ""

    def follow(self, interval: float = 1.0) -> Iterator[Status]:
        """Watch until the target is met or there is a reason to give up.

        Parameters
        ----------
        interval : float
            Seconds between looks at the files.

        Yields
        ------
        Status
            One for each look. The last is final.
        """
        interval, start = positive(interval, "interval"), time.monotonic()
        while True:
            yield (status := self.poll(time.monotonic() - start))
            if status.is_final:
                return
            time.sleep(max(min(interval, self._timeout - (time.monotonic() - start)), 0))

    def poll(self, elapsed: float) -> Status:
        """Look once: read what is new, and judge it if it has grown enough.

        Parameters
        ----------
        elapsed : float
            Seconds since the watch began, by which `stall` and `timeout` are measured.

        Returns
        -------
        Status
        """
        self._read(elapsed)
        chains = self._chains()
        ending = self._ending(chains, elapsed)
        if ending or self._has_grown([chain.draws for chain in chains]):
            self._judge(is_finished=all(chain.phase == "finished" for chain in chains))
        if self._check is not None and self._check.met:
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
        share = self._options.resident_bytes / max(
            len(paths), self._target.limits.chains or TUNING.usual_chains
        )
        self._files = {
            path: known.get(path) or GrowingFile(path, share, self._since) for path in paths
        }
        for path, file in self._files.items():
            known_header = file.follower.header
            if file.poll():
                self._changed_at[path] = now
            if (header := file.follower.header) and not known_header:
                # A selection that matches nothing is refused now, without waiting for draws.
                names = header.layout.names
                self._target.selected(Draws(np.zeros((1, 1, len(names))), names))
        if runs() != before:
            self._check, self._mismatch = None, ""
            self._checked_length = self._checked_total = 0

    def _can_judge(self, length: int) -> bool:
        return self._target.draws_beyond_burnin(length) >= MIN_DRAWS_FOR_ESS

    def _has_grown(self, lengths: Sequence[int]) -> bool:
        shortest = min(lengths, default=0)
        if self._can_judge(shortest) and shortest >= GROWTH_BETWEEN_CHECKS * self._checked_length:
            return True
        return self._fail_fast and sum(lengths) >= GROWTH_BETWEEN_CHECKS * self._checked_total

    def _judge(self, is_finished: bool) -> None:
        followers = [file.follower for file in self._files.values()]
        lengths = [follower.n_draws for follower in followers]
        if (check := self._verdict_on(followers, is_finished)) is not None:
            self._check, self._checked_length = check, min(lengths)
        elif self._fail_fast:
            ahead = [each for each in followers if self._can_judge(each.n_draws)]
            check = self._verdict_on(ahead, is_finished=False)
            # Some of the chains can doom the run, but cannot pass it.
            self._check = check if _is_hopeless(check) else None
        self._checked_total = 0 if check is None else sum(lengths)

    def _verdict_on(self, followers: Sequence[Follower], is_finished: bool) -> Check | None:
        if not followers or not all(follower.n_draws for follower in followers):
            return None
        try:
            draws = draws_so_far(followers, self._options)
        except ReadError as error:
            # A new run replaces the files of the old one by one.
            if is_finished or not any(file.restarts for file in self._files.values()):
                raise
            self._mismatch = printable(str(error))
            return None
        if is_finished:
            return (
                self._target(draws) if self._target.draws_beyond_burnin(draws.n_draws) > 0 else None
            )
        if not self._can_judge(draws.n_draws):
            return None
        # Running chains are unfinished and unequal by nature.
        running = replace(draws.provenance, incomplete=(), chain_lengths=())
        return self._target(draws.replace(provenance=running))

    def _ending(self, chains: tuple[Chain, ...], now: float) -> tuple[State, str] | None:
        has_all = len(chains) >= (self._target.limits.chains or 1)
        if has_all and all(chain.phase == "finished" for chain in chains):
            return "finished", "the run has ended"
        if now >= self._timeout:
            return "timeout", f"the limit of {self._timeout:g} s has passed"
        if now - max(self._changed_at.values(), default=0) >= self._stall:
            return self._silence
        # Chains are cut to the shortest, so one that has died holds back all the others.
        last = min(chains, key=lambda chain: chain.draws, default=None)
        if last and last.phase == "sampling" and now - self._changed_at[last.path] >= self._stall:
            return "stalled", f"{printable(last.path)} has not grown for {self._stall:g} s"
        return None

    def _state(
        self, chains: tuple[Chain, ...], ending: tuple[State, str] | None
    ) -> tuple[State, str]:
        check = self._check
        state, reason = self._progress(chains)
        if check is not None and check.met:
            if (
                self._target.limits.chains
                or len(chains) >= TUNING.usual_chains
                or self._has_ended(ending)
            ):
                return "met", reason
            reason += (
                f", but more chains than {len(chains)} may be to come; "
                f"give --chains {len(chains)} to stop here"
            )
        if ending:
            return ending[0], f"{ending[1]}; {reason}"
        if self._fail_fast and _is_hopeless(check):
            return "hopeless", reason
        return state, reason

    def _has_ended(self, ending: tuple[State, str] | None) -> bool:
        """Only Stan marks the end of a run. Other samplers just fall silent."""
        headers = [file.follower.header for file in self._files.values()]
        if any(header and header.run for header in headers):
            return ending is not None and ending[0] == "finished"
        return ending == self._silence

    def _progress(self, chains: tuple[Chain, ...]) -> tuple[State, str]:
        if self._check is not None:
            return "sampling", self._check.reason
        if not chains:
            return "waiting", "there is no file of draws yet"
        if self._mismatch:
            return "waiting", self._mismatch
        if old := [path for path, file in self._files.items() if file.is_left_over]:
            return "waiting", (
                f"{printable(old[0])} was idle before the watch began, so it may be from an "
                "earlier run; give --existing to judge it"
            )
        if absent := [chain.path for chain in chains if chain.phase == "waiting"]:
            return "waiting", f"{printable(absent[0])} is missing or has no header yet"
        if count := sum(chain.draws == 0 for chain in chains):
            return "warmup", f"no draws after warm-up in {counted(count, 'chain')}"
        return "sampling", "too few draws to judge"


def _is_hopeless(check: Check | None) -> bool:
    return check is not None and check.report.lasting_failure is not None
