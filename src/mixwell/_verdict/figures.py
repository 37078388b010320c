"""A fit in a few numbers: its worst figures, and what they cost."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import FloatArray
from mixwell._diagnostics.hmc import HmcChecks
from mixwell._diagnostics.summary import Summary
from mixwell._draws.draws import Draws

NESTED_COLUMNS = ("rhat_nested", "ess_nested")


@dataclass(frozen=True)
class WorstFigures:
    """The worst figures among the judged variables that have one. None where none has.

    Attributes
    ----------
    max_rhat, max_rhat_inf, min_ess_bulk, min_ess_tail : float or None
    max_rhat_nested, min_ess_nested : float or None
        With `superchains`, the figures that the verdict rests on in their place.
    undefined : int
        Variables that are not constant, and yet lack an R-hat or an ESS.
    worst_variable : str or None
        The variable of most concern, as in `Report.worst`.
    divergences, max_treedepth_hits : int or None
        Totals over the chains.
    min_ebfmi : float or None
    """

    max_rhat: float | None
    max_rhat_inf: float | None
    min_ess_bulk: float | None
    min_ess_tail: float | None
    max_rhat_nested: float | None
    min_ess_nested: float | None
    undefined: int
    worst_variable: str | None
    divergences: int | None
    max_treedepth_hits: int | None
    min_ebfmi: float | None

    @classmethod
    def of(
        cls, summary: Summary, is_judged: NDArray[np.bool_], hmc: HmcChecks, worst: str | None
    ) -> "WorstFigures":
        def column(name: str) -> FloatArray | None:
            return summary[name][is_judged] if name in summary.columns else None

        is_nested = NESTED_COLUMNS[0] in summary.columns
        needed = NESTED_COLUMNS if is_nested else ("rhat", "ess_bulk", "ess_tail")
        lacks_figure = np.isnan([summary[name] for name in needed]).any(axis=0)
        return cls(
            max_rhat=_extreme(np.fmax, column("rhat")),
            max_rhat_inf=_extreme(np.fmax, column("rhat_inf")),
            min_ess_bulk=_extreme(np.fmin, column("ess_bulk")),
            min_ess_tail=_extreme(np.fmin, column("ess_tail")),
            max_rhat_nested=_extreme(np.fmax, column("rhat_nested")),
            min_ess_nested=_extreme(np.fmin, column("ess_nested")),
            undefined=int((lacks_figure & is_judged).sum()),
            worst_variable=worst,
            divergences=_total(hmc.divergences),
            max_treedepth_hits=_total(hmc.max_treedepth_hits),
            min_ebfmi=_extreme(np.fmin, hmc.ebfmi),
        )


@dataclass(frozen=True)
class Efficiency:
    """What the draws cost. A figure is None where the sampler did not record what it needs.

    Attributes
    ----------
    seconds : float or None
        Run time with warm-up, summed over the chains.
    gradients : int or None
        Leapfrog steps of the judged draws, each of which takes one gradient.
    step_size : float or None
        The mean over the judged draws.
    ess_per_second, ess_per_gradient : float or None
        For the least bulk or tail ESS of any variable.
    """

    seconds: float | None
    gradients: int | None
    step_size: float | None
    ess_per_second: float | None
    ess_per_gradient: float | None

    @classmethod
    def of(cls, draws: Draws, least_ess: float) -> "Efficiency":
        def total(name: str) -> float | None:
            return _finite(draws.stats[name].sum(dtype=float)) if name in draws.stats else None

        def ess_per(cost: float | None) -> float | None:
            return _finite(least_ess / cost) if cost else None

        times, steps, sizes = draws.provenance.chain_seconds, total("n_steps"), total("step_size")
        seconds = _finite(math.fsum(times)) if times else None
        return cls(
            seconds=seconds,
            gradients=None if steps is None else round(steps),
            step_size=None if sizes is None else sizes / (draws.n_chains * draws.n_draws),
            ess_per_second=ess_per(seconds),
            ess_per_gradient=ess_per(steps),
        )

    def __str__(self) -> str:
        """Give one line, which is empty if nothing was recorded."""
        parts = [
            f"{_three_digits(value)} {unit}" if unit else f"step size {value:.3g}"
            for value, unit in (
                (self.seconds, "s"),
                (self.gradients, "gradients"),
                (self.step_size, ""),
                (self.ess_per_second, "ESS/s"),
                (self.ess_per_gradient, "ESS/gradient"),
            )
            if value is not None
        ]
        return ", ".join(parts)


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _extreme(choose: np.ufunc, figures: NDArray[Any] | None) -> float | None:
    extreme = math.nan if figures is None else float(choose.reduce(figures, initial=math.nan))
    return None if math.isnan(extreme) else extreme


def _total(counts: NDArray[Any] | None) -> int | None:
    return None if counts is None else int(counts.sum())
