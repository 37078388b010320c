"""Pairs of variables, with the divergent draws marked."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.text import shorten, some_of
from mixwell._base.types import FloatArray, Names
from mixwell._diagnostics.entry import checked_draws
from mixwell._diagnostics.hmc import divergence_places, evenly
from mixwell._diagnostics.series import rank_normalize
from mixwell._draws.draws import Draws
from mixwell.io._inputs import DrawsLike
from mixwell.plot import _panels, _style
from mixwell.plot._help import plot_help
from mixwell.plot._panels import Panels, Variables, Where

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_NAMED, _USUAL_PAIRS = 6, 3
_MAX_DOTS, _MAX_DIVERGENT_DOTS = 10_000, 2000
# With fewer divergences, chance would pick the variable in which they stand out most.
_MIN_DIVERGENCES_TO_SEARCH = 10
_FAINT = {"alpha": 0.35, "markersize": 2.5}


@plot_help
def pairs(
    x: DrawsLike,
    *,
    variables: Variables = None,
    exclude: Names = (),
    burnin: int | str = 0,
    by_chain: bool = False,
    ax: Where = None,
    chain_axis: int = 0,
    draw_axis: int = 1,
    threads: int | None = None,
) -> Panels:
    """Plot variables against each other, with the divergent draws marked.

    Divergences that gather in one place, such as the neck of a funnel, show the region that the
    sampler cannot enter. A skewed positive variable gets a logarithmic axis. At most 10,000
    ordinary and 2,000 divergent draws are shown, evenly spaced.

    Parameters
    ----------
    $x
    variables : str or iterable of str, optional
        Two to six variables; each pair gets a panel. By default, the variable whose divergent
        draws lie furthest to one side is shown against the three in which they bunch most.
        With fewer than ten divergences, the worst variables are shown.
    $exclude
    $burnin
    by_chain : bool
        Colour the draws by chain, which shows a chain whose variables depend on one another
        differently. Of more than six chains, the three oddest are coloured.
    $panels
    $axes
    $threads

    Returns
    -------
    $panels_returned

    Examples
    --------
    >>> fit = mixwell.example("eight_schools_centered")
    >>> mixwell.plot.pairs(fit, variables=["mu", "tau"]).get_ylabel()
    'tau'
    """
    draws = checked_draws(x, chain_axis, draw_axis, None, exclude, burnin)
    if variables is None:
        room = _USUAL_PAIRS if ax is None else len(_panels.given_axes(ax))
        columns = telling_columns(
            draws, room + 1, lambda count: _panels.worst_columns(draws, count, threads), threads
        )
        first, *others = values = _panels.fetch(draws, columns)
        chosen = [(other, first) for other in others]
    else:
        values = _panels.fetch(draws, _panels.named_columns(draws, variables, _MAX_NAMED))
        chosen = list(combinations(values, 2))
    if not chosen:
        raise InputError(f"pairs needs two variables that vary; there is only {some_of([*values])}")
    axes = _panels.axes_for(len(chosen), ax)
    for panel, names in zip(axes, chosen, strict=False):
        draw_pair(panel, {name: values[name] for name in names}, draws, by_chain)
    return _panels.returned(axes, ax)


def telling_columns(
    draws: Draws, count: int, worst: Callable[[int], list[int]], threads: int | None
) -> list[int]:
    """Choose the variables that best locate the divergences, or else ask for the `worst`."""
    divergent = _divergent(draws)
    columns: list[int] = []
    if _MIN_DIVERGENCES_TO_SEARCH <= np.count_nonzero(divergent) < divergent.size:
        offset, spread = divergence_places(draws, threads)
        if not np.isnan(offset).all():
            bunched = np.argsort(spread)[: min(count + 1, np.count_nonzero(~np.isnan(spread)))]
            columns = list(dict.fromkeys([int(np.nanargmax(np.abs(offset))), *bunched.tolist()]))
    if len(columns) < 2:
        columns = worst(count + 1)
    # The log density sums up all parameters, so it points at none.
    return sorted(columns, key=lambda column: draws.names[column] == "lp__")[:count]


def draw_pair(ax: Axes, pair: dict[str, FloatArray], draws: Draws, by_chain: bool) -> None:
    (across, x_label), (up, y_label) = (
        _style.within_range(values.ravel(), shorten(name, 28)) for name, values in pair.items()
    )
    divergent = _divergent(draws)
    if by_chain:
        _draw_by_chain(ax, across, up, draws)
    else:
        _draw_some(ax, across, up, ~divergent, _MAX_DOTS, "ordinary", color=_style.BLUE, **_FAINT)
    cross = {"color": _style.ink(ax) if by_chain else _style.RED, "marker": "X", "markersize": 6}
    _draw_some(ax, across, up, divergent, _MAX_DIVERGENT_DOTS, "divergent", **cross)
    for which, values in (("x", across), ("y", up)):
        if _is_skewed_and_positive(values):
            _style.log_scale(ax, which)
    ax.set_xlabel(x_label, **_style.USER_TEXT)
    ax.set_ylabel(y_label, **_style.USER_TEXT)
    _style.finish(ax, " against ".join(shorten(name, 19) for name in reversed(pair)))


def _draw_some(
    ax: Axes,
    across: FloatArray,
    up: FloatArray,
    is_kind: NDArray[np.bool_],
    most: int,
    kind: str,
    **look: Any,
) -> None:
    if total := np.count_nonzero(is_kind):
        shown, count = evenly(is_kind, most), f"{most:,} of " if total > most else ""
        _style.dots(ax, across[shown], up[shown], f"{count}{total:,} {kind}", **look)


def _draw_by_chain(ax: Axes, across: FloatArray, up: FloatArray, draws: Draws) -> None:
    chains, labels = draws.n_chains, draws.provenance.chain_labels
    chain = np.repeat(np.arange(chains), len(across) // chains)
    scores = rank_normalize(np.stack([across, up], axis=-1)[np.newaxis])[0]
    moments = np.column_stack([scores, scores.prod(axis=1)]).reshape(chains, -1, 3).mean(axis=1)
    oddness = np.abs(moments - np.median(moments, axis=0)).sum(axis=1)
    colours = _style.coloured_chains(oddness)
    for place, (index, colour) in enumerate(colours.items()):
        shown = evenly(chain == index, _MAX_DOTS // len(_style.CHAIN_COLOURS))
        look = {"color": colour, "ms": 3, "alpha": 0.6, "zorder": _style.layer(oddness, index)}
        _style.dots(ax, across[shown], up[shown], _style.chain_key(labels, index, place), **look)
    if len(rest := evenly(~np.isin(chain, list(colours)), _MAX_DOTS // 2)):
        label = f"{chains - len(colours):,} more"
        _style.dots(ax, across[rest], up[rest], label, color=_style.GREY, zorder=1.5, **_FAINT)


def _divergent(draws: Draws) -> NDArray[np.bool_]:
    return np.ravel(draws.stats.get("divergent", np.zeros(draws.shape[:2])) != 0)


def _is_skewed_and_positive(values: FloatArray) -> bool:
    low, middle, high = np.quantile(values, [0, 0.5, 1], method="nearest")
    return bool(1e-100 < low < high / 20 and middle < high / 4)
