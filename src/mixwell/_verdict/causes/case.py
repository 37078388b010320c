"""What an explanation may look at."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell import _core
from mixwell._base.types import Block, FloatArray
from mixwell._diagnostics.statistics import Statistic
from mixwell._draws.draws import Draws
from mixwell._verdict.evidence import Evidence, Flags, ranked
from mixwell._verdict.gather import gather
from mixwell._verdict.later_rows import raised_alarms
from mixwell._verdict.limits import Limits

_SUSPECTS = 32
_MAX_VALUES, _MAX_DRAWS_PER_CHAIN = 1 << 20, 4000


@dataclass(frozen=True)
class Case:
    """One judged fit with its draws."""

    draws: Draws
    evidence: Evidence
    threads: int

    def __getitem__(self, name: str) -> FloatArray:
        """Give a figure of each variable."""
        return np.asarray(self.evidence[name][0])

    @cached_property
    def is_suspect(self) -> Flags:
        """Mark the variables that mix badly."""
        evidence, limits = self.evidence, self.evidence.limits
        flagged = (evidence["rhat"] > limits.rhat_fail) | (evidence.least_ess < limits.min_ess)
        if evidence.mode != "nested":
            flagged |= evidence.agreement.surprise > 1
        return np.asarray(flagged[0])

    @cached_property
    def suspects(self) -> NDArray[np.intp]:
        """The worst of them, in order."""
        return ranked(self.is_suspect, self["rhat"])[:_SUSPECTS]

    @cached_property
    def sample(self) -> FloatArray:
        """The draws of `suspects`."""
        return self.read(self.suspects)

    @cached_property
    def density(self) -> int | None:
        """Where the log density is among the variables. It sums up all, so it points at none."""
        return self.evidence.names.index("lp__") if "lp__" in self.evidence.names else None

    def read(self, columns: ArrayLike) -> FloatArray:
        """Give some variables in the order asked for, thinned to a bounded size."""
        columns = np.asarray(columns)
        room = max(_MAX_VALUES // (self.draws.n_chains * max(len(columns), 1)), 100)
        step = -(-self.draws.n_draws // min(room, _MAX_DRAWS_PER_CHAIN))
        values = self.draws.take(columns).per_variable(lambda b: b[:, ::step].astype(np.float64))
        return values[:, :, np.searchsorted(np.sort(columns), columns)]

    def figure(self, name: str, values: Block) -> FloatArray:
        return np.asarray(_core.statistics(values, [Statistic(name)], self.threads)[0])

    def limits_for(self, variables: int) -> Limits:
        """Give limits that hold a few variables to the same level as the whole fit does."""
        limits = self.evidence.limits
        alpha = limits.alpha * min(variables / self.evidence.tested[0], 1)
        return replace(limits, alpha=alpha, chains=None, strict=False, joint=False)

    def rejudge(self, draws: Draws, limits: Limits) -> tuple[set[str], Evidence]:
        """Give the codes on which other draws fail, and their evidence."""
        evidence = gather(draws, limits, self.threads, only_failures=True).evidence
        raised = raised_alarms(draws, evidence, self.threads)
        return {a.code for a in raised if a.severity(limits.strict) == "fail"}, evidence
