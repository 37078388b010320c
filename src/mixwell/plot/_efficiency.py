"""Plots of effective sample size: where in the distribution it is low, and whether it grows."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from mixwell._base.arguments import number_from
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._diagnostics.entry import checked_draws
from mixwell._diagnostics.statistics import TAIL_ESS, Statistic, compute
from mixwell._draws.draws import Draws
from mixwell._verdict.limits import Limits
from mixwell.io._inputs import DrawsLike
from mixwell.plot import _style
from mixwell.plot._help import plot_help
from mixwell.plot._panels import Panels, Variables, Where, each_variable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = 20
_EDGES = np.arange(_POINTS + 1) / _POINTS


@plot_help
def ess_quantile(
    x: DrawsLike,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    min_ess: float = Limits.min_ess,
    ax: Where = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Panels:
    """Plot the ESS of quantiles from 1% to 99%, which shows the estimates that are imprecise.

    Parameters
    ----------
    $x
    $variables
    $exclude
    $burnin
    $min_ess
    $panels
    $axes
    $threads

    Returns
    -------
    $panels_returned

    Examples
    --------
    >>> fit = mixwell.example("eight_schools_centered")
    >>> ax = mixwell.plot.ess_quantile(fit, variables="tau")
    >>> ax.get_ylabel()
    'ESS of the quantile'
    """
    number_from(min_ess, "min_ess")
    probs = np.array([0.01, *_EDGES[1:-1], 0.99])
    wanted = [Statistic("ess_quantile", prob) for prob in probs]

    def draw(panel: Axes, values: FloatArray) -> None:
        _draw_profile(panel, probs, _figures(values, wanted, threads), min_ess)
        panel.set(xlabel="quantile", ylabel="ESS of the quantile")

    return each_variable(
        draw, checked_draws(x, chain_axis, draw_axis, None, exclude, burnin), variables, ax, threads
    )


@plot_help
def ess_interval(
    x: DrawsLike,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    min_ess: float = Limits.min_ess,
    ax: Where = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Panels:
    """Plot the ESS of 20 intervals of equal probability, which shows where chains get stuck.

    Parameters
    ----------
    $x
    $variables
    $exclude
    $burnin
    $min_ess
    $panels
    $axes
    $threads

    Returns
    -------
    $panels_returned

    Examples
    --------
    >>> fit = mixwell.example("eight_schools_centered")
    >>> ax = mixwell.plot.ess_interval(fit, variables="tau")
    >>> ax.get_ylabel()
    'ESS of the interval'
    """
    number_from(min_ess, "min_ess")
    wanted = [Statistic("ess_interval", *ends) for ends in pairwise(_EDGES)]
    middles = (_EDGES[:-1] + _EDGES[1:]) / 2

    def draw(panel: Axes, values: FloatArray) -> None:
        _draw_profile(panel, middles, _figures(values, wanted, threads), min_ess)
        panel.set(xlabel="quantile at the middle of the interval", ylabel="ESS of the interval")

    return each_variable(
        draw, checked_draws(x, chain_axis, draw_axis, None, exclude, burnin), variables, ax, threads
    )


@plot_help
def ess_evolution(
    x: DrawsLike,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    min_ess: float = Limits.min_ess,
    ax: Where = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Panels:
    """Plot bulk and tail ESS against the length of the run.

    Healthy ESS grows in a straight line. If it levels off or falls, a longer run will not help.

    Parameters
    ----------
    $x
    $variables
    $exclude
    $burnin
    $min_ess
    $panels
    $axes
    $threads

    Returns
    -------
    $panels_returned

    Examples
    --------
    >>> fit = mixwell.example("eight_schools_centered")
    >>> ax = mixwell.plot.ess_evolution(fit, variables="tau")
    >>> ax.get_xlabel()
    'draws per chain'
    """
    number_from(min_ess, "min_ess")
    draws = checked_draws(x, chain_axis, draw_axis, None, exclude, burnin)
    lengths = np.unique(np.arange(1, _POINTS + 1) * draws.n_draws // _POINTS)
    lengths = lengths[lengths >= min(MIN_DRAWS_FOR_ESS, draws.n_draws)]
    wanted = [Statistic("ess_bulk"), TAIL_ESS]

    def draw(panel: Axes, values: FloatArray) -> None:
        bulk, tail = np.transpose([_figures(values[:, :n], wanted, threads) for n in lengths])
        panel.plot(lengths, bulk, "o-", color=_style.BLUE, markersize=3.5, label="bulk")
        panel.plot(lengths, tail, "s-", color=_style.ORANGE, markersize=3.5, label="tail")
        _draw_limit(panel, bulk, min_ess)
        panel.set(xlabel="draws per chain", ylabel="ESS", xlim=(0, 1.03 * draws.n_draws))
        panel.locator_params(axis="x", nbins=6)

    return each_variable(draw, draws, variables, ax, threads)


def _figures(values: FloatArray, wanted: Sequence[Statistic], threads: int | None) -> FloatArray:
    figures = compute(Draws(values), {str(each): each for each in wanted}, threads)
    return np.concatenate(list(figures.values()))


def _draw_profile(ax: Axes, probs: FloatArray, ess: FloatArray, min_ess: float) -> None:
    ax.plot(probs, ess, "o-", color=_style.BLUE, markersize=4, linewidth=0.8, label="ESS")
    if (low := ess < min_ess).any():
        ax.plot(probs[low], ess[low], "v", color=_style.RED, markersize=7, label="too low")
    _draw_limit(ax, ess, min_ess)
    ax.set_xlim(-0.02, 1.02)


def _draw_limit(ax: Axes, ess: FloatArray, min_ess: float) -> None:
    _style.limit(ax, min_ess, f"limit {min_ess:g}")
    ax.set_ylim(0, 1.1 * max(ax.dataLim.y1, min_ess, 1))
    if np.isnan(ess).all():
        _style.remark(ax, "Undefined: too few distinct draws")
