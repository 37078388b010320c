"""Plots of the posterior itself: densities, and intervals side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from mixwell._base.arguments import level, one_of
from mixwell._base.text import shorten
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.entry import checked_draws
from mixwell._diagnostics.hdi import USUAL_PROB, hdi_statistics
from mixwell._diagnostics.marginals import Marginal, marginal
from mixwell._diagnostics.statistics import Statistic, compute_all
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike
from mixwell.plot import _panels, _style
from mixwell.plot._help import plot_help
from mixwell.plot._panels import Panels, Variables, Where

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_ROWS = 60
_INNER_PROB = 0.5
_ROW_INCHES, _CHAIN_INCHES, _MARGIN_INCHES = 0.22, 0.08, 1.2


@plot_help
def density(
    x: DrawsLike,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    by_chain: bool = True,
    ax: Where = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Panels:
    """Plot each variable's density, or for a discrete one the share of each value.

    A curve ends at the extreme draws and keeps its height there, so it respects any bound. Far
    tails that would squeeze the rest are left out, and the label says how much.

    Parameters
    ----------
    $x
    $variables
    $exclude
    $burnin
    by_chain : bool
        One curve for each chain, which overlap in a healthy fit. Otherwise the chains are pooled.
    $panels
    $axes
    $threads

    Returns
    -------
    $panels_returned

    Examples
    --------
    >>> ax = mixwell.plot.density(mixwell.example(), variables="tau", by_chain=False)
    >>> ax.get_ylabel()
    'density'
    """

    def draw(panel: Axes, values: FloatArray) -> None:
        values, label = _style.within_range(values, "value")
        shape = marginal(values if by_chain else values.reshape(1, -1), threads)
        if shape.is_discrete:
            _draw_masses(panel, draws.provenance.chain_labels, shape)
        else:
            _draw_curves(panel, draws.provenance.chain_labels, shape, values[:, 0])
        if shape.share_beyond:
            label += f" ({100 * shape.share_beyond:.2g}% of draws lie beyond)"
        panel.set(xlabel=label, ylim=(0, None))

    draws = checked_draws(x, chain_axis, draw_axis, None, exclude, burnin)
    return _panels.each_variable(draw, draws, variables, ax, threads)


def _draw_curves(ax: Axes, chains: Sequence[str], shape: Marginal, starts: FloatArray) -> None:
    ax.set_ylabel("density")
    if len(shape.heights) == 1:
        ax.plot(shape.points, shape.heights[0], color=_style.BLUE, linewidth=1.4)
        ax.fill_between(shape.points, shape.heights[0], color=_style.SKY, alpha=0.35, linewidth=0)
        return
    is_stuck, filled = np.isnan(shape.heights[:, 0]), np.nan_to_num(shape.heights)
    oddness = np.where(is_stuck, np.inf, np.abs(filled - np.median(filled, axis=0)).max(axis=1))
    colours = _style.chain_lines(ax, chains, shape.points, shape.heights, oddness)
    for chain in np.flatnonzero(is_stuck).tolist():
        ax.axvline(starts[chain], color=colours.get(chain, _style.GREY), linewidth=2.2)


def _draw_masses(ax: Axes, chains: Sequence[str], shape: Marginal) -> None:
    points, shares = shape.points, shape.heights
    colours = _style.coloured_chains(np.abs(shares - shares.mean(axis=0)).max(axis=1))
    # A width that follows the closest two values alone could make every bar invisible.
    room = 0.8 * max(np.diff(points).min(), np.ptp(points) / 100)
    bars = [(shares[chain], colour, chain) for chain, colour in colours.items()]
    others = np.delete(shares, list(colours), axis=0)
    width = room / (len(bars) + bool(len(others)))
    for place, (heights, colour, chain) in enumerate(bars):
        label = _style.chain_key(chains, chain, place) if len(shares) > 1 else ""
        ax.bar(points - room / 2 + (place + 0.5) * width, heights, width, color=colour, label=label)
    if len(others):
        label = f"{len(others):,} more"
        ax.bar(
            points + (room - width) / 2, others.mean(axis=0), width, color=_style.GREY, label=label
        )
    if (points == points.round()).all():
        ax.locator_params(axis="x", integer=True)
    ax.set_ylabel("share of draws")


@plot_help
def forest(
    x: DrawsLike,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    prob: float = USUAL_PROB,
    interval: Literal["central", "hdi"] = "central",
    by_chain: bool = False,
    ax: Axes | None = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Axes:
    """Plot each variable's median and intervals, one row for each, on a shared axis.

    The thick line holds half of the draws. Every end is itself a draw, so it respects bounds and
    discrete values.

    Parameters
    ----------
    $x
    variables : str or iterable of str, optional
        Names, containers or patterns, for up to 60 rows. By default the first 60, without `lp__`.
    $exclude
    $burnin
    prob : float
        The share of the draws that the thin line holds.
    interval : {"central", "hdi"}
        Intervals with equal tails, or the narrowest ones.
    by_chain : bool
        One line for each chain; of more than six, for the three oddest. Otherwise they are pooled.
    $ax
    $axes
    $threads

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = mixwell.plot.forest(mixwell.example(), variables=["mu", "tau"], interval="hdi")
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['mu', 'tau']
    """
    prob, is_hdi = level(prob, "prob"), one_of(interval, "interval", ("central", "hdi")) == "hdi"
    draws = checked_draws(x, chain_axis, draw_axis, None, exclude, burnin)
    if variables is None:
        columns = [column for column, name in enumerate(draws.names) if name != "lp__"] or [0]
    else:
        columns = _panels.named_columns(draws, variables, _MAX_ROWS)
    values = _panels.fetch(draws, columns[:_MAX_ROWS])
    stacked = np.stack(list(values.values()), axis=-1)
    # Each chain's variables become variables of one chain, so that one call serves them all.
    groups = stacked.transpose(1, 0, 2)[np.newaxis] if by_chain else stacked[:, :, np.newaxis]
    figures = _intervals(Draws(groups), prob, is_hdi, threads).reshape(5, *groups.shape[2:])
    figures, label = _style.within_range(figures, "value")

    lines = min(len(figures[0]), len(_style.CHAIN_COLOURS))
    height = _MARGIN_INCHES + len(values) * max(_ROW_INCHES, _CHAIN_INCHES * (lines + 1))
    panel = _panels.one_axes(ax, max(height, 2))
    _draw_intervals(panel, draws.provenance.chain_labels, figures)
    is_whole = np.isfinite(figures.sum(axis=(0, 1)))
    names = [
        shorten(name, 24) + ("" if ok else " *") for name, ok in zip(values, is_whole, strict=True)
    ]
    panel.set_yticks(np.arange(len(names)), names, **_style.USER_TEXT)
    panel.tick_params(axis="y", length=0)
    label += "" if is_whole.all() else " (* some draws are not finite)"
    if len(columns) > _MAX_ROWS:
        label += f" (the first {_MAX_ROWS} of {len(columns):,} variables)"
    panel.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
    shares = f"{100 * _INNER_PROB:g}% and {100 * prob:g}%"
    _style.finish(panel, f"Median, {shares} {'HDIs' if is_hdi else 'intervals'}")
    return panel


def _intervals(draws: Draws, prob: float, is_hdi: bool, threads: int | None) -> FloatArray:
    """Give the median, and the ends of the inner and the outer interval, as (5, variable)."""
    wanted = [Statistic("drawn_quantile", 0.5)]
    for share in (_INNER_PROB, prob):
        central = (Statistic("drawn_quantile", 0.5 + side * share) for side in (-0.5, 0.5))
        wanted += hdi_statistics(share).values() if is_hdi else central
    return compute_all(draws, wanted, threads)


def _draw_intervals(ax: Axes, chains: Sequence[str], figures: FloatArray) -> None:
    """Draw (5, chain, variable) figures."""
    filled = np.nan_to_num(figures)
    typical = np.median(filled, axis=1, keepdims=True)
    widths = typical[4] - typical[3]
    oddness = (np.abs(filled - typical) / np.where(widths > 0, widths, 1)).max(axis=(0, 2))
    colours = _style.coloured_chains(oddness)
    shown = [
        (
            figures[:, chain],
            colour,
            _style.chain_key(chains, chain, place) if len(oddness) > 1 else "",
        )
        for place, (chain, colour) in enumerate(colours.items())
    ]
    if (count := len(oddness) - len(colours)) > 0:
        others = np.median(np.delete(figures, list(colours), axis=1), axis=1)
        shown.append((others, _style.GREY, f"median of {count:,} more"))
    size = 1 if len(shown) == 1 else 0.7
    for place, ((middle, *ends), colour, label) in enumerate(shown):
        rows = np.arange(len(middle)) + (place - (len(shown) - 1) / 2) / (len(shown) + 1)
        ax.hlines(rows, ends[2], ends[3], color=colour, linewidth=1.2 * size)
        ax.hlines(rows, ends[0], ends[1], color=colour, linewidth=3.5 * size)
        look: dict[str, Any] = {"color": colour, "markerfacecolor": "white", "markersize": 5 * size}
        ax.plot(middle, rows, "o", label=label, **look)
