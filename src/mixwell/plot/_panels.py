"""Choosing the variables to show, and the axes to show them on."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from mixwell._base.arguments import name_list
from mixwell._base.errors import InputError
from mixwell._base.extras import require
from mixwell._base.text import counted, some_of
from mixwell._base.types import FloatArray
from mixwell._draws.draws import Draws
from mixwell._draws.names import find_columns
from mixwell._verdict.diagnose import diagnose
from mixwell.plot import _style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Panels: TypeAlias = Any
"""One matplotlib Axes, or an array of them, as the number of variables decides."""
Where: TypeAlias = "Axes | Sequence[Axes] | NDArray[Any] | None"
Variables: TypeAlias = str | Iterable[str] | None
Result = TypeVar("Result")

PANEL_INCHES = (5.0, 3.0)
MAX_PANELS = 24
WORST_FEW = 4


def each_variable(
    draw: Callable[[Axes, FloatArray], None],
    draws: Draws,
    variables: Variables,
    ax: Where,
    threads: int | None,
    *,
    needs_variation: bool = True,
) -> Panels:
    """Call `draw` with a panel and a (chain, draw) array for each chosen variable."""
    room = None if ax is None else len(given_axes(ax))
    if variables is None:
        columns = worst_columns(draws, room or WORST_FEW, threads)
    else:
        columns = named_columns(draws, variables, room or MAX_PANELS)
    values, axes = fetch(draws, columns), axes_for(len(columns), ax)
    try:
        for panel, name in zip(axes, values, strict=False):
            if needs_variation and (reason := _why_undefined(values[name])):
                _style.remark(panel, reason)
            else:
                draw(panel, values[name])
            _style.finish(panel, name)
    except InputError:
        if ax is None:
            require("matplotlib.pyplot", "plot", "plotting").close(axes[0].figure)
        raise
    return returned(axes, ax)


def _why_undefined(values: FloatArray) -> str:
    if not np.isfinite(values).all():
        return "Undefined: some draws are NaN or infinite"
    return "Undefined: every draw is the same" if values.min() == values.max() else ""


def worst_columns(draws: Draws, count: int, threads: int | None) -> list[int]:
    if draws.n_variables == 1:
        return [0]
    return diagnose(draws, threads=threads).worst_rows(count) or [0]


def named_columns(draws: Draws, variables: str | Iterable[str], room: int) -> list[int]:
    """Find the variables in the order asked for, and refuse more than there is `room` for."""
    columns: dict[int, None] = {}
    for pattern in name_list(variables, "variables"):
        columns |= dict.fromkeys(find_columns(draws.names, [pattern]).tolist())
        if len(columns) > room:
            raise InputError(
                f"variables matches {len(columns):,} or more, with room for {room}; name fewer, "
                "or pass draws.select(...) and no variables to see the worst of them"
            )
    if not columns:
        raise InputError("variables is empty; name some, or leave it out to see the worst few")
    return list(columns)


def fetch(draws: Draws, columns: list[int]) -> dict[str, FloatArray]:
    """Get some variables in this order, in one pass over a fit that may lie on disk."""
    values, stored = draws.take(columns).to_numpy(), sorted(set(columns))
    return {draws.names[column]: values[:, :, stored.index(column)] for column in columns}


def result_of(
    x: Any, kind: type[Result], method: Callable[..., Result], options: Mapping[str, Any]
) -> Result:
    """Return `x` if it is already a result of `method`, or else apply `method` to it."""
    if not isinstance(x, kind):
        return method(x, **options)
    refuse_options(x, options)
    return x


def refuse_options(result: object, options: Mapping[str, Any]) -> None:
    if options:
        raise InputError(
            f"x is a finished {type(result).__name__}; "
            f"pass {some_of([*options])} to the function that made it"
        )


def given_axes(ax: Where) -> list[Axes]:
    axes_type = require("matplotlib.axes", "plot", "plotting").Axes
    axes = list(np.ravel(np.asarray(ax, dtype=object)))
    if not axes or not all(isinstance(panel, axes_type) for panel in axes):
        raise InputError(f"ax is {ax!r:.60}; give a matplotlib Axes, or an array of them")
    return axes


def axes_for(count: int, ax: Where, height: float = PANEL_INCHES[1]) -> list[Axes]:
    """Return the user's axes, or those of a new figure."""
    if ax is not None:
        if len(axes := given_axes(ax)) < count:
            raise InputError(f"ax has {counted(len(axes), 'panel')}; this plot needs {count}")
        return axes
    pyplot = require("matplotlib.pyplot", "plot", "plotting")
    across = 2 if count == 4 else min(count, 3)
    down = math.ceil(count / across)
    size = (across * PANEL_INCHES[0], down * height)
    figure = pyplot.figure(figsize=size, layout="constrained")
    return [figure.add_subplot(down, across, place + 1) for place in range(count)]


def one_axes(ax: Where, height: float = PANEL_INCHES[1]) -> Axes:
    return axes_for(1, ax, height)[0]


def returned(axes: list[Axes], ax: Where) -> Panels:
    if ax is not None:
        return ax
    return axes[0] if len(axes) == 1 else np.array(axes, dtype=object)
