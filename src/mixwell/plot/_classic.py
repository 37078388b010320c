"""The plots of the classic diagnostics, as coda draws them."""

from __future__ import annotations

from statistics import NormalDist
from typing import TYPE_CHECKING, Unpack

import numpy as np

from mixwell._base.arguments import level
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.conventions import TRADITIONAL_RHAT
from mixwell._diagnostics.entry import checked_draws
from mixwell.classic import gelman_rubin_evolution, geweke_scan
from mixwell.io._inputs import DrawsLike
from mixwell.plot import _style
from mixwell.plot._help import plot_help
from mixwell.plot._options import GelmanRubinOptions, GewekeOptions
from mixwell.plot._panels import Panels, Variables, Where, each_variable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@plot_help
def gelman_rubin(
    x: DrawsLike,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    ax: Where = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
    **options: Unpack[GelmanRubinOptions],
) -> Panels:
    """Plot the Gelman-Rubin shrink factor against the length of the run, like `gelman.plot`.

    Both curves should settle near 1, and not merely pass through it.

    Parameters
    ----------
    $x
    $variables
    $exclude
    $burnin
    $panels
    $axes
    $threads
    **options
        `steps`, `autoburnin`, `transform` and `alpha`, for `classic.gelman_rubin_evolution`.

    Returns
    -------
    $panels_returned

    Examples
    --------
    >>> fit = mixwell.example("eight_schools_centered")
    >>> ax = mixwell.plot.gelman_rubin(fit, variables="tau")
    >>> ax.get_ylabel()
    'shrink factor'
    """

    def draw(panel: Axes, values: FloatArray) -> None:
        result = gelman_rubin_evolution(values, threads=threads, **options)
        top = _style.rhat_scale(panel, [result.point, result.upper], TRADITIONAL_RHAT)
        dots = "o" if len(result.draws) < 10 else ""
        for figures, line, colour, label in (
            (result.point, "-", _style.BLUE, "estimate"),
            (result.upper, "-.", _style.ORANGE, "upper bound"),
        ):
            panel.plot(result.draws, np.minimum(figures, top), dots + line, c=colour, label=label)
        _style.limit(panel, TRADITIONAL_RHAT, f"limit {TRADITIONAL_RHAT}")
        panel.set(xlabel="draws per chain", ylabel="shrink factor")
        panel.locator_params(axis="x", nbins=6)

    return each_variable(
        draw, checked_draws(x, chain_axis, draw_axis, None, exclude, burnin), variables, ax, threads
    )


@plot_help
def geweke(
    x: DrawsLike,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    alpha: float = 0.05,
    ax: Where = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
    **options: Unpack[GewekeOptions],
) -> Panels:
    """Plot each chain's Geweke z as more of its start is dropped, like `geweke.plot`.

    Scores far outside the band at the left show how much to drop.

    Parameters
    ----------
    $x
    $variables
    $exclude
    $burnin
    alpha : float
        The share of a stationary chain's scores that lie outside the band.
    $panels
    $axes
    $threads
    **options
        `steps`, `first` and `last`, for `classic.geweke_scan`.

    Returns
    -------
    $panels_returned

    Examples
    --------
    >>> fit = mixwell.example("eight_schools_centered")
    >>> ax = mixwell.plot.geweke(fit, variables="tau")
    >>> ax.get_xlabel()
    'draws dropped'
    """
    bound = -NormalDist().inv_cdf(level(alpha) / 2)
    draws = checked_draws(x, chain_axis, draw_axis, None, exclude, burnin)

    def draw(panel: Axes, values: FloatArray) -> None:
        scan = geweke_scan(values, threads=threads, **options)
        oddness = np.abs(scan.z).max(axis=1)
        _style.chain_lines(
            panel,
            draws.provenance.chain_labels,
            scan.dropped,
            scan.z,
            oddness,
            marker="o",
            markersize=3,
            linewidth=0.8,
        )
        _style.band(panel, scan.dropped[[0, -1]], -bound, bound, f"{100 * (1 - alpha):g}% band")
        panel.set(xlabel="draws dropped", ylabel="Geweke's z")
        panel.locator_params(axis="x", nbins=6)

    return each_variable(draw, draws, variables, ax, threads)
