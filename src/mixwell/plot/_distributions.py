"""Plots that compare the chains' whole distributions: rank ECDFs and the local R-hat."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Unpack, cast

import numpy as np

from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.entry import checked_draws
from mixwell._diagnostics.local_rhat import LocalRhat
from mixwell._diagnostics.local_rhat import local_rhat as local_rhat_of
from mixwell._verdict.limits import Limits
from mixwell.ecdf import EcdfTest, compare_chains
from mixwell.io._inputs import DrawsLike, as_draws
from mixwell.plot import _panels, _style
from mixwell.plot._help import plot_help
from mixwell.plot._options import EcdfOptions, LocalRhatOptions
from mixwell.plot._panels import Panels, Variables, Where

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ECDF_POINTS = 100
_MAX_CURVE_POINTS = 1000


@plot_help
def rank_ecdf(
    x: DrawsLike | EcdfTest,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    ax: Where = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
    **options: Unpack[EcdfOptions],
) -> Panels:
    """Plot how far the ECDF of each chain's ranks is from even, within a simultaneous band.

    Healthy chains all stay inside. A hump means that a chain is shifted, and a wave that it is
    too narrow or too wide.

    Parameters
    ----------
    x : any form of draws, or EcdfTest
        A result of `ecdf.compare_chains` or `ecdf.uniformity` is drawn as it is.
    $variables
    $exclude
    $burnin
    $panels
    $axes
    $threads
    **options
        Any argument of `ecdf.compare_chains`, such as `alpha` or `seed`. There are 100 `points`
        by default.

    Returns
    -------
    $panels_returned

    Examples
    --------
    >>> fit = mixwell.example("eight_schools_centered")
    >>> ax = mixwell.plot.rank_ecdf(fit, variables="tau")
    >>> ax.get_title("left")
    'tau'
    """
    if isinstance(x, EcdfTest):
        _panels.refuse_options(x, options)
        _draw_ecdf(panel := _panels.one_axes(ax), x)
        _style.finish(panel, "Rank ECDF" if len(x.ecdf) > 1 else "ECDF")
        return panel

    def draw(panel: Axes, values: FloatArray) -> None:
        settings: EcdfOptions = {"points": min(_ECDF_POINTS, values.shape[1]), **options}
        test = compare_chains(as_draws(values), threads=threads, **settings)
        _draw_ecdf(
            panel, replace(cast("EcdfTest", test), chain_labels=draws.provenance.chain_labels)
        )

    draws = checked_draws(x, chain_axis, draw_axis, None, exclude, burnin)
    return _panels.each_variable(draw, draws, variables, ax, threads)


def _draw_ecdf(ax: Axes, test: EcdfTest) -> None:
    if np.isnan(test.p_value):
        _style.remark(ax, "Undefined: the draws are constant or not finite")
        return
    excess = np.maximum(test.ecdf - test.upper, test.lower - test.ecdf)
    _style.chain_lines(
        ax, test.chain_labels, test.z, test.difference, excess[:, 1:-1].max(axis=1, initial=-1)
    )
    label = f"{100 * (1 - test.alpha):g}% band"
    _style.band(ax, test.z, test.lower_difference, test.upper_difference, label)
    thinned = f" (1 draw in {test.thin:,})" if test.thin > 1 else ""
    if test.outcome == "inconclusive":
        thinned = f" (1 draw in {test.thin:,}: too few left to tell)"
    ax.set(xlabel=f"rank, as a share{thinned}", ylabel="ECDF, less the share", xlim=(0, 1))


@plot_help
def local_rhat(
    x: DrawsLike | LocalRhat,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    ax: Where = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
    **options: Unpack[LocalRhatOptions],
) -> Panels:
    """Plot R-hat(x), which rises at the values where the chains' distributions differ.

    A healthy curve may cross the limit for a single point, but stays under that for its peak.

    Parameters
    ----------
    x : any form of draws, or LocalRhat
        A result of `mixwell.local_rhat` is drawn as it is.
    $variables
    $exclude
    $burnin
    $panels
    $axes
    $threads
    **options
        `split`, `alpha` and `grid_size`, for `mixwell.local_rhat`.

    Returns
    -------
    $panels_returned

    Examples
    --------
    >>> fit = mixwell.example("eight_schools_centered")
    >>> ax = mixwell.plot.local_rhat(fit, variables="tau")
    >>> ax.get_ylabel()
    'R-hat(x)'
    """
    if isinstance(x, LocalRhat):
        _panels.refuse_options(x, options)
        _draw_local_rhat(panel := _panels.one_axes(ax), x)
        _style.finish(panel, "Local R-hat")
        return panel

    def draw(panel: Axes, values: FloatArray) -> None:
        curve = local_rhat_of(as_draws(values), threads=threads, **options)
        _draw_local_rhat(panel, cast("LocalRhat", curve))

    return _panels.each_variable(
        draw, checked_draws(x, chain_axis, draw_axis, None, exclude, burnin), variables, ax, threads
    )


def _draw_local_rhat(ax: Axes, curve: LocalRhat) -> None:
    if np.isnan(curve.rhat_inf):
        _style.remark(ax, "Undefined: the draws are constant or not finite")
        return
    places, label = _style.within_range(np.array([curve.peak, *curve.grid, *curve.points]), "x")
    peak, grid, points = np.split(places, [1, 1 + len(curve.grid)])
    has_limit = np.isfinite(curve.rhat_inf_limit)
    least_top = curve.rhat_inf_limit if has_limit else Limits.rhat_fail
    top = _style.rhat_scale(ax, np.concatenate([curve.rhat, curve.limit]), least_top)
    # Each step stands at the highest R-hat within it, so that thinning hides no peak.
    starts = np.arange(0, len(points), -(-len(points) // _MAX_CURVE_POINTS))
    heights = np.minimum(np.maximum.reduceat(curve.rhat, starts), top)
    steps = [*points[starts], points[-1]], [*heights, curve.rhat[-1]]
    ax.plot(*steps, drawstyle="steps-post", color=_style.BLUE, linewidth=1.2)
    colour = _style.RED if curve.outcome == "fail" else _style.BLUE
    ax.plot(peak, min(curve.rhat_inf, top), "o", color=colour, label=f"peak {curve.rhat_inf:.4g}")
    if has_limit:
        _style.limit(ax, curve.rhat_inf_limit, f"limit {curve.rhat_inf_limit:.4g}")
    if curve.outcome == "inconclusive":
        label += " (too few effective draws to judge the peak)"
    ax.plot(grid, curve.limit, ":", color=_style.ink(ax), linewidth=1, label="pointwise")
    ax.set(xlabel=label, ylabel="R-hat(x)")
    # A few far draws would otherwise squeeze the rest into a line.
    if len(grid) > 1 and np.ptp(points) > 4 * (width := np.ptp(grid)):
        ax.set_xlim(max(grid[0] - width / 4, points[0]), min(grid[-1] + width / 4, points[-1]))
