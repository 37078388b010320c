"""The ranks of a simulation study, beside their band."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mixwell._base.errors import InputError
from mixwell._draws.draws import Draws
from mixwell.ecdf import EcdfTest
from mixwell.plot import _panels, _style
from mixwell.plot._panels import Panels, Variables
from mixwell.sbc._calibration import Calibration, p_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def calibration(result: Calibration, *, variables: Variables = None, ax: Panels = None) -> Panels:
    """Plot how far the ranks of the true values are from uniform, within a simultaneous band.

    The curve of a right sampler stays inside. A hump means that the posterior is too high, and a
    dip too low. A curve that rises and then falls below zero means too narrow, and the reverse too
    wide.

    Parameters
    ----------
    result : Calibration
        From `mixwell.sbc.check`, or a batch's `Totals.calibration`.
    variables : str or iterable of str, optional
        Names or patterns. By default the four with the smallest p-values.
    ax : matplotlib Axes, or array of them, optional
        One for each variable. By default a new figure.

    Returns
    -------
    Axes, or array of them

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> result = mixwell.sbc.check(rng.normal(size=(60, 4, 100)), rng.normal(size=60))
    >>> mixwell.plot.calibration(result).get_title(loc="left")
    'x'
    """
    if not isinstance(result, Calibration):
        raise InputError(f"result is a {type(result).__name__}; give that of mixwell.sbc.check")
    room = None if ax is None else len(_panels.given_axes(ax))
    if variables is None:
        columns = result.worst_rows(room or _panels.WORST_FEW)
    else:
        ranks = Draws(result.ranks[np.newaxis], result.names, stats={})
        columns = _panels.named_columns(ranks, variables, room or _panels.MAX_PANELS)
    axes = _panels.axes_for(len(columns), ax)
    for panel, column in zip(axes, columns, strict=False):
        name = result.names[column]
        draw_ranks(panel, name, result.tests.get(name), result["coverage_90"][column])
    return _panels.returned(axes, ax)


def draw_ranks(ax: Axes, title: str, test: EcdfTest | None, coverage: float) -> None:
    if test is None:
        _style.remark(ax, "Not tested: the truth is fixed")
    else:
        _draw_test(ax, test, coverage)
    _style.finish(ax, title)


def _draw_test(ax: Axes, test: EcdfTest, coverage: float) -> None:
    _style.band(ax, test.z, test.lower_difference, test.upper_difference, "band")
    _style.limit(ax, 0, linestyle="-", linewidth=0.5)
    colour, place = (_style.RED, "outside") if test.outside else (_style.BLUE, "inside")
    label = f"{place} (p {p_text(test.p_value)}); 90% intervals cover {coverage:.0%}"
    ax.plot(test.z, test.difference[0], color=colour, linewidth=1.6, label=label)
    ax.set(xlabel="rank of the truth, as a share", ylabel="ECDF, less the share", xlim=(0, 1))
