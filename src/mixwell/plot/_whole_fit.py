"""Every variable of a fit in one picture."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

import numpy as np
from numpy.typing import NDArray

from mixwell._base.text import counted, shorten
from mixwell._base.types import FloatArray
from mixwell._verdict.diagnose import diagnose
from mixwell._verdict.limits import Limits
from mixwell._verdict.report import Report
from mixwell.io._inputs import DrawsLike
from mixwell.plot import _panels, _style
from mixwell.plot._help import plot_help
from mixwell.plot._options import DiagnoseOptions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMED, _FEW_VARIABLES = 3, 300
_LINE_HEIGHT = 0.085


@plot_help
def overview(
    x: DrawsLike | Report, *, ax: Axes | None = None, **options: Unpack[DiagnoseOptions]
) -> Axes:
    """Plot R-hat against ESS for every variable, and name the worst.

    Healthy variables lie in the lower right corner. The title counts those that have no R-hat
    or ESS, and so no dot.

    Parameters
    ----------
    x : Report, or any form of draws
        A result is drawn as it is.
    $ax
    **options
        Any argument of `diagnose`, if `x` is not yet a report.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mixwell.plot.overview(mixwell.example("eight_schools_centered")).get_title("left")
    '11 variables'
    """
    report = _panels.result_of(x, Report, diagnose, options)
    summary, limits, panel = report.summary, report.limits, _panels.one_axes(ax)
    rhat, ess = judged_figures(report)
    rhat = np.minimum(rhat, _style.rhat_scale(panel, rhat, limits.rhat_fail))
    is_shown = ~np.isnan(ess + rhat)
    failing = {name for f in report.findings if f.severity == "fail" for name in f.variables}
    fails = np.array([name in failing for name in summary.names])

    size = 5 if len(summary) <= _FEW_VARIABLES else 3
    for rows, label, look in (
        (
            is_shown & ~fails,
            "other" if fails.any() else "shown",
            {"color": _style.BLUE, "alpha": 0.75, "ms": size},
        ),
        (is_shown & fails, "failing", {"color": _style.RED, "marker": "X", "ms": size + 2}),
    ):
        if count := np.count_nonzero(rows):
            _style.dots(panel, ess[rows], rhat[rows], f"{count:,} {label}", **look)
    _draw_limits(panel, limits)
    reach = [*ess[is_shown], limits.min_ess or report.chains * report.draws]
    panel.set_xlim(min(reach) / 1.5, max(reach) * 1.5)
    _style.log_scale(panel, "x")
    worst = [row for row in np.argsort(-report.concern) if is_shown[row] and fails[row]][:_NAMED]
    _name_dots(panel, {summary.names[row]: (ess[row], rhat[row]) for row in worst})
    _style.finish(panel, _title(report, is_shown))
    return panel


def judged_figures(report: Report) -> tuple[FloatArray, FloatArray]:
    """Give the R-hat and the ESS that the verdict went by."""
    summary = report.summary
    if report.limits.superchains:
        return summary["rhat_nested"], summary["ess_nested"]
    return summary["rhat"], np.minimum(summary["ess_bulk"], summary["ess_tail"])


def _draw_limits(ax: Axes, limits: Limits) -> None:
    if limits.superchains:
        ax.set(xlabel="ESS from the chain means", ylabel="nested R-hat")
    else:
        ax.set(xlabel="the lesser of bulk and tail ESS", ylabel="R-hat")
        _style.limit(ax, limits.rhat_fail, "limits")
        _style.limit(ax, limits.rhat_warn, "warning", linestyle=":")
    if limits.min_ess:
        _style.limit(ax, limits.min_ess, "limit" if limits.superchains else "", vertical=True)


def _name_dots(ax: Axes, dots: dict[str, tuple[float, float]]) -> None:
    """Stack the names beside their dots, so that dots close together can still be told apart."""
    if not dots:
        return
    across, up = (ax.transScale + ax.transLimits).transform(list(dots.values())).T
    to_the_right = across.max() < 0.6
    margin = across.max() + 0.07 if to_the_right else max(across.min() - 0.07, 0.4)
    names, ceiling = list(dots), min(max(up.max() + 0.12, 0.3), 0.96)
    for line, dot in enumerate(np.argsort(-up, kind="stable")):
        ax.annotate(
            shorten(names[dot], 22),
            dots[names[dot]],
            (margin, ceiling - _LINE_HEIGHT * line),
            textcoords="axes fraction",
            ha="left" if to_the_right else "right",
            va="center",
            size=_style.SMALL,
            arrowprops={
                "arrowstyle": "-",
                "color": _style.GREY,
                "linewidth": 0.6,
                "relpos": (0 if to_the_right else 1, 0.5),
            },
            **_style.USER_TEXT,
        )


def _title(report: Report, is_shown: NDArray[np.bool_]) -> str:
    constant = np.count_nonzero(report.summary.is_constant)
    undefined = np.count_nonzero(~is_shown & ~report.summary.is_constant)
    left_out = {"undefined": undefined, "constant": constant}
    counts = [f"{count:,} {reason}" for reason, count in left_out.items() if count]
    return ", ".join([counted(len(report.summary), "variable"), *counts])
