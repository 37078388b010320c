"""Plots of the methods that judge many variables at once. Each takes a result, or draws."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from mixwell import bnn, cv, discrete, multivariate
from mixwell._base.text import number, shorten
from mixwell._base.types import FloatArray
from mixwell.io._inputs import DrawsLike
from mixwell.plot import _panels, _style
from mixwell.plot._chains import draw_trace
from mixwell.plot._help import plot_help
from mixwell.plot._options import LanfearOptions, LayerOptions, RhatMaxOptions, RStarOptions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_LAYERS = 12
_BENCHMARK_BINS = 30


@plot_help
def rstar(
    x: DrawsLike | multivariate.RStar, *, ax: Axes | None = None, **options: Unpack[RStarOptions]
) -> Axes:
    """Plot the distribution of R*, which is centred on 1 when no classifier can name the chain.

    Parameters
    ----------
    x : RStar, or the input of `multivariate.rstar`
        A result is drawn as it is.
    $ax
    **options
        Any argument of `multivariate.rstar`, if `x` is not yet its result.

    Returns
    -------
    Axes

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 200, 3))
    >>> mixwell.plot.rstar(x, trees=10).get_xlabel()
    'R*'
    """
    result = _panels.result_of(x, multivariate.RStar, multivariate.rstar, options)
    panel, chances = _panels.one_axes(ax), result.probabilities
    if np.isnan(result.value):
        _style.remark(panel, "Undefined: no variable varies")
    else:
        likely = np.flatnonzero(chances > 1e-4 * chances.max())
        shown = slice(max(likely[0] - 1, 0), likely[-1] + 2)
        look: dict[str, Any] = {"step": "mid", "color": _style.SKY, "alpha": 0.7, "linewidth": 0}
        panel.fill_between(result.support[shown], chances[shown], label="distribution", **look)
        _style.limit(panel, 1, "mixed", vertical=True, linestyle=":")
        _draw_against_limit(panel, result.value, result.limit, result.outcome)
        panel.set(xlabel="R*", ylabel="probability", ylim=(0, None))
    _style.finish(panel, f"R* = {number(result.value, '.2f')}: {result.outcome}")
    return panel


@plot_help
def rhat_max(
    x: DrawsLike | cv.RhatMax, *, ax: Axes | None = None, **options: Unpack[RhatMaxOptions]
) -> Axes:
    """Plot the largest R-hat over cross-validation folds, beside what mixed chains would give.

    Parameters
    ----------
    x : RhatMax, or the input of `cv.rhat_max`
        A result is drawn as it is.
    $ax
    **options
        Any argument of `cv.rhat_max`, if `x` is not yet its result.

    Returns
    -------
    Axes

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 200, 3))
    >>> mixwell.plot.rhat_max(x).get_xlabel()
    'largest R-hat over the folds'
    """
    result, panel = _panels.result_of(x, cv.RhatMax, cv.rhat_max, options), _panels.one_axes(ax)
    benchmark = result.benchmark[np.isfinite(result.benchmark)]
    if len(benchmark):
        look: dict[str, Any] = {"histtype": "stepfilled", "color": _style.SKY, "alpha": 0.7}
        panel.hist(benchmark, _BENCHMARK_BINS, label="mixed chains", **look)
        _draw_against_limit(panel, result.value, result.limit, result.outcome)
        panel.set(xlabel="largest R-hat over the folds", ylabel="shuffles")
        panel.locator_params(axis="x", nbins=6)
        panel.ticklabel_format(axis="x", useOffset=False)
    else:
        _style.remark(panel, "Undefined: a fold has no R-hat")
    _style.finish(panel, f"R-hat-max = {number(result.value, '.4g')}: {result.outcome}")
    return panel


def _draw_against_limit(ax: Axes, value: float, limit: float, outcome: str) -> None:
    if np.isfinite(limit):
        _style.limit(ax, limit, "limit", vertical=True)
    if np.isfinite(value):
        colour = _style.RED if outcome == "fail" else _style.BLUE
        ax.axvline(value, color=colour, linewidth=2, label="observed")


@plot_help
def layer_rhat(
    x: DrawsLike | bnn.LayerTable, *, ax: Axes | None = None, **options: Unpack[LayerOptions]
) -> Axes:
    """Plot each layer's mean R-hat between chains and within them, with bars of one sd.

    Symmetric modes raise the first and are harmless. The second shows chains that drift. Of more
    than 12 layers, those that drift most are shown.

    Parameters
    ----------
    x : LayerTable, or the input of `bnn.layerwise`
        A result is drawn as it is.
    $ax
    **options
        Any argument of `bnn.layerwise`, if `x` is not yet its result.

    Returns
    -------
    Axes

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(size=(4, 200, 3))
    >>> ax = mixwell.plot.layer_rhat({"hidden": x[:, :, :2], "output": x[:, :, 2:]})
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['hidden', 'output']
    """
    table, panel = (
        _panels.result_of(x, bnn.LayerTable, bnn.layerwise, options),
        _panels.one_axes(ax),
    )
    badness = np.nan_to_num(table.chainwise_mean, nan=np.inf)
    rows = np.sort(np.argsort(-badness, kind="stable")[:_MAX_LAYERS])
    series: list[tuple[FloatArray, FloatArray, float, str, str, str]] = [
        (table.rhat_mean, table.rhat_sd, -0.15, "o", _style.BLUE, "between"),
        (table.chainwise_mean, table.chainwise_sd, 0.15, "s", _style.ORANGE, "within"),
    ]
    for mean, sd, shift, marker, colour, label in series:
        places, means = np.arange(len(rows)) + shift, mean[rows]
        spread = np.where(np.isfinite(means), np.nan_to_num(sd[rows], posinf=0), 0)
        panel.hlines(places, means - spread, means + spread, color=colour, linewidth=1.2)
        panel.plot(means, places, marker, color=colour, markersize=5, label=label)
    _style.limit(panel, table.limit, f"limit {table.limit:g}", vertical=True)
    is_whole = np.isfinite(table.rhat_mean + table.chainwise_mean) & (table.undefined == 0)
    names = [shorten(table.names[row], 20) + ("" if is_whole[row] else " *") for row in rows]
    panel.set_yticks(np.arange(len(rows)), names, **_style.USER_TEXT)
    footnote = "" if is_whole[rows].all() else " (* some undefined)"
    panel.set(xlabel=f"R-hat between and within chains{footnote}", ylim=(len(rows) - 0.5, -0.5))
    is_cut = len(rows) < len(table.names)
    _style.finish(
        panel, f"Worst {len(rows)} of {len(table.names):,} layers" if is_cut else "Layers"
    )
    return panel


@plot_help
def discrete_trace(
    x: DrawsLike | discrete.MappedDraws,
    *,
    ax: Axes | None = None,
    **options: Unpack[LanfearOptions],
) -> Axes:
    """Plot the trace of states, such as graphs or partitions, once mapped to numbers.

    Parameters
    ----------
    x : MappedDraws, or the input of `discrete.lanfear`
        A result of `discrete.lanfear` or `discrete.nearest_neighbour` is drawn as it is.
    $ax
    **options
        Any argument of `discrete.lanfear`, if `x` is not yet a result.

    Returns
    -------
    Axes

    Examples
    --------
    >>> states = np.random.default_rng(1).integers(2, size=(4, 200, 10))
    >>> mixwell.plot.discrete_trace(states, distance="hamming").get_ylabel()
    'distance from a reference'
    """
    mapped = _panels.result_of(x, discrete.MappedDraws, discrete.lanfear, options)
    panel = _panels.one_axes(ax)
    label = "distance from a reference" if mapped.method == "Lanfear" else "place on the tour"
    draw_trace(panel, (), mapped.values, label, options.get("threads"))
    if mapped.thin > 1:
        panel.set_xlabel(f"kept {panel.get_xlabel()}; 1 in {mapped.thin:,} is kept")
    figures = f"R-hat {number(mapped.rhat, '.3f')}, ESS {number(mapped.ess_bulk, ',.0f')}"
    _style.finish(panel, f"Mapped states: {figures}")
    return panel
