"""The plot of leave-one-out's Pareto k."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

import numpy as np

from mixwell._base.text import counted, shorten
from mixwell.importance import Loo, loo
from mixwell.io._inputs import DrawsLike
from mixwell.plot import _panels, _style
from mixwell.plot._help import plot_help
from mixwell.plot._options import LooOptions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMED, _FEW_OBSERVATIONS = 3, 300


@plot_help
def pareto_k(x: DrawsLike | Loo, *, ax: Axes | None = None, **options: Unpack[LooOptions]) -> Axes:
    """Plot each observation's Pareto k, and name the worst of those above the limit.

    A high k marks an observation that sways the fit so much that its elpd is unreliable. An
    infinite k, or a log likelihood that is not finite, is drawn along the top.

    Parameters
    ----------
    x : Loo, or the input of `importance.loo`
        A result is drawn as it is.
    $ax
    **options
        Any argument of `importance.loo`, if `x` is not yet its result.

    Returns
    -------
    Axes

    Examples
    --------
    >>> mu = np.random.default_rng(1).normal(size=(4, 1000, 1)) / 3
    >>> mixwell.plot.pareto_k(-0.5 * (np.array([0.3, -1, 15]) - mu) ** 2).get_title("left")
    '1 of 3 observations above the limit'
    """
    result, panel = _panels.result_of(x, Loo, loo, options), _panels.one_axes(ax)
    k, limit = result.figures["pareto_k"], result.k_limit
    finite, places = k[np.isfinite(k)], np.arange(1.0, len(k) + 1)
    low, high = finite.min(initial=0), finite.max(initial=1)
    heights = np.nan_to_num(k, nan=np.inf, posinf=np.inf).clip(low, high + 0.1 * (high - low))
    size = 5 if len(k) <= _FEW_OBSERVATIONS else 3
    for rows, label, look in (
        (k <= limit, "reliable", {"color": _style.BLUE, "alpha": 0.75, "ms": size}),
        (
            (k > limit) & (k < np.inf),
            "too high",
            {"color": _style.RED, "marker": "X", "ms": size + 2},
        ),
        (~(k < np.inf), "no finite k", {"color": _style.RED, "marker": "^", "ms": size + 2}),
    ):
        if rows.any():
            _style.dots(panel, places[rows], heights[rows], label, **look)
    _style.limit(panel, limit, f"limit {limit:.2g}")
    panel.set(
        xlabel="observation, from 1", ylabel="Pareto k", xlim=(-0.02 * len(k), 1.02 * len(k) + 1)
    )
    panel.set_ylim(low - 0.05 * (high - low), high + 0.3 * (high - low))
    panel.locator_params(axis="x", integer=True, nbins=6)
    failing = np.flatnonzero(~(k <= limit))
    worst = failing[np.argsort(-heights[failing], kind="stable")[:_NAMED]]
    for slot, row in enumerate(np.sort(worst)):
        # The names stand in a row above the dots, where they hide none.
        panel.annotate(
            shorten(result.names[row], 18),
            (places[row], heights[row]),
            ((slot + 0.5) / len(worst), 0.95),
            textcoords="axes fraction",
            ha="center",
            va="center",
            size=_style.SMALL,
            arrowprops={"arrowstyle": "-", "color": _style.GREY, "linewidth": 0.6},
            **_style.USER_TEXT,
        )
    _style.finish(panel, f"{len(failing):,} of {counted(len(k), 'observation')} above the limit")
    return panel
