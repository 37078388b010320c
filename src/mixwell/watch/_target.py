"""Judging the draws so far against a target and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mixwell import _core
from mixwell._base.errors import InputError
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._diagnostics.entry import chosen_draws
from mixwell._draws.draws import Draws, burnin_count
from mixwell._verdict.diagnose import diagnose
from mixwell._verdict.limits import Limits
from mixwell._verdict.target import Rule, shortfall
from mixwell.watch._status import Check


@dataclass(frozen=True)
class Target:
    ess: float
    rule: Rule | None
    limits: Limits
    variables: list[str] | None
    exclude: list[str]
    burnin: int | str
    threads: int

    def __post_init__(self) -> None:
        # A mistyped burn-in should not wait for the end of warm-up to be refused.
        Draws(np.broadcast_to(0.0, (1, _core.MAX_DRAWS_PER_VARIABLE, 1))).drop_burnin(self.burnin)

    def check_names(self, names: Sequence[str]) -> None:
        """Refuse a selection that matches nothing, without waiting for draws."""
        chosen_draws(Draws(np.zeros((1, 1, len(names))), names), self.variables, self.exclude)

    def can_judge(self, draws: int) -> bool:
        """Tell whether a running chain has enough draws beyond the burn-in."""
        return draws - burnin_count(self.burnin, draws) >= MIN_DRAWS_FOR_ESS

    def check(self, draws: Draws, *, is_finished: bool) -> Check | None:
        """Judge `draws`, or return None while there are too few beyond the burn-in."""
        draws = chosen_draws(draws, self.variables, self.exclude)
        try:
            draws = draws.drop_burnin(self.burnin)
        except InputError:  # The burn-in is valid, so it leaves nothing yet.
            return None
        if not is_finished:
            if draws.n_draws < MIN_DRAWS_FOR_ESS:
                return None
            # Running chains are unfinished and unequal by nature.
            running = replace(draws.provenance, incomplete=(), chain_lengths=())
            draws = draws.replace(provenance=running)
        report = diagnose(draws, threads=self.threads, **vars(self.limits))
        needed, reason = shortfall(report, self.ess, self.rule(draws) if self.rule else True)
        return Check(report, needed == 0, reason, needed)
