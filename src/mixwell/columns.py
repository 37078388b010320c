"""Per-variable diagnostics by name, as further columns for a summary."""

import difflib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from mixwell import bnn, classic, warmup
from mixwell._base.arguments import name_list
from mixwell._base.errors import InputError
from mixwell._base.text import shorten
from mixwell._base.types import FloatArray
from mixwell._diagnostics import ess, mcse
from mixwell._diagnostics.initial_sequence import initial_sequence
from mixwell._diagnostics.pareto import pareto_khat
from mixwell._diagnostics.rhat import rhat_basic
from mixwell._diagnostics.statistics import Statistic, compute_one, probability
from mixwell._diagnostics.summary import COLUMNS
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike, as_draws

__all__ = ["NAMES", "extra_columns"]


class _Column(NamedTuple):
    function: Callable[..., Any]
    figure: Callable[[Any], Any] = np.asarray
    """Takes the function's result to one figure per variable: of several chains, the worst."""
    option: str = ""
    """The argument that `name:value` sets."""


def _quantile(x: Draws, *, prob: float, threads: int | None) -> Any:
    return compute_one(x, Statistic("quantile", probability(prob)), 0, 1, threads)


def _farthest_from_zero(z: FloatArray) -> FloatArray:
    return np.take_along_axis(z, np.abs(z).argmax(axis=0, keepdims=True), axis=0)


_COLUMNS = {
    "rhat_basic": _Column(rhat_basic),
    "ess_mean": _Column(ess.ess_mean),
    "ess_sd": _Column(ess.ess_sd),
    "ess_median": _Column(ess.ess_median),
    "mcse_sd": _Column(mcse.mcse_sd),
    "mcse_median": _Column(mcse.mcse_median),
    "pareto_khat": _Column(pareto_khat),
    "quantile": _Column(_quantile, option="prob"),
    "ess_quantile": _Column(ess.ess_quantile, option="prob"),
    "mcse_quantile": _Column(mcse.mcse_quantile, option="prob"),
    "ess_initial_sequence": _Column(initial_sequence, lambda r: r.ess.sum(axis=0)),
    "rhat_kappa": _Column(bnn.rhat_kappa, option="kappa"),
    "chainwise_rhat": _Column(bnn.chainwise_rhat, lambda r: r.max(axis=0), "kappa"),
    "gelman_rubin": _Column(classic.gelman_rubin, lambda r: r.point),
    "gelman_rubin_upper": _Column(classic.gelman_rubin, lambda r: r.upper, "alpha"),
    "effective_size": _Column(classic.effective_size),
    "geweke": _Column(classic.geweke, lambda r: _farthest_from_zero(r.z), "first"),
    "heidelberger_welch": _Column(
        classic.heidelberger_welch, lambda r: r.p_value.min(axis=0), "alpha"
    ),
    "heidelberger_welch_dropped": _Column(
        classic.heidelberger_welch, lambda r: r.dropped.max(axis=0), "alpha"
    ),
    "raftery_lewis": _Column(classic.raftery_lewis, lambda r: r.total.max(axis=0), "accuracy"),
    "raftery_lewis_dependence": _Column(
        classic.raftery_lewis, lambda r: r.dependence.max(axis=0), "accuracy"
    ),
    "mcse_batch_means": _Column(classic.batch_means, lambda r: r.mcse, "batch_size"),
    "ess_batch_means": _Column(classic.batch_means, lambda r: r.ess, "batch_size"),
    "hellinger": _Column(classic.hellinger, lambda r: r.distance, "thin"),
    "mser": _Column(warmup.mser, lambda r: r.estimates.max(axis=0), "batch_size"),
}
NAMES = tuple(_COLUMNS)


def extra_columns(
    x: DrawsLike,
    names: str | Iterable[str],
    *,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> dict[str, FloatArray]:
    """Compute diagnostics by name, in the form that `Summary.with_columns` takes.

    Parameters
    ----------
    names : str or iterable of str
        From `NAMES`. Some take a number after a colon, as in "ess_quantile:0.1". A diagnostic of
        single chains gives its worst chain. Columns that every summary has are passed over. The
        other arguments are those of `mixwell.rhat`.

    Examples
    --------
    >>> extra_columns([[1, 2, 3], [4, 5, 6]], ["quantile:0.2"])
    {'quantile:0.2': array([2.])}
    """
    requests = parse_columns(names)
    draws = as_draws(x, chain_axis, draw_axis)
    flat = Draws(draws.store, draws.name_source)
    return {
        label: np.ravel(column.figure(column.function(flat, threads=threads, **options)))
        for label, (column, options) in requests.items()
    }


def parse_columns(names: str | Iterable[str]) -> dict[str, tuple[_Column, dict[str, float]]]:
    """Check the names, which a command does before it reads a large fit."""
    labels = (name.lower().replace(" ", "") for name in name_list(names, "names"))
    return {label: _parse(label) for label in labels if label.replace("-", "_") not in COLUMNS}


def _parse(label: str) -> tuple[_Column, dict[str, float]]:
    name, colon, value = label.partition(":")
    name, shown = name.replace("-", "_"), shorten(label, 40)
    if name not in _COLUMNS:
        close = difflib.get_close_matches(name, NAMES, 1)
        hint = f"did you mean {close[0]}? There" if close else "there"
        raise InputError(f"there is no column '{shown}'; {hint} are {', '.join(NAMES)}")
    column = _COLUMNS[name]
    if not colon and column.option != "prob":
        return column, {}
    if not column.option:
        raise InputError(f"the column '{shown}' takes no number; give {name} alone")
    try:
        return column, {column.option: int(value) if value.isdecimal() else float(value)}
    except ValueError:
        raise InputError(
            f"the column '{shown}' needs a number for {column.option} after a colon"
            + (f", as in {name}:0.1" if column.option == "prob" else "")
        ) from None
