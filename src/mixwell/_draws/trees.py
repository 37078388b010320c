"""Turning an array, or a tree of arrays, into `Draws`."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias

from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.text import some_of
from mixwell._draws.arrays import chains_first, common_size
from mixwell._draws.draws import Draws
from mixwell._draws.leaves import is_tree, leaves
from mixwell._draws.names import element_names, repeated
from mixwell._draws.provenance import Provenance
from mixwell._draws.sampler_stats import find_statistic_arrays, one_per_draw
from mixwell._draws.store import ArrayStore, JoinedStore

_NamedShapes: TypeAlias = list[tuple[str, tuple[int, ...]]]
_BARE = Provenance(has_bare_axes=True)
# BlackJAX's states without their info, which is where any divergences were.
_STATES = Provenance(has_bare_axes=True, sampler="blackjax", is_hamiltonian=True)


def from_arrays(x: Any, chain_axis: int = 0, draw_axis: int = 1) -> Draws:
    """Return an array or a tree of arrays as `Draws`."""
    if is_tree(x):
        return _from_tree(x, chain_axis, draw_axis)
    array = chains_first(x, "x", chain_axis, draw_axis)
    return Draws(array, provenance=_BARE, arrange=partial(_in_shape, array.shape[2:]))


def _in_shape(shape: tuple[int, ...], flat: NDArray[Any], axes: Sequence[str] = ()) -> Any:
    result = flat.reshape(flat.shape[:-1] + shape)
    return result[()] if result.ndim == 0 else result


def _from_tree(tree: object, chain_axis: int, draw_axis: int) -> Draws:
    named = leaves(tree)
    arrays = {
        name: chains_first(values, f"x[{name!r}]", chain_axis, draw_axis) for name, values in named
    }
    if len(arrays) < len(named):
        _refuse_repeats([name for name, _ in named])
    _check_agreement(arrays)
    elements = {name: array.shape[2:] for name, array in arrays.items()}
    recorded = find_statistic_arrays(elements, arrays.__getitem__)
    stats = {name: one_per_draw(arrays.pop(name)) for name in recorded}
    shapes = [(name, elements[name]) for name in arrays]
    return Draws(
        JoinedStore([ArrayStore(array) for array in arrays.values()]),
        partial(_names_of, shapes),
        stats=stats,
        provenance=_STATES if hasattr(tree, "logdensity_grad") else _BARE,
        arrange=partial(_in_shapes, shapes),
    )


def _check_agreement(arrays: dict[str, NDArray[Any]]) -> None:
    if not arrays:
        raise InputError("x is an empty dict; give at least one array of draws")
    for name, array in arrays.items():
        if name.lower() in ("chain", ".chain") and _varies_along_draws(array):
            raise InputError(
                "x has a key that numbers the chains, so it is a table; give pandas.DataFrame(x)"
            )
    common_size(arrays, "x[{!r}]".format)


def _varies_along_draws(array: NDArray[Any]) -> bool:
    return array.ndim == 2 and bool((array != array[:, :1]).any())


def _names_of(shapes: _NamedShapes) -> list[str]:
    names = [
        element for name, shape in shapes for element in element_names(name, [*map(range, shape)])
    ]
    if len(set(names)) < len(names):
        _refuse_repeats(names)
    return names


def _refuse_repeats(names: list[str]) -> None:
    raise InputError(f"x names {some_of(repeated(names))} twice; rename one of each")


def _in_shapes(
    shapes: _NamedShapes, flat: NDArray[Any], axes: Sequence[str] = ()
) -> dict[str, Any]:
    results, start = {}, 0
    for name, shape in shapes:
        stop = start + math.prod(shape)
        results[name], start = _in_shape(shape, flat[..., start:stop]), stop
    return results
