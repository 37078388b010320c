"""The one loop that runs every sampler."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike

from mixwell import _core
from mixwell._base.arguments import function_of_draws, generator, whole_number
from mixwell._base.errors import InputError, warn
from mixwell._base.help import shared_help
from mixwell._base.progress import progress_bar
from mixwell._base.text import counted
from mixwell._base.types import FloatArray, Seed
from mixwell._draws.draws import Draws
from mixwell._draws.provenance import Provenance
from mixwell._verdict.pursuit import Pursuit
from mixwell._verdict.target import Rule, RuleDecision, Target
from mixwell.samplers._arguments import finite_array
from mixwell.samplers._chains import Accepted, Chains, Update
from mixwell.samplers._streams import Streams

_PROVENANCE = Provenance(format="mixwell.samplers")
_MIDDLE_OF_GOOD_ACCEPTANCE = 0.35

RUN_HELP = """
**run
    Any of `draws` (per chain), `warmup`, `seed`, `names`, `ess`, `until` and `max_draws`, which
    go to `sample`."""


class RunOptions(TypedDict, total=False):
    """The arguments of `sample` that every ready-made sampler passes on."""

    draws: int
    warmup: int
    seed: Seed
    names: Sequence[str] | None
    ess: float | None
    until: Rule | None
    max_draws: int


@shared_help()
def sample(
    updates: Update | Sequence[Update],
    init: ArrayLike,
    *,
    draws: int = 1000,
    warmup: int = 1000,
    seed: Seed = None,
    names: Sequence[str] | None = None,
    until: Rule | None = None,
    max_draws: int = 100_000,
    ess: float | None = None,
) -> Draws:
    """Run several chains, each on its own random stream. One draw is one sweep of `updates`.

    Parameters
    ----------
    updates : update or sequence of updates
        Such as `RandomWalk` or `Gibbs`. They run in this order.
    init : array_like, shape (chain, dim)
        Starting points. Spread them out, so that R-hat can see a missed mode.
    draws : int
        Draws to keep per chain. With `until` or `ess`, the draws before the first check.
    warmup : int
        Sweeps to discard first. Proposals are tuned in these, and then frozen.
    $seed
    names : sequence of str, optional
        One per coordinate.
    until : callable, optional
        Keep sampling until `until(draws)` is true, as a rule of `mixwell.stopping` can be.
        The result's `next_check`, if it has one, sets the length at which to ask again.
    max_draws : int
        Give up at this many draws per chain. That warns, and `diagnose` fails the run.
    ess : float, optional
        Keep sampling until the verdict passes, every variable has this bulk and tail ESS, and any
        `until` holds. This is the target of `interop.run_until` and of `watch`.

    Returns
    -------
    Draws
        `stats["accepted"]` holds the decisions of the Metropolis-Hastings update. With several
        updates the keys are `accepted[0]`, `accepted[1]` and so on, by position.

    Examples
    --------
    >>> from mixwell.samplers import GaussianGibbs
    >>> sweep = [GaussianGibbs([[2, -1], [-1, 1]], block=i) for i in (0, 1)]
    >>> sample(sweep, [[0, 0], [5, 5]], seed=1)
    <Draws: 2 chains of 1,000 draws, 2 variables: x[0], x[1]>
    """
    points = finite_array(init, "init", ("chain", "dim"))
    length = whole_number(draws, "draws", 1)
    rule = function_of_draws(until, "until")
    if ess is not None:
        rule = Target(ess=ess, rule=rule)
    pursuit = Pursuit(length, whole_number(max_draws, "max_draws", length) if rule else length)
    streams = Streams(generator(seed), len(points))
    run = _Run(updates, Chains(points, streams, whole_number(warmup, "warmup", 0)), names)

    with progress_bar("Sampling") as show:
        while not pursuit.is_over:
            result = run.extend(pursuit.length, show)
            decision = rule(result) if rule else True
            pursuit.heed(decision, result.n_draws)
    return result if decision else _unfinished(result, decision, max_draws)


def _unfinished(result: Draws, decision: object, max_draws: int) -> Draws:
    cause = f"the stopping rule was not met within max_draws={max_draws:,}"
    if result.n_draws < max_draws and isinstance(decision, RuleDecision):
        cause = f"the run gave up at {counted(result.n_draws, 'draw')}: {decision.reason}"
    warn(cause, UserWarning)
    return result.replace(provenance=replace(result.provenance, incomplete=(cause,)))


class _Run:
    """The draws so far, and the means to add more."""

    def __init__(
        self, updates: Update | Sequence[Update], chains: Chains, names: Sequence[str] | None
    ) -> None:
        self._updates = list(updates) if isinstance(updates, Sequence) else [updates]
        if not self._updates or not all(hasattr(update, "moves") for update in self._updates):
            raise InputError(f"updates is {updates!r}; give one or more, such as RandomWalk(f)")
        self._chains = chains
        self._names = Draws(chains.points[:, None], names).names
        self._sweeps: Iterator[tuple[Accepted | None, ...]] = zip(
            *(update.moves(chains) for update in self._updates), strict=True
        )
        self._done = 0
        # Draws come first here, so that a sweep writes one stretch of memory.
        self._values: FloatArray = np.empty((0, chains.count, chains.dim))
        self._accepted = np.empty((0, chains.count, len(self._updates)), dtype=bool)
        self._can_reject: set[int] = set()

    def extend(self, length: int, show: Callable[[int, int], None]) -> Draws:
        """Sample until each chain has `length` draws."""
        if self._chains.count * length > _core.MAX_DRAWS_PER_VARIABLE:
            raise InputError(
                f"draws is {length:,} in each of {counted(self._chains.count, 'chain')}; "
                f"a variable can have {_core.MAX_DRAWS_PER_VARIABLE:,} in all"
            )
        warmup, added = self._chains.warmup, [(0, length - len(self._values)), (0, 0), (0, 0)]
        self._values, self._accepted = np.pad(self._values, added), np.pad(self._accepted, added)
        while self._done < warmup + length:
            decisions = next(self._sweeps)
            if self._done >= warmup:
                self._record(self._done - warmup, decisions)
            self._done += 1
            show(self._done, warmup + length)
        values = self._values.swapaxes(0, 1)
        return Draws(values, self._names, stats=self._stats(), provenance=_PROVENANCE)

    def _record(self, draw: int, decisions: Sequence[Accepted | None]) -> None:
        self._values[draw] = self._chains.points
        for position, accepted in enumerate(decisions):
            if accepted is not None:
                self._accepted[draw, :, position] = accepted
                self._can_reject.add(position)

    def _stats(self) -> dict[str, Accepted]:
        key = "accepted" if len(self._updates) == 1 else "accepted[{}]"
        accepted = self._accepted.T
        stats = {key.format(i): accepted[i] for i in sorted(self._can_reject)}
        walks = accepted[[getattr(u, "is_random_walk", False) for u in self._updates]]
        if len(walks):
            # Each chain reports its worst walk: an average would let two bad steps cancel.
            worst = np.abs(walks.mean(axis=2) - _MIDDLE_OF_GOOD_ACCEPTANCE).argmax(axis=0)
            stats["random_walk_accepted"] = walks[worst, np.arange(self._chains.count)]
        return stats
