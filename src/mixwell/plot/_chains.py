"""Plots with a curve or a row for each chain: traces, ranks and autocorrelations."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.arguments import whole_number
from mixwell._base.text import chain_label, every_chain
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics import series
from mixwell._diagnostics.entry import checked_draws
from mixwell.io._inputs import DrawsLike
from mixwell.plot import _style
from mixwell.plot._help import plot_help
from mixwell.plot._panels import Panels, Variables, Where, each_variable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_TRACE_LENGTH, _MAX_TRACE_POINTS, _STRETCHES = 2500, 100_000, 250
_RANK_BINS = 20
_USUAL_MAX_LAG = 100


@plot_help
def trace(
    x: DrawsLike,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    ax: Where = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Panels:
    """Plot each chain's draws in order, with divergences and non-finite draws marked.

    Healthy chains overlap in one even band. Long chains are drawn as the mean and the range of
    250 stretches, so no spike is lost. Of more than six chains, the three oddest are coloured.

    Parameters
    ----------
    $x
    $variables
    $exclude
    $burnin
    $panels
    $axes
    $threads

    Returns
    -------
    $panels_returned

    Examples
    --------
    >>> fit = mixwell.example("eight_schools_centered")
    >>> ax = mixwell.plot.trace(fit, variables="tau")
    >>> ax.get_title("left")
    'tau'
    """
    draws = checked_draws(x, chain_axis, draw_axis, None, exclude, burnin)

    def draw(panel: Axes, values: FloatArray) -> None:
        draw_trace(panel, draws.provenance.chain_labels, values, "value", threads)
        if "divergent" in draws.stats:
            _mark_draws(panel, draws.stats["divergent"] != 0, 0.02, "|", "divergent")
        if np.isfinite(values).any():
            _mark_draws(panel, ~np.isfinite(values), 0.98, "x", "not finite")

    return each_variable(draw, draws, variables, ax, threads, needs_variation=False)


def draw_trace(
    ax: Axes, chains: Sequence[str], values: FloatArray, label: str, threads: int | None
) -> None:
    length, is_finite = values.shape[1], np.isfinite(values)
    if not is_finite.any():
        _style.remark(ax, "Every draw is NaN or infinite")
        return
    oddness = np.count_nonzero(~is_finite, axis=1).astype(np.float64)
    if is_finite.all():
        counts = _rank_counts(values, _RANK_BINS, threads)
        oddness = np.square(counts - counts.mean(axis=0)).sum(axis=1)
    values, label = _style.within_range(np.where(is_finite, values, np.nan), label)
    drawn = len(ax.lines)
    if length <= _STRETCHES or (length <= _MAX_TRACE_LENGTH and values.size <= _MAX_TRACE_POINTS):
        dots = {"marker": "."} if length < 50 else {}
        steps = np.arange(1, length + 1)
        _style.chain_lines(ax, chains, steps, values, oddness, linewidth=0.6, alpha=0.8, **dots)
        ax.set_xlabel("draw")
    else:
        _draw_stretches(ax, chains, values, oddness)
    for line in ax.lines[drawn:]:
        if np.ptp(np.asarray(line.get_ydata())) == 0:
            line.set(linewidth=2.2, alpha=1)  # A stuck chain is otherwise lost among the others.
    ax.set_ylabel(label)
    ax.margins(x=0.01, y=0.08)


def _draw_stretches(
    ax: Axes, chains: Sequence[str], values: FloatArray, oddness: FloatArray
) -> None:
    length = values.shape[1]
    starts = np.arange(_STRETCHES) * length // _STRETCHES
    sizes = np.diff(starts, append=length)
    middles = starts + (sizes + 1) / 2
    low, high = (extreme.reduceat(values, starts, axis=1) for extreme in (np.fmin, np.fmax))
    means = np.add.reduceat(values, starts, axis=1) / sizes
    colours = _style.chain_lines(ax, chains, middles, means, oddness, linewidth=0.9)
    if len(colours) < len(values):
        _style.band(ax, middles, np.fmin.reduce(low), np.fmax.reduce(high))
    for chain, colour in colours.items():
        ax.fill_between(middles, low[chain], high[chain], color=colour, alpha=0.18, linewidth=0)
    ax.set_xlabel(f"draw (mean and range of every {round(length / _STRETCHES):,})")
    ax.locator_params(axis="x", nbins=5)


def _mark_draws(
    ax: Axes, flagged: NDArray[np.bool_], height: float, marker: str, label: str
) -> None:
    """Mark draws along an edge of the panel, with no more marks than it has room for."""
    steps = np.flatnonzero(flagged.any(axis=0))
    _, distinct = np.unique(steps * _MAX_TRACE_LENGTH // flagged.shape[1], return_index=True)
    if len(steps):
        ax.plot(
            steps[distinct] + 1,
            np.full(len(distinct), height),
            linestyle="none",
            marker=marker,
            markersize=6,
            color=_style.ink(ax),
            transform=ax.get_xaxis_transform(),
            label=label,
        )


@plot_help
def rank_histogram(
    x: DrawsLike,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    bins: int = _RANK_BINS,
    ax: Where = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Panels:
    """Plot where each chain's draws rank among those of all chains.

    Healthy chains follow the dashed line, which is flat unless draws are tied. More than six
    chains are drawn as rows of a heat map.

    Parameters
    ----------
    $x
    $variables
    $exclude
    $burnin
    bins : int
        How many ranges of ranks to count.
    $panels
    $axes
    $threads

    Returns
    -------
    $panels_returned

    Examples
    --------
    >>> fit = mixwell.example("eight_schools_centered")
    >>> ax = mixwell.plot.rank_histogram(fit, variables="tau", bins=10)
    >>> ax.get_title("left")
    'tau'
    """
    bins = whole_number(bins, "bins", least=2, most=1000)
    draws = checked_draws(x, chain_axis, draw_axis, None, exclude, burnin)

    def draw(panel: Axes, values: FloatArray) -> None:
        counts = _rank_counts(values, bins, threads)
        is_crowded = len(counts) > len(_style.CHAIN_COLOURS)
        (_rank_map if is_crowded else _rank_rows)(panel, draws.provenance.chain_labels, counts)
        panel.set(xlabel="rank among all draws, as a share", ylabel="chain", xlim=(0, 1))

    return each_variable(draw, draws, variables, ax, threads)


def _rank_counts(values: FloatArray, bins: int, threads: int | None) -> NDArray[np.intp]:
    from statistics import NormalDist

    edges = [NormalDist().inv_cdf(edge / bins) for edge in range(1, bins)]
    places = np.searchsorted(edges, series.rank_normalize(values, threads=threads))
    places += bins * np.arange(len(values))[:, np.newaxis]
    return np.bincount(places.ravel(), minlength=bins * len(values)).reshape(-1, bins)


def _rank_rows(ax: Axes, chains: Sequence[str], counts: NDArray[np.intp]) -> None:
    edges, heights = np.linspace(0, 1, counts.shape[1] + 1), 0.92 * counts / counts.max()
    floors = -np.arange(len(counts), dtype=np.float64)
    even: dict[str, Any] = {"baseline": None, "color": _style.ink(ax), "linestyle": "--"}
    for floor, row, colour in zip(floors, heights, _style.CHAIN_COLOURS, strict=False):
        ax.stairs(floor + row, edges, baseline=floor, fill=True, color=colour, alpha=0.85)
        label = "" if floor else "if the chains agree"
        ax.stairs(floor + heights.mean(axis=0), edges, linewidth=0.9, label=label, **even)
    ax.set_yticks(floors + 0.3, every_chain(chains, len(counts)), **_style.USER_TEXT)
    ax.tick_params(axis="y", length=0)


def _rank_map(ax: Axes, chains: Sequence[str], counts: NDArray[np.intp]) -> None:
    from matplotlib import colors, ticker

    expected = counts.mean(axis=0)
    ratios = np.divide(counts, expected, out=np.ones(counts.shape), where=expected > 0)
    # An even share is transparent, so the map suits any background.
    stops = [
        (0, _style.BLUE, 1),
        (0.499, _style.BLUE, 0),
        (0.501, _style.RED, 0),
        (1, _style.RED, 1),
    ]
    shades = colors.LinearSegmentedColormap.from_list(
        "ranks", [(place, colors.to_rgba(colour, alpha)) for place, colour, alpha in stops]
    )
    image = ax.imshow(
        ratios,
        cmap=shades,
        vmin=0,
        vmax=2,
        aspect="auto",
        interpolation="nearest" if len(counts) <= 128 else "antialiased",
        extent=(0, 1, len(counts) + 0.5, 0.5),
    )
    ticks = ticker.MaxNLocator(integer=True).tick_values(1, len(counts))
    rows = [int(tick) for tick in ticks if 1 <= tick <= len(counts)]
    ax.set_yticks(rows, [chain_label(chains, row - 1) for row in rows], **_style.USER_TEXT)
    scale = ax.figure.colorbar(image, cax=ax.inset_axes((1.02, 0, 0.03, 1)), extend="max")
    scale.set_ticks([0, 1, 2], labels=["none", "even", "twice"], size=_style.SMALL)


@plot_help
def autocorrelation(
    x: DrawsLike,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    max_lag: int | None = None,
    ax: Where = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Panels:
    """Plot each chain's autocorrelation, over the band that holds 95% of independent draws'.

    Healthy curves drop into the band within a few lags.

    Parameters
    ----------
    $x
    $variables
    $exclude
    $burnin
    max_lag : int, optional
        By default 100, or the last lag of a shorter chain.
    $panels
    $axes
    $threads

    Returns
    -------
    $panels_returned

    Examples
    --------
    >>> fit = mixwell.example("eight_schools_centered")
    >>> ax = mixwell.plot.autocorrelation(fit, variables="tau", max_lag=30)
    >>> ax.get_xlabel()
    'lag'
    """
    draws = checked_draws(x, chain_axis, draw_axis, None, exclude, burnin)
    last = min(_USUAL_MAX_LAG, draws.n_draws - 1) if max_lag is None else max_lag
    noise = 1.96 / math.sqrt(draws.n_draws)

    def draw(panel: Axes, values: FloatArray) -> None:
        curves = series.autocorrelation(values, max_lag=last, threads=threads)
        _style.chain_lines(panel, draws.provenance.chain_labels, np.arange(last + 1), curves)
        _style.band(panel, [0, last], -noise, noise, "independent")
        panel.set(xlabel="lag", ylabel="autocorrelation")
        panel.margins(x=0.01)

    return each_variable(draw, draws, variables, ax, threads)
