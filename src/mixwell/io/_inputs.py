"""Turning whatever a user passes as `x` into `Draws`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mixwell._base.errors import InputError, UnequalChainsWarning, warn
from mixwell._base.files import as_paths
from mixwell._base.text import counted
from mixwell._base.threads import resolve_threads
from mixwell._draws.choices import NO_CHOICES, Choices
from mixwell._draws.draws import Draws
from mixwell._draws.roles import COUNTS
from mixwell._draws.trees import from_arrays
from mixwell._draws.unequal import without_padding
from mixwell.io._not_draws import as_other_method

if TYPE_CHECKING:
    from mixwell.io._options import Options


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


class _DlpackArray(Protocol):
    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...


class _ArrowTable(Protocol):
    def __arrow_c_stream__(self, *args: Any, **kwargs: Any) -> Any: ...


class _CmdStanPyFit(Protocol):
    def draws(self, *args: Any, **kwargs: Any) -> Any: ...


class _NumPyroRun(Protocol):
    def get_samples(self, *args: Any, **kwargs: Any) -> Any: ...


class _EmceeRun(Protocol):
    def get_chain(self, *args: Any, **kwargs: Any) -> Any: ...


DrawsLike: TypeAlias = (
    Draws
    | ArrayLike
    | os.PathLike[str]
    | Mapping[Any, Any]
    | Iterable[Any]
    | _Dataclass
    | _DlpackArray
    | _ArrowTable
    | _CmdStanPyFit
    | _NumPyroRun
    | _EmceeRun
)
"""An array, a tree of arrays, `Draws`, a path or list of paths, or another library's fit."""

_MAX_ITEMS = 1_000_000


def as_draws(
    x: DrawsLike, chain_axis: int = 0, draw_axis: int = 1, *, allow_weights: bool = False
) -> Draws:
    """Return `x` as `Draws` for a function that gives figures, and warn if that cuts its chains.

    The axes apply to arrays; anything else names its own. An array keeps its shape, NaN and all.
    """
    draws = _converted(x, chain_axis, draw_axis, None)
    if draws.log_weights is not None and not allow_weights:
        raise InputError(
            "x has importance weights, which only summary and diagnose honour; "
            "resample the draws by their weights first"
        )
    if draws.surplus and draws is not x:
        longest = draws.n_draws + max(rows.n_draws for rows in draws.surplus.values())
        warn(
            f"the chains of x have up to {longest:,} draws, and all were cut to the shortest, "
            f"{counted(draws.n_draws, 'draw')}; pass mixwell.read(x) to accept that",
            UnequalChainsWarning,
        )
    return draws


def whole_fit(
    x: DrawsLike, chain_axis: int = 0, draw_axis: int = 1, options: "Options | None" = None
) -> Draws:
    """Return `x` as `Draws` for a caller that answers for its weights and its cut rows."""
    draws = _converted(x, chain_axis, draw_axis, options)
    is_array = draws is not x and draws.provenance.has_bare_axes and not draws.provenance.paths
    return without_padding(draws) if is_array else draws


def _converted(x: Any, chain_axis: int, draw_axis: int, options: "Options | None") -> Draws:
    choices = (options.choices if options else NO_CHOICES).with_axes(chain_axis, draw_axis)

    def resolved() -> "Options":
        # This and the readers load on first use, which keeps `import mixwell` quick.
        from mixwell._base.memory import resolve_memory
        from mixwell.io._options import Options

        given = options or Options(resolve_memory(None), resolve_threads(None))
        return given._replace(choices=choices)

    draws = x if isinstance(x, Draws) else _of_any_kind(x, choices, resolved)
    source = draws.provenance
    is_refused = source.set_aside and as_other_method(dict(source.set_aside))
    if source.naming or is_refused or COUNTS in draws.stats or any(choices[1:]):
        from mixwell.io._settling import settled

        return settled(draws, resolved())
    return draws


def _of_any_kind(x: Any, choices: Choices, options: Callable[[], "Options"]) -> Draws:
    if isinstance(x, np.ndarray) and x.dtype.kind not in "OU":
        return from_arrays(x, choices)
    if isinstance(x, Iterator):
        x = _items_of(x)
    if isinstance(x, list | tuple) and any(hasattr(item, "columns") for item in x[:1]):
        raise InputError(
            "x is a list of tables; join them, as in "
            "pandas.concat(x, keys=range(len(x)), names=['chain', 'draw'])"
        )
    if _is_paths(x):
        from mixwell.io._dispatch import read_files

        return read_files(as_paths(x, "paths"), options())
    if not isinstance(x, dict | list | tuple):
        from mixwell.io._objects import from_object

        if (draws := from_object(x, options())) is not None:
            return draws
    return from_arrays(x, choices)


def _items_of(iterator: Iterator[Any]) -> list[Any]:
    """List what an iterator such as `Path.glob` yields, unless it never ends."""
    items = list(islice(iterator, _MAX_ITEMS + 1))
    if not items:
        raise InputError("x is an empty iterator; give draws, or a pattern that matches some files")
    if len(items) > _MAX_ITEMS:
        raise InputError(f"x yields more than {_MAX_ITEMS:,} items; give an array")
    return items


def _is_paths(x: Any) -> bool:
    if isinstance(x, str | os.PathLike):
        return True
    # A mapping yields its keys, and a table the names of its columns.
    if not isinstance(x, Iterable) or isinstance(x, Mapping) or len(getattr(x, "shape", [1])) != 1:
        return False
    return any(isinstance(item, str | os.PathLike) for item in islice(x, 1))
