"""The array methods of arviz-stats, answered by the kernels.

A call that the kernels have no equal for goes back to arviz-stats. So does a call with bad
arguments, which then raises the error that its callers know. So does each variable that the
kernels give no figure for: callers take a `min` over variables, which one NaN would silence.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.errors import InputError
from mixwell._base.threads import resolve_threads
from mixwell._base.types import FloatArray
from mixwell._diagnostics.hdi import hdi_statistics
from mixwell._diagnostics.statistics import Statistic, compute, compute_all
from mixwell._draws.arrays import chains_first
from mixwell._draws.draws import Draws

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
_LAST_TWO = (-2, -1)


class ArrayMethods:
    """Methods with the signatures of arviz-stats' `BaseArray`."""

    def __init__(self, fallback: Any, threads: int | None) -> None:
        self._fallback, self._threads = fallback, threads

    def rhat(
        self, ary: Any, chain_axis: int | None = -2, draw_axis: int = -1, method: str = "rank"
    ) -> Any:
        own = partial(self._fallback.rhat, method=method)
        array, statistic = _array_of(ary, chain_axis, draw_axis), _RHAT.get(method.lower())
        # ArviZ declines to judge one chain, and its callers may count on that.
        if array is None or statistic is None or len(array) == 1:
            return own(ary, chain_axis, draw_axis)
        return _completed(self._compute(array, statistic), array, own)

    def ess(
        self,
        ary: Any,
        chain_axis: int | None = -2,
        draw_axis: int = -1,
        method: str = "bulk",
        relative: bool = False,
        prob: Any = None,
    ) -> Any:
        own = partial(self._fallback.ess, method=method, relative=relative, prob=prob)
        name = method.lower()
        array, statistic = _array_of(ary, chain_axis, draw_axis), _ess_statistic(name, prob)
        if array is None or statistic is None:
            return own(ary, chain_axis, draw_axis)
        chains, length = array.shape[:2]
        size = chains * (length if name == "identity" else length // 2 * 2)
        ess = self._compute(array, statistic)
        return _completed(ess / size if relative else ess, array, own)

    def mcse(
        self,
        ary: Any,
        chain_axis: int | None = -2,
        draw_axis: int = -1,
        method: str = "mean",
        prob: Any = None,
        **switches: Any,
    ) -> Any:
        own = partial(self._fallback.mcse, method=method, prob=prob, **switches)
        name, array = method.lower(), _array_of(ary, chain_axis, draw_axis)
        if name == "median" and prob is None:
            name, prob = "quantile", 0.5
        if array is not None and switches in ({}, {"circular": False}):
            if name in _MCSE and prob is None:
                return _completed(self._compute(array, _MCSE[name]), array, own)
            if name == "quantile" and _is_probability(prob):
                errors = self._compute(array, Statistic("mcse_quantile", float(prob)))
                return _completed(errors, array, own)
        return own(ary, chain_axis, draw_axis)

    def hdi(self, ary: Any, prob: Any, axis: Any = -1, method: str = "nearest", **more: Any) -> Any:
        own = partial(self._fallback.hdi, prob=prob, method=method, **more)
        is_served = method == "nearest" and _is_plain(prob, more)
        return self._interval(ary, axis, hdi_statistics(prob) if is_served else {}, own)

    def eti(self, ary: Any, prob: Any, axis: Any = -1, method: str = "linear", **more: Any) -> Any:
        own, ends = partial(self._fallback.eti, prob=prob, method=method, **more), {}
        if method == "linear" and _is_plain(prob, more):
            edge = (1 - prob) / 2
            ends = {"lower": Statistic("quantile", edge), "upper": Statistic("quantile", 1 - edge)}
        return self._interval(ary, axis, ends, own)

    def _interval(
        self, ary: Any, axis: Any, ends: dict[str, Statistic], own: Callable[..., Any]
    ) -> Any:
        if not ends or (array := _pooled(ary, axis)) is None:
            return own(ary, axis=axis)
        table = compute_all(Draws(array), list(ends.values()), self._threads).T.copy()
        if (undefined := ~np.isfinite(table[:, 0]) | ~np.isfinite(table[:, 1])).any():
            table[undefined] = own(_variables_at(array, undefined), axis=_LAST_TWO)
        return table.reshape(*array.shape[2:], 2)

    def psislw(self, ary: Any, r_eff: Any = 1, axis: Any = -1) -> Any:
        array = _pooled(ary, axis)
        if array is None or np.ndim(r_eff) != 0 or not 0 < r_eff < math.inf:
            return self._fallback.psislw(ary, r_eff=r_eff, axis=axis)
        draws, size = Draws(array), array.shape[0] * array.shape[1]
        length = max(int(3 * (size / r_eff) ** 0.5 if size * r_eff > 225 else size / 5), 1)
        log_weights = np.empty((draws.n_variables, *array.shape[:2]))
        figures, threads = np.empty((4, draws.n_variables)), resolve_threads(self._threads)
        for part, block in draws.blocks():
            figures[:, part] = _core.psis(block, r_eff, log_weights[part], threads, True, length)
        # Releases of ArviZ differ on a tail whose first quarter is tied.
        k, _, is_tied, _ = figures
        if (odd := ~np.isfinite(k) | (is_tied == 1)).any():
            values = _variables_at(array, odd)
            log_weights[odd], k[odd] = self._fallback.psislw(values, r_eff=r_eff, axis=_LAST_TWO)
        sample_shape = array.shape[2 - np.size(axis) : 2]
        return log_weights.reshape(array.shape[2:] + sample_shape), k.reshape(array.shape[2:])

    def log_sum_exp(self, ary: Any, axis: Any) -> FloatArray:
        """Not one of ArviZ's, but all that its `loo` needs once it has weights."""
        if (array := _pooled(ary, axis)) is None:
            return np.full(tuple(np.delete(np.shape(ary), axis)), np.nan)
        kernel = partial(_core.log_sum_exp, threads=resolve_threads(self._threads))
        return Draws(array).per_variable(kernel).reshape(array.shape[2:])

    def _compute(self, array: NDArray[Any], statistic: Statistic) -> FloatArray:
        return compute(Draws(array), {"value": statistic}, self._threads)["value"]


def _completed(figures: FloatArray, array: NDArray[Any], own: Callable[..., Any]) -> FloatArray:
    if (undefined := np.isnan(figures)).any():
        figures[undefined] = own(_variables_at(array, undefined), *_LAST_TWO)
    return figures.reshape(array.shape[2:])


def _variables_at(array: NDArray[Any], chosen: NDArray[np.bool_]) -> Any:
    """Copy some variables of a (chain, draw, ...) array, as (variable, chain, draw)."""
    return np.moveaxis(array, (0, 1), _LAST_TWO)[chosen.reshape(array.shape[2:])]


def _array_of(ary: Any, chain_axis: int | None, draw_axis: int) -> NDArray[Any] | None:
    """View `ary` as (chain, draw, ...), if the kernels can take it."""
    array = np.asanyarray(ary)
    if chain_axis is None:
        array, chain_axis, draw_axis = array[np.newaxis], 0, draw_axis + (draw_axis >= 0)
    try:
        is_usable = array.ndim >= 2 and array.size > 0
        return chains_first(array, "ary", chain_axis, draw_axis) if is_usable else None
    except InputError:
        return None


def _pooled(ary: Any, axis: Any) -> NDArray[Any] | None:
    if axis is None or np.size(axis) not in (1, 2):
        return None
    *chain_axis, draw_axis = np.ravel(axis).tolist()
    return _array_of(ary, chain_axis[0] if chain_axis else None, draw_axis)


def _is_plain(prob: Any, switches: dict[str, Any]) -> bool:
    """Tell whether an interval's options ask for nothing unusual. NaN goes back to ArviZ anyway."""
    is_usual = switches.keys() <= {"skipna", "max_modes", "circular"} and not switches.get(
        "circular"
    )
    return is_usual and _is_probability(prob) and 0 < prob < 1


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
