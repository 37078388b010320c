"""The look that all plots share. Text and limits take their colour from matplotlib's settings."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell._base.text import chain_label, shorten
from mixwell._base.types import FloatArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, RED = CHAIN_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73"),
    *("#cc79a7", "#56b4e9", "#d55e00"),
)
GREY = "#8c8c8c"

USER_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Properties under which a name is shown as it is, whatever it holds."""
SMALL = 8.5

_MAX_VECTOR_DOTS = 300
_HIGHLIGHTED_CHAINS = 3
_RHAT_TICKS = (1, 1.01, 1.02, 1.05, 1.1, 1.2, 1.5, 2, 3, 5, 10, 100, 1000)


def ink(ax: Axes) -> Any:
    return ax.xaxis.label.get_color()


def finish(ax: Axes, title: str) -> None:
    """Put the title and the key above the panel, where they cannot hide data."""
    size = 10.5 if len(title) <= 42 else 9
    ax.set_title(shorten(title, 48), loc="left", pad=19, size=size, weight="bold", **USER_TEXT)
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(which="both", labelsize=SMALL)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set_fontsize(9.5)
        axis.get_offset_text().set_fontsize(SMALL)
    if not ax.get_legend_handles_labels()[0]:
        return
    key = ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=12,
        frameon=False,
        fontsize=SMALL,
        borderaxespad=0.1,
        handlelength=1.3,
        handletextpad=0.4,
        columnspacing=0.9,
    )
    key.set_in_layout(False)
    for text in key.get_texts():
        text.set(**USER_TEXT)
    for line in key.get_lines():
        line.set(alpha=1, linewidth=max(line.get_linewidth(), 1.4))
        line.set_markersize(max(line.get_markersize(), 4.5))


def remark(ax: Axes, text: str) -> None:
    """Say why a panel is empty."""
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", size=9.5)
    ax.set(xticks=[], yticks=[])


def limit(ax: Axes, value: float, label: str = "", *, vertical: bool = False, **line: Any) -> None:
    draw = ax.axvline if vertical else ax.axhline
    draw(value, label=label, **{"color": ink(ax), "linestyle": "--", "linewidth": 1, **line})


def band(ax: Axes, steps: ArrayLike, low: ArrayLike, high: ArrayLike, label: str = "") -> None:
    ax.fill_between(steps, low, high, color=GREY, alpha=0.25, linewidth=0, label=label)


def dots(ax: Axes, across: FloatArray, up: FloatArray, label: str, **look: Any) -> None:
    """Draw a scatter. A large one becomes a bitmap in a PDF or SVG, to keep the file small."""
    (line,) = ax.plot(across, up, "o", markeredgewidth=0, label=label)
    line.set(rasterized=len(across) > _MAX_VECTOR_DOTS, **look)


def coloured_chains(oddness: FloatArray) -> dict[int, str]:
    """Give each chain a colour or, if there are too many to tell apart, only the oddest few."""
    if len(oddness) <= len(CHAIN_COLOURS):
        return dict(enumerate(CHAIN_COLOURS[: len(oddness)]))
    oddest = np.argsort(-np.nan_to_num(oddness, nan=np.inf), kind="stable")[:_HIGHLIGHTED_CHAINS]
    return dict(zip(oddest.tolist(), CHAIN_COLOURS, strict=False))


def layer(oddness: FloatArray, chain: int) -> float:
    """Give a z-order that puts the odder chains in front, and all of them behind the limits."""
    return 1.99 - 0.01 * int(np.count_nonzero(oddness > oddness[chain]))


def chain_key(labels: Sequence[str], chain: int, place: int) -> str:
    """Name a chain in a key, which has room to say "chain" only once."""
    return f"{'' if place else 'chain '}{chain_label(labels, chain)}"


def chain_lines(
    ax: Axes,
    labels: Sequence[str],
    steps: NDArray[Any],
    curves: FloatArray,
    oddness: FloatArray | None = None,
    **line: Any,
) -> dict[int, str]:
    """Draw one curve per chain, and return the colours of the chains that are not in grey."""
    from matplotlib.collections import LineCollection

    if oddness is None:
        filled = np.nan_to_num(curves)
        oddness = np.abs(filled - np.median(filled, axis=0)).max(axis=1)
    colours = coloured_chains(oddness)
    for place, (chain, colour) in enumerate(colours.items()):
        look = {"color": colour, "linewidth": 1.2, "zorder": layer(oddness, chain), **line}
        ax.plot(steps, curves[chain], label=chain_key(labels, chain, place), **look)
    if len(others := np.delete(curves, list(colours), axis=0)):
        paths = np.stack(np.broadcast_arrays(steps, others), axis=-1)
        crowd = LineCollection(list(paths), colors=GREY, linewidths=0.5, zorder=1.5)
        crowd.set_alpha(min(0.35, max(20 / len(others), 0.03)))
        crowd.set(label=f"{len(others):,} more", rasterized=True)
        ax.add_collection(crowd)
        ax.autoscale_view()
    return colours


def rhat_scale(ax: Axes, figures: ArrayLike, least_top: float) -> float:
    """Scale the y axis so that both 1.01 and 3 can be read. Returns where to draw infinity."""
    values = np.asarray(figures)
    finite = values[np.isfinite(values)]
    lowest, highest = finite.min(initial=1), finite.max(initial=least_top)
    unit = max(least_top - 1, 1e-4) / 2

    def squeeze(rhat: Any) -> Any:
        return np.arcsinh((rhat - 1) / unit)

    def stretch(height: Any) -> Any:
        return 1 + unit * np.sinh(height)

    span = squeeze(highest) - squeeze(lowest)
    infinity = stretch(squeeze(highest) + (0.15 * span if np.isposinf(values).any() else 0))
    ax.set_yscale("function", functions=(squeeze, stretch))
    ax.set_ylim(stretch(squeeze(lowest) - 0.04 * span), stretch(squeeze(infinity) + 0.06 * span))
    fine = [1 + step * 10.0**power for power in (-4, -3) for step in (1, 2, 5)]
    ticks: list[float] = []
    for tick in (*_RHAT_TICKS, *fine, *10.0 ** np.arange(4, 20), 0.99, 0.9):
        is_clear = all(abs(squeeze(tick) - squeeze(other)) > span / 9 for other in ticks)
        if is_clear and lowest <= tick <= highest:
            ticks.append(tick)
    labels = {tick: f"{tick:g}" for tick in sorted(ticks)}
    if infinity > stretch(squeeze(highest)):
        labels[infinity] = "∞"
    ax.set_yticks(list(labels), list(labels.values()))
    return float(infinity)


def log_scale(ax: Axes, which: str) -> None:
    """Make the "x" or "y" axis logarithmic, with plain numbers. Call it once the data is drawn."""
    from matplotlib import ticker

    ax.set(**{f"{which}scale": "log"})
    axis = ax.xaxis if which == "x" else ax.yaxis
    low, high = axis.get_view_interval()
    if high < 300 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 30 * low else (1, 3)))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
    axis.set_minor_formatter(ticker.NullFormatter())


def within_range(values: FloatArray, label: str) -> tuple[FloatArray, str]:
    """Rescale values that are too large or small for an axis, and say so in their label."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if largest == 0 or 1e-100 < largest < 1e100:
        return values, label
    power = max(math.floor(math.log10(largest)), -300)
    return values / 10.0**power, f"{label} / 1e{power}"
