"""Everything that the rules look at, gathered in one pass over the draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.threads import resolve_threads
from mixwell._base.types import Block, FloatArray
from mixwell._diagnostics.hmc import HmcChecks, hmc_checks
from mixwell._diagnostics.statistics import MIN_DRAWS_FOR_ESS, Statistic
from mixwell._diagnostics.summary import STATISTICS as SUMMARY_STATISTICS
from mixwell._draws.draws import Draws
from mixwell._verdict import chance
from mixwell._verdict.duplicates import ChainLabels, identical_chains, label_chains
from mixwell._verdict.limits import Limits

# This share of all draws, held 2 sds out, moves a mean by the MCSE of 400 effective draws.
_STALL_SHARE = 0.025

_STATISTICS = {
    # Folding replaces the bulk series in the kernel, so what needs that series comes before R-hat.
    **{name: statistic for name, statistic in SUMMARY_STATISTICS.items() if name != "rhat"},
    **{
        name: Statistic(name)
        for name in (
            *("time_bulk", "rhat_bulk", "rhat", "rhat_folded", "time_folded"),
            *("peak_chi_square", "peak_time", "pareto_both"),
            *("constant_chains", "first_constant_chain", "has_varied_chain"),
        )
    },
    **{name: Statistic(name, _STALL_SHARE) for name in ("stall_length", "stall_chain")},
}
_TESTS_PER_VARIABLE = 3


@dataclass(frozen=True)
class Evidence:
    """A fit with its figures. `evidence["rhat"]` has one entry per variable."""

    draws: Draws
    limits: Limits
    threads: int
    figures: Mapping[str, FloatArray]
    identical_chains: list[list[int]]
    hmc: HmcChecks

    @classmethod
    def gather(cls, draws: Draws, limits: Limits, threads: int | None) -> "Evidence":
        thread_count, requests = resolve_threads(threads), list(_STATISTICS.values())

        def examine(block: Block) -> tuple[FloatArray, ChainLabels]:
            return _core.statistics(block, requests, thread_count), label_chains(block)

        tables, labels = zip(*draws.store.map_blocks(examine), strict=True)
        figures = dict(zip(_STATISTICS, np.concatenate(tables, axis=1), strict=True))
        hmc = hmc_checks(draws, max_tree_depth=limits.max_tree_depth)
        return cls(draws, limits, thread_count, figures, identical_chains(labels), hmc)

    def __getitem__(self, name: str) -> FloatArray:
        return self.figures[name]

    def worst_first(self, flagged: NDArray[np.bool_], badness: FloatArray) -> tuple[str, ...]:
        """Name the flagged variables, by falling `badness`."""
        columns = np.flatnonzero(flagged)
        ranked = columns[np.argsort(-badness[columns], kind="stable")]
        return tuple(self.draws.names[column] for column in ranked)

    @cached_property
    def varying(self) -> NDArray[np.bool_]:
        """The variables that are finite and not constant."""
        return np.asarray((self["is_finite"] == 1) & (self["is_constant"] == 0))

    @property
    def is_long_enough(self) -> bool:
        return self.draws.n_draws >= MIN_DRAWS_FOR_ESS

    @cached_property
    def least_ess(self) -> FloatArray:
        return np.asarray(np.minimum(self["ess_bulk"], self["ess_tail"]))

    @cached_property
    def level(self) -> float:
        """The false-alarm rate of each single test, such that all together keep to `alpha`."""
        return self.limits.alpha / (_TESTS_PER_VARIABLE * max(int(self.varying.sum()), 1))

    @cached_property
    def rhat_surprise(self) -> FloatArray:
        """Above 1 where the bulk or the folded R-hat is beyond what chance explains."""
        chains, draws, _ = self.draws.shape
        degrees = 2 * chains - 1
        bulk, folded = (
            chance.discounted(
                chance.rhat_chi_square(self[f"rhat_{part}"], chains, draws),
                self[f"time_{part}"],
                degrees,
                chains * draws,
            )
            for part in ("bulk", "folded")
        )
        surprise = np.fmax(bulk, folded) / chance.chi_square_limit(self.level, degrees)
        # Counts of a rare event are too skewed for this test; `shape_surprise` is made for them.
        return np.where(self["q5"] == self["q95"], 0, surprise)

    @cached_property
    def shape_surprise(self) -> FloatArray:
        """Above 1 where R-hat-infinity is beyond what chance explains."""
        degrees, size = self.draws.n_chains - 1, self.draws.n_chains * self.draws.n_draws
        if degrees == 0:
            return np.zeros(self.draws.n_variables)
        statistic = chance.discounted(self["peak_chi_square"], self["peak_time"], degrees, size)
        return statistic / chance.peak_limit(self.level, degrees, size)

    @cached_property
    def concern(self) -> FloatArray:
        """For ranking variables: the largest of their figures, as a multiple of its limit."""
        ratios = [self.limits.min_ess / self.least_ess, self.rhat_surprise, self.shape_surprise]
        rhat_room = max(self.limits.rhat_warn - 1, 1e-3)
        concern = np.max([*ratios, (self["rhat"] - 1) / rhat_room], axis=0)
        return np.where(self["is_constant"] == 1, -np.inf, np.nan_to_num(concern, nan=np.inf))
