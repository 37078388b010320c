"""The columns that a summary can have, by name."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, SupportsFloat, TypeAlias

import numpy as np

from mixwell import bnn, classic, warmup
from mixwell._base.arguments import name_list
from mixwell._base.errors import InputError
from mixwell._base.help import shared_help
from mixwell._base.text import shorten
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.entry import checked_draws
from mixwell._diagnostics.hdi import USUAL_PROB
from mixwell._diagnostics.initial_sequence import initial_sequence
from mixwell._diagnostics.statistics import Statistic, compute, probability
from mixwell._diagnostics.summary import COLUMNS, STATISTICS, Column
from mixwell._diagnostics.weights import WEIGHTED_STATISTICS, weigh
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike

__all__ = ["NAMES", "extra_columns"]

OwnFunction: TypeAlias = Callable[[FloatArray], SupportsFloat]
_Item: TypeAlias = str | OwnFunction
Columns: TypeAlias = _Item | Mapping[str, _Item] | Iterable[_Item | Mapping[str, _Item]]


class _Kernel(NamedTuple):
    """A column that the kernels give in their one pass."""

    statistic: Statistic
    option: str = ""
    """The argument that `name:value` sets. It is required if the statistic has no probability."""


class _Method(NamedTuple):
    """A column that takes a pass of its own."""

    function: Callable[..., Any]
    figure: Callable[[Any], Any] = np.asarray
    """Takes the function's result to one figure per variable: of several chains, the worst."""
    option: str = ""


def _farthest_from_zero(z: FloatArray) -> FloatArray:
    return np.take_along_axis(z, np.abs(z).argmax(axis=0, keepdims=True), axis=0)


_TABLE: dict[str, _Kernel | _Method] = {
    **{name: _Kernel(STATISTICS[name]) for name in COLUMNS},
    "quantile": _Kernel(Statistic("quantile"), "prob"),
    "hdi_lower": _Kernel(Statistic("hdi_lower", USUAL_PROB), "prob"),
    "hdi_upper": _Kernel(Statistic("hdi_upper", USUAL_PROB), "prob"),
    **{name: _Kernel(Statistic(name)) for name in ("mad", "rhat_basic", "ess_mean", "ess_sd")},
    "ess_median": _Kernel(Statistic("ess_quantile", 0.5)),
    "ess_quantile": _Kernel(Statistic("ess_quantile"), "prob"),
    "mcse_sd": _Kernel(Statistic("mcse_sd")),
    "mcse_median": _Kernel(Statistic("mcse_quantile", 0.5)),
    "mcse_quantile": _Kernel(Statistic("mcse_quantile"), "prob"),
    "pareto_khat": _Kernel(Statistic("pareto_both")),
    "ess_initial_sequence": _Method(initial_sequence, lambda r: r.ess.sum(axis=0)),
    "rhat_kappa": _Method(bnn.rhat_kappa, option="kappa"),
    "chainwise_rhat": _Method(bnn.chainwise_rhat, lambda r: r.max(axis=0), "kappa"),
    "gelman_rubin": _Method(classic.gelman_rubin, lambda r: r.point),
    "gelman_rubin_upper": _Method(classic.gelman_rubin, lambda r: r.upper, "alpha"),
    "effective_size": _Method(classic.effective_size),
    "geweke": _Method(classic.geweke, lambda r: _farthest_from_zero(r.z), "first"),
    "heidelberger_welch": _Method(
        classic.heidelberger_welch, lambda r: r.p_value.min(axis=0), "alpha"
    ),
    "heidelberger_welch_dropped": _Method(
        classic.heidelberger_welch, lambda r: r.dropped.max(axis=0), "alpha"
    ),
    "raftery_lewis": _Method(classic.raftery_lewis, lambda r: r.total.max(axis=0), "accuracy"),
    "raftery_lewis_dependence": _Method(
        classic.raftery_lewis, lambda r: r.dependence.max(axis=0), "accuracy"
    ),
    "mcse_batch_means": _Method(classic.batch_means, lambda r: r.mcse, "batch_size"),
    "ess_batch_means": _Method(classic.batch_means, lambda r: r.ess, "batch_size"),
    "hellinger": _Method(classic.hellinger, lambda r: r.distance, "thin"),
    "mser": _Method(warmup.mser, lambda r: r.estimates.max(axis=0), "batch_size"),
}
_GROUPS = {"hdi": ("hdi_lower", "hdi_upper"), "default": COLUMNS}
NAMES = tuple(name for name in _TABLE if name not in COLUMNS)
"""The columns beyond the usual ten. "hdi" stands for both of its ends."""

_USUAL_KEYS = {statistic: name for name, statistic in STATISTICS.items()}
_Compute: TypeAlias = Callable[[Draws, int | None], FloatArray]


class _Request(NamedTuple):
    kind: str
    source: Statistic | _Compute


class Choice:
    """The columns that a user asked for, checked before any draw is read."""

    def __init__(self, columns: Columns, with_errors: bool = False) -> None:
        self._requests: dict[str, _Request] = {}
        for label, request in _parse(columns):
            known = self._requests.setdefault(label, request)
            if known.kind != request.kind or (not request.kind and known != request):
                raise InputError(f"two columns are called {label!r}; give a dict of headings")
        if not self._requests:
            raise InputError("columns is empty; name some, or leave it out for the usual ones")
        if reserved := self._requests.keys() & {"variable", "note"}:
            raise InputError(f"the table has a {min(reserved)!r} of its own; give another heading")
        self._errors = {
            label: _errors_of(request.source)
            for label, request in self._requests.items()
            if with_errors and isinstance(request.source, Statistic)
        }

    @property
    def names_a_usual_column(self) -> bool:
        return any(request.kind in COLUMNS for request in self._requests.values())

    def statistics(self, draws: Draws) -> dict[str, Statistic]:
        """List what the pass for the usual columns should compute as well."""
        wanted = self._statistics(draws)
        return {key: statistic for key, statistic in wanted.items() if key not in STATISTICS}

    def _statistics(self, draws: Draws) -> dict[str, Statistic]:
        for label, (_, source) in self._requests.items():
            if draws.log_weights is not None and not _suits_weights(source):
                raise InputError(
                    f"the column '{shorten(label, 40)}' cannot honour importance weights; "
                    "leave it out, or resample the draws by their weights"
                )
        sources = [request.source for request in self._requests.values()]
        sources += [error for errors in self._errors.values() for error in errors]
        return {_key(source): source for source in sources if isinstance(source, Statistic)}

    def columns(
        self, draws: Draws, known: Mapping[str, FloatArray], threads: int | None
    ) -> dict[str, Column]:
        """Compute whatever is not among the `known` figures, and give the columns in order."""
        missing = {key: each for key, each in self._statistics(draws).items() if key not in known}
        figures = {**known, **_figures(draws, missing, threads)}
        return {
            label: Column(figures[_key(source)], kind, self._error(label, source, figures))
            if isinstance(source, Statistic)
            else Column(source(draws, threads), kind)
            for label, (kind, source) in self._requests.items()
        }

    def _error(
        self, label: str, estimate: Statistic, figures: Mapping[str, FloatArray]
    ) -> FloatArray | None:
        if not self._errors.get(label):
            return None
        error: FloatArray = np.max([figures[_key(each)] for each in self._errors[label]], axis=0)
        if estimate.name.startswith("hdi"):
            # An HDI's error shrinks with the cube root of the ESS, not with its square root.
            return error * np.maximum(figures["ess_tail"] ** (1 / 6) / 2, 1)
        return error


def _key(statistic: Statistic) -> str:
    return _USUAL_KEYS.get(statistic) or f"{statistic.name}:{statistic.first!r}"


def _suits_weights(source: Statistic | _Compute) -> bool:
    return isinstance(source, Statistic) and (
        source.name in WEIGHTED_STATISTICS or source.name.startswith("rhat")
    )


def _errors_of(estimate: Statistic) -> list[Statistic]:
    """Give the statistics whose largest is the Monte Carlo error of `estimate`, or near it."""
    if estimate.name in ("mean", "sd"):
        return [Statistic(f"mcse_{estimate.name}")]
    probs = {
        "median": [0.5],
        "quantile": [estimate.first],
        "mad": [0.25, 0.75],
        "hdi_lower": [(1 - estimate.first) / 2],
        "hdi_upper": [(1 + estimate.first) / 2],
    }
    return [Statistic("mcse_quantile", prob) for prob in probs.get(estimate.name, ())]


def _figures(
    draws: Draws, wanted: Mapping[str, Statistic], threads: int | None
) -> dict[str, FloatArray]:
    if not wanted:
        return {}
    figures = compute(draws, wanted, threads)
    weighted = weigh(draws, figures, threads, wanted)
    return {**figures, **weighted.figures} if weighted else figures


def _parse(columns: Columns) -> Iterator[tuple[str, _Request]]:
    is_list = isinstance(columns, Iterable) and not isinstance(columns, str | Mapping)
    for item in columns if is_list else [columns]:  # type: ignore[union-attr]
        if not isinstance(item, Mapping):
            yield from _parse_item(item).items()
            continue
        for heading, each in item.items():
            parts = _parse_item(each)
            for label, request in parts.items():
                part = label.partition(":")[0].removeprefix("hdi_")
                yield f"{heading} {part}" if len(parts) > 1 else str(heading), request


def _parse_item(item: object) -> dict[str, _Request]:
    if callable(item):
        label = getattr(item, "__name__", "function")
        return {label: _Request("", partial(_own_figures, item))}
    if not isinstance(item, str):
        raise InputError(f"columns holds {item!r:.60}; give names, functions or a dict of them")
    name, colon, value = item.lower().replace(" ", "").partition(":")
    labels = (f"{part}{colon}{value}" for part in _GROUPS.get(name, [name]))
    return {label: _parse_name(label) for label in labels}


def _parse_name(label: str) -> _Request:
    name, colon, value = label.partition(":")
    name, shown = name.replace("-", "_"), shorten(label, 40)
    if re.fullmatch(r"q[0-9]+(\.[0-9]+)?", label):
        prob = probability(float(f"{label[1:]}e-2"), f"the probability of {shown}")
        return _Request(label, Statistic("quantile", prob))
    if name not in _TABLE:
        close = difflib.get_close_matches(name, [*_TABLE, *_GROUPS], 1)
        hint = f"did you mean {close[0]}? There" if close else "there"
        raise InputError(
            f"there is no column '{shown}'; {hint} are {', '.join(_TABLE)}, "
            "and quantiles such as q2.5"
        )
    entry = _TABLE[name]
    if colon and not entry.option:
        raise InputError(f"the column '{shown}' takes no number; give {name} alone")
    needs_number = isinstance(entry, _Kernel) and entry.option and not entry.statistic.first
    options = {}
    try:
        if colon or needs_number:
            options[entry.option] = int(value) if value.isdecimal() else float(value)
    except ValueError:
        raise InputError(
            f"the column '{shown}' needs a number for {entry.option} after a colon"
            + (f", as in {name}:0.1" if entry.option == "prob" else "")
        ) from None
    if isinstance(entry, _Method):
        return _Request(name, partial(_method_figures, entry, options))
    prob = probability(options.get("prob", entry.statistic.first))
    return _Request(name, entry.statistic._replace(first=prob))


def _method_figures(
    method: _Method, options: Mapping[str, float], draws: Draws, threads: int | None
) -> FloatArray:
    result = method.function(Draws(draws.store, draws.name_source), threads=threads, **options)
    return np.ravel(method.figure(result)).astype(np.float64)


def _own_figures(function: OwnFunction, draws: Draws, threads: int | None) -> FloatArray:
    figures = np.empty(draws.n_variables)
    for columns, block in draws.blocks():
        for place, row in enumerate(range(columns.start, columns.stop)):
            # A copy, since the function may sort or change what it is given.
            figure = function(np.array(block[:, :, place], dtype=np.float64))
            if not isinstance(figure, Real) and not _is_one_number(np.asarray(figure)):
                raise InputError(
                    f"a function in columns gave {figure!r:.60} for {draws.names[row]!r:.60}; "
                    "it must take a (chain, draw) array to one number"
                )
            figures[row] = figure
    return figures


def _is_one_number(value: np.ndarray[Any, Any]) -> bool:
    return value.ndim == 0 and value.dtype.kind in "biuf"


@shared_help()
def extra_columns(
    x: DrawsLike,
    names: Names,
    *,
    variables: Names | None = None,
    exclude: Names = (),
    burnin: int | str = 0,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> dict[str, FloatArray]:
    """Compute diagnostics by name, to add to a table that you have, with `Summary.with_columns`.

    For a new table, `mixwell.summary(x, columns=...)` takes fewer passes over the draws.

    Parameters
    ----------
    $x
    names : str or iterable of str
        From `NAMES`. Some take a number after a colon, as in "ess_quantile:0.1". A diagnostic of
        single chains gives its worst chain. Columns that every summary has are passed over.
    $selection
    $burnin
    $axes
    $threads

    Returns
    -------
    dict of str to ndarray
        One figure for each chosen scalar variable, in the order of the fit.

    Examples
    --------
    >>> extra_columns([[1, 2, 3], [4, 5, 6]], ["quantile:0.2"])
    {'quantile:0.2': array([2.])}
    """
    requests = _parse(name_list(names, "names"))
    if not (labels := [label for label, request in requests if request.kind not in COLUMNS]):
        return {}
    columns = Choice(labels).columns(
        checked_draws(x, chain_axis, draw_axis, variables, exclude, burnin), {}, threads
    )
    return {label: column.values for label, column in columns.items()}
