"""A fit in a few numbers: its worst figures, and what they cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.types import FloatArray
from mixwell._diagnostics.hmc import HmcChecks
from mixwell._draws.draws import Draws
from mixwell._verdict.parameters import by_concern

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
    def of(cls, figures: Mapping[str, Any], names: Sequence[str]) -> "WorstFigures":
        """Build it from one fit's `extremes`."""
        known = {name: np.asarray(x).item() for name, x in figures.items() if not math.isnan(x)}
        row = known.pop("worst_row")
        known["worst_variable"] = None if row < 0 else names[row]
        return cls(**dict.fromkeys(cls.__annotations__) | known)  # type: ignore[arg-type]


def extremes(
    columns: Mapping[str, FloatArray],
    concern: FloatArray,
    is_derived: NDArray[np.bool_],
    hmc: HmcChecks,
) -> dict[str, NDArray[Any]]:
    """Reduce the figures of one fit, or of each of many, to those of `WorstFigures`."""
    is_judged = concern > -np.inf
    needed = NESTED_COLUMNS if NESTED_COLUMNS[0] in columns else ("rhat", "ess_bulk", "ess_tail")
    lacks_figure = np.isnan(np.array([columns[name] for name in needed])).any(axis=0)
    figures = {
        "undefined": (lacks_figure & is_judged).sum(axis=-1),
        "worst_row": np.where(is_judged.any(axis=-1), by_concern(concern, is_derived)[..., 0], -1),
    }
    for name in ("rhat", "rhat_inf", "ess_bulk", "ess_tail", *NESTED_COLUMNS):
        if name in columns:
            which, choose = ("min", np.fmin) if name.startswith("ess") else ("max", np.fmax)
            judged = np.where(is_judged, columns[name], np.nan)
            figures[f"{which}_{name}"] = choose.reduce(judged, axis=-1)
    for name in ("divergences", "max_treedepth_hits"):
        if (counts := getattr(hmc, name)) is not None:
            figures[name] = counts.sum(axis=-1)
    if hmc.ebfmi is not None:
        figures["min_ebfmi"] = np.fmin.reduce(hmc.ebfmi, axis=-1)
    return figures


@dataclass(frozen=True)
class Efficiency:
    """What the draws cost. A figure is None where the sampler did not record what it needs.

    Attributes
    ----------
    seconds : float or None
        Run time with warm-up, summed over the chains.
    gradients : int or None
        Leapfrog steps of the judged draws, each of which takes one gradient. The iterations that
        thinning left out are taken to have cost as much as those that it saved.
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


def efficiency_of(draws: Draws, least_ess: float) -> Efficiency:
    def total(name: str) -> float | None:
        return _finite(draws.stats[name].sum(dtype=float)) if name in draws.stats else None

    def ess_per(cost: float | None) -> float | None:
        return _finite(least_ess / cost) if cost else None

    times, steps, sizes = draws.provenance.chain_seconds, total("n_steps"), total("step_size")
    steps = steps and steps * draws.provenance.thin
    seconds = _finite(math.fsum(times)) if times else None
    return Efficiency(
        seconds=seconds,
        gradients=None if steps is None else round(steps),
        step_size=None if sizes is None else sizes / (draws.n_chains * draws.n_draws),
        ess_per_second=ess_per(seconds),
        ess_per_gradient=ess_per(steps),
    )


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
