"""The array methods of arviz-stats, answered by the kernels.

A call that the kernels have no equal for goes back to arviz-stats. So does a call with bad
arguments, which then raises the error that its callers know.
"""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from mixwell._base.errors import InputError
from mixwell._diagnostics.mcse import mcse_quantile
from mixwell._diagnostics.statistics import Statistic, compute
from mixwell._draws.draws import Draws
from mixwell.io._inputs import as_draws

_RHAT = {
    "rank": Statistic("rhat"),
    "z_scale": Statistic("rhat_bulk"),
    "folded": Statistic("rhat_folded"),
    "split": Statistic("rhat_basic"),
    "identity": Statistic("rhat_unsplit"),
}
_ESS = {
    "bulk": Statistic("ess_bulk"),
    "z_scale": Statistic("ess_bulk"),
    "folded": Statistic("ess_folded"),
    "mean": Statistic("ess_mean"),
    "sd": Statistic("ess_sd"),
    "median": Statistic("ess_quantile", 0.5),
    "identity": Statistic("ess_unsplit"),
}
_MCSE = {"mean": Statistic("mcse_mean"), "sd": Statistic("mcse_sd")}


class ArrayMethods:
    """`rhat`, `ess` and `mcse` with the signatures of arviz-stats' `BaseArray`."""

    def __init__(self, fallback: Any, threads: int | None) -> None:
        self._fallback, self._threads = fallback, threads

    def rhat(
        self, ary: Any, chain_axis: int | None = -2, draw_axis: int = -1, method: str = "rank"
    ) -> Any:
        draws, statistic = _draws_of(ary, chain_axis, draw_axis), _RHAT.get(method.lower())
        # ArviZ declines to judge one chain, and its callers may count on that.
        if draws is None or statistic is None or draws.n_chains == 1:
            return self._fallback.rhat(ary, chain_axis, draw_axis, method)
        return np.asarray(draws.arrange(self._compute(draws, statistic)))

    def ess(
        self,
        ary: Any,
        chain_axis: int | None = -2,
        draw_axis: int = -1,
        method: str = "bulk",
        relative: bool = False,
        prob: Any = None,
    ) -> Any:
        name = method.lower()
        draws, statistic = _draws_of(ary, chain_axis, draw_axis), _ess_statistic(name, prob)
        if draws is None or statistic is None:
            return self._fallback.ess(ary, chain_axis, draw_axis, method, relative, prob)
        length = draws.n_draws if name == "identity" else draws.n_draws // 2 * 2
        size, ess = draws.n_chains * length, self._compute(draws, statistic)
        if name == "mean" and np.isnan(ess).any():
            # ArviZ's loo averages this figure over all variables, so one NaN would spoil it.
            ess[self._compute(draws, Statistic("is_constant")) == 1] = size
        return np.asarray(draws.arrange(ess / size if relative else ess))

    def mcse(
        self,
        ary: Any,
        chain_axis: int | None = -2,
        draw_axis: int = -1,
        method: str = "mean",
        prob: Any = None,
        **switches: Any,
    ) -> Any:
        name, draws = method.lower(), _draws_of(ary, chain_axis, draw_axis)
        if draws is not None and switches in ({}, {"circular": False}):
            if name in _MCSE and prob is None:
                return np.asarray(draws.arrange(self._compute(draws, _MCSE[name])))
            if name == "median" and prob is None:
                return np.asarray(mcse_quantile(draws, 0.5, threads=self._threads))
            if name == "quantile" and _is_probability(prob):
                return np.asarray(mcse_quantile(draws, prob, threads=self._threads))
        return self._fallback.mcse(ary, chain_axis, draw_axis, method, prob, **switches)

    def _compute(self, draws: Draws, statistic: Statistic) -> Any:
        return compute(draws, {"value": statistic}, self._threads)["value"]


def _draws_of(ary: Any, chain_axis: int | None, draw_axis: int) -> Draws | None:
    array = np.asanyarray(ary)
    if chain_axis is None:
        array, chain_axis, draw_axis = array[np.newaxis], 0, draw_axis + (draw_axis >= 0)
    try:
        return as_draws(array, chain_axis, draw_axis) if array.ndim >= 2 else None
    except InputError:
        return None


def _ess_statistic(method: str, prob: Any) -> Statistic | None:
    if prob is None:
        return _ESS.get(method)
    if method == "quantile" and _is_probability(prob):
        return Statistic("ess_quantile", float(prob))
    pair = (prob, 1 - prob) if _is_probability(prob) else prob
    is_pair = isinstance(pair, Sequence) and len(pair) == 2 and all(map(_is_probability, pair))
    return Statistic("ess_tail", *sorted(pair)) if method == "tail" and is_pair else None


def _is_probability(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= 1
