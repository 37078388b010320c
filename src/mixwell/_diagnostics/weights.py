"""Draws with importance weights: checking the weights, and estimating with them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mixwell import _core
from mixwell._base.errors import InputError
from mixwell._base.text import chain_label
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray
from mixwell._diagnostics.conventions import GROSS_PARETO_K
from mixwell._diagnostics.statistics import Statistic
from mixwell._diagnostics.summary import STATISTICS
from mixwell._draws.arrays import real_array
from mixwell._draws.draws import Draws

LOG_WEIGHTS_HELP = """
log_weights : array_like, shape (chain, draw), optional
    The logs of importance weights, up to a constant, for every draw before `burnin`. By default
    the input's own, if it has any. Estimates, ESS and MCSE use them, and R-hat does not."""

# The table in _core/importance/weighted.cpp.
_ESS = frozenset({"ess_mean", "ess_bulk", "ess_tail", "ess_quantile"})
WEIGHTED_STATISTICS = _ESS | {
    *("mean", "sd", "median", "quantile", "mad", "hdi_lower", "hdi_upper"),
    *("mcse_mean", "mcse_sd", "mcse_quantile"),
}


def pareto_k_limit(size: int) -> float:
    """Give the largest Pareto k at which `size` weighted draws give a reliable estimate."""
    return min(1 - 1 / math.log10(max(size, 2)), GROSS_PARETO_K)


@dataclass(frozen=True)
class Weighted:
    """How far a fit's importance weights can be relied on, and the figures that they change.

    Attributes
    ----------
    pareto_k : float
        The shape of their upper tail. NaN if they are too tied to have one.
    k_limit : float
    ess : float
        As many equal weights would be worth as much, if the draws were independent.
    figures : mapping of str to ndarray
    """

    pareto_k: float
    k_limit: float
    ess: float
    figures: Mapping[str, FloatArray]

    @property
    def is_reliable(self) -> bool:
        return not self.pareto_k > self.k_limit


def with_log_weights(
    draws: Draws, log_weights: ArrayLike | None, chain_axis: int = 0, draw_axis: int = 1
) -> Draws:
    """Attach a caller's weights, whose axes come in the order that they have in the draws."""
    if log_weights is None:
        return draws
    if draws.log_weights is not None:
        raise InputError("x has importance weights of its own; leave out log_weights")
    values, dims = real_array(log_weights, "log_weights"), getattr(log_weights, "dims", None)
    is_draw_first = _comes_first(draw_axis, chain_axis)
    if dims in (("chain", "draw"), ("draw", "chain")):
        is_draw_first = dims[0] == "draw"
    wanted = draws.shape[1::-1] if is_draw_first else draws.shape[:2]
    if values.shape != wanted and (draws.n_chains, values.shape) != (1, (draws.n_draws,)):
        axes = "(draw, chain)" if is_draw_first else "(chain, draw)"
        raise InputError(
            f"log_weights has shape {values.shape}; give one for each draw: {axes} = {wanted}"
        )
    values = (values.T if is_draw_first else values).reshape(draws.shape[:2])
    return draws.replace(stats={**draws.stats, "log_weight": values.astype(np.float64)})


def without_weights(draws: Draws) -> Draws:
    """Return the draws as the sampler made them, for whatever judges the chains themselves."""
    if draws.log_weights is None:
        return draws
    return draws.replace(stats={name: s for name, s in draws.stats.items() if name != "log_weight"})


def _comes_first(axis: int, other: int) -> bool:
    return (axis < 0, axis) < (other < 0, other)


def weigh(
    draws: Draws,
    figures: Mapping[str, FloatArray],
    threads: int | None,
    wanted: Mapping[str, Statistic] = STATISTICS,
) -> Weighted | None:
    """Redo under the draws' weights, if any, those of `wanted` that weights change.

    `figures` holds at least every ESS of `wanted`, without the weights.
    """
    if draws.log_weights is None:
        return None
    log_weights = _checked(draws.log_weights, draws.provenance.chain_labels)
    weights, thread_count = np.exp(log_weights - log_weights.max()), resolve_threads(threads)
    ess = float(weights.sum() ** 2 / np.square(weights).sum())
    changed = {label: each for label, each in wanted.items() if each.name in WEIGHTED_STATISTICS}
    table = draws.per_variable(
        lambda block: _core.weighted_statistics(block, weights, changed.values(), thread_count)
    )
    weighted = dict(zip(changed, table, strict=True))
    k = _pareto_k(log_weights)
    for label, statistic in changed.items():
        if statistic.name in _ESS:
            # A few heavy weights also spoil the estimate of their own harm, so take the worse.
            weighted[label] = np.minimum(weighted[label], figures[label] * ess / weights.size)
        elif statistic.name == "mcse_sd" and k > 0:
            # The sd rests on heavy draws that most runs never meet. This allowance comes from
            # simulation: without it, 95% intervals cover about 83% at a k of 0.5.
            weighted[label] = weighted[label] / (1 - min(k, GROSS_PARETO_K)) ** 2
    return Weighted(k, pareto_k_limit(weights.size), ess, weighted)


def _checked(log_weights: FloatArray, labels: Sequence[str]) -> FloatArray:
    if len(bad := np.argwhere(~(log_weights < np.inf))):
        chain, draw = bad[0]
        raise InputError(
            f"the log weight of draw {draw + 1:,} in chain {chain_label(labels, chain)} is "
            f"{log_weights[chain, draw]}; give a finite number, or -inf for a weight of zero"
        )
    if log_weights.max() == -np.inf:
        raise InputError("the weights are all zero; give some draws a finite log weight")
    return np.ascontiguousarray(log_weights, dtype=np.float64)


def _pareto_k(log_weights: FloatArray) -> float:
    smoothed = np.empty((1, *log_weights.shape))
    k = float(_core.psis(log_weights[:, :, np.newaxis], np.nan, smoothed, 1)[0, 0])
    return k if math.isfinite(k) else math.nan
