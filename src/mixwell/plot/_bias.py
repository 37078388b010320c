"""The plot of how far draws lie from their target."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

import numpy as np

from mixwell._base.errors import InputError
from mixwell._base.text import counted, shorten
from mixwell._verdict.diagnose import diagnose
from mixwell._verdict.report import Report
from mixwell.io._inputs import DrawsLike
from mixwell.plot import _panels, _style
from mixwell.plot._help import plot_help
from mixwell.plot._options import DiagnoseOptions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_ROWS = 12


@plot_help
def bias(
    x: Report | DrawsLike, *, ax: Axes | None = None, **options: Unpack[DiagnoseOptions]
) -> Axes:
    """Plot the estimated error of each variable's mean and sd, with the band that chance allows.

    The errors come from the gradients of the log density, and are in true sds. Of many variables,
    the 12 with the largest errors are shown, with those that fail first.

    Parameters
    ----------
    x : Report, or any form of draws
        A report is shown as it is.
    $ax
    **options
        Any argument of `diagnose`, such as `gradients`, if `x` is not yet a report.

    Returns
    -------
    Axes

    Examples
    --------
    >>> x = np.random.default_rng(1).normal(0, [1, 1, 1.3], size=(4, 1000, 3))
    >>> mixwell.plot.bias(x, gradients=-x).get_title("left")
    'Bias: 1 of 3 variables off'
    """
    if (found := _panels.result_of(x, Report, diagnose, options).bias) is None:
        raise InputError("x was not tested against gradients; give gradients, and enough draws")
    panel, checked = _panels.one_axes(ax), np.flatnonzero(~np.isnan(found.shift))
    if not len(checked):
        _style.remark(panel, "No variable could be checked")
        _style.finish(panel, "Bias")
        return panel
    is_off = found.is_off[0] | found.is_off[1]
    shown = np.sort(checked[np.lexsort((-found.size[checked], ~is_off[checked]))[:_MAX_ROWS]])
    rows, names = np.arange(len(shown), dtype=float), found.names
    for label, colour, offset, errors, spread, fails in (
        ("mean", _style.BLUE, -0.17, found.shift, found.shift_error, found.is_off[0]),
        ("sd", _style.GREEN, 0.17, found.sd_ratio - 1, found.sd_ratio_error, found.is_off[1]),
    ):
        centres, reach = errors[shown], found.limit * spread[shown]
        panel.hlines(rows + offset, centres - reach, centres + reach, colour, alpha=0.5, lw=2.5)
        _style.dots(panel, centres, rows + offset, label, color=colour, markersize=4)
        if (own := fails[shown]).any():
            is_keyed = label == "sd" and found.is_off[0].any()
            key = "" if is_keyed else "off"
            _style.dots(
                panel, centres[own], rows[own] + offset, key, color=_style.RED, markersize=6
            )
    _style.limit(panel, 0, vertical=True)
    panel.set_yticks(rows, [shorten(names[at], 12) for at in shown.tolist()], **_style.USER_TEXT)
    panel.set(xlabel="error, in true sds", ylim=(len(rows) - 0.5, -0.5))
    title = f"Bias: {np.count_nonzero(is_off):,} of {counted(len(checked), 'variable')} off"
    _style.finish(
        panel, "Bias: a combination is off" if found.is_found and not is_off.any() else title
    )
    return panel
