"""Turning an array, or a tree of arrays, into `Draws`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any, TypeAlias

from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.text import some_of
from mixwell._draws.arrays import chains_first, common_size
from mixwell._draws.choices import NO_CHOICES, USUAL_AXES, Axes, Choices
from mixwell._draws.draws import Draws
from mixwell._draws.gradients import Gradients
from mixwell._draws.leaves import blackjax_state, is_blackjax, is_tree, leaves, like_positions
from mixwell._draws.names import element_names, repeated
from mixwell._draws.provenance import Naming, Provenance
from mixwell._draws.roles import assign_roles
from mixwell._draws.sampler_stats import is_per_draw, one_per_draw
from mixwell._draws.store import ArrayStore, JoinedStore

_NamedShapes: TypeAlias = list[tuple[str, tuple[int, ...]]]


def from_arrays(x: Any, choices: Choices = NO_CHOICES, naming: Naming = Naming.PLAIN) -> Draws:
    """Return an array or a tree of arrays as `Draws`."""
    if is_tree(x):
        return _from_tree(x, choices, Naming.DECLARED if is_blackjax(x) else naming)
    array = chains_first(x, "x", *(choices.axes or USUAL_AXES))
    provenance = _bare(0 if choices.axes else array.ndim, Naming.SETTLED)
    return Draws(array, provenance=provenance, arrange=partial(_in_shape, array.shape[2:]))


@lru_cache(maxsize=64)
def _bare(guessed_dims: int, naming: Naming) -> Provenance:
    return Provenance(has_bare_axes=True, guessed_dims=guessed_dims, naming=naming)


def take_statistics(
    arrays: dict[str, Any],
    load: Callable[[Any], NDArray[Any]],
    provenance: Provenance,
    choices: Choices,
) -> tuple[dict[str, NDArray[Any]], Provenance]:
    """Remove from some (chain, draw, ...) arrays those that are no variables, and give `stats`."""
    names = [name if is_per_draw(name, each.shape[2:]) else "" for name, each in arrays.items()]
    column = cache(lambda position: one_per_draw(load(arrays[names[position]])))
    roles = assign_roles(names, column, provenance, choices)
    stats = {key: column(position) for key, position in roles.stats.items()}
    for position in roles.taken:
        del arrays[names[position]]
    return stats, roles.provenance


def _in_shape(shape: tuple[int, ...], flat: NDArray[Any], axes: Sequence[str] = ()) -> Any:
    result = flat.reshape(flat.shape[:-1] + shape)
    return result[()] if result.ndim == 0 else result


def _from_tree(tree: object, choices: Choices, naming: Naming) -> Draws:
    named, axes = leaves(tree), choices.axes or USUAL_AXES
    arrays = {name: chains_first(values, f"x[{name!r}]", *axes) for name, values in named}
    if len(arrays) < len(named):
        _refuse_repeats([name for name, _ in named])
    _check_agreement(arrays)
    dims = 0 if choices.axes else max(array.ndim for array in arrays.values())
    stats, provenance = take_statistics(arrays, lambda array: array, _bare(dims, naming), choices)
    if hasattr(tree, "logdensity_grad"):
        # BlackJAX's states without their info, which is where any divergences were.
        provenance = replace(provenance, sampler="blackjax", is_hamiltonian=True)
    shapes = [(name, array.shape[2:]) for name, array in arrays.items()]
    return Draws(
        JoinedStore([ArrayStore(array) for array in arrays.values()]),
        partial(_names_of, shapes),
        stats=stats,
        provenance=provenance,
        arrange=partial(_in_shapes, shapes),
        load_gradients=_of_blackjax(tree, axes),
    )


def _of_blackjax(x: Any, axes: Axes) -> Callable[[], Gradients | None] | None:
    if (slopes := getattr(state := blackjax_state(x), "logdensity_grad", None)) is None:
        return None
    positions, gradients = (dict(like_positions(x, tree)) for tree in (state.position, slopes))
    return partial(paired_trees, positions, gradients, axes)


def _named(x: Any) -> list[tuple[str, Any]]:
    return leaves(x) if is_tree(x) else [("x", x)]


def paired_trees(
    positions: Any, gradients: Any, axes: Axes = USUAL_AXES, sign: int = 1
) -> Gradients | None:
    """Take two trees of arrays that a sampler stored. None unless they have one structure."""
    ours, theirs = (
        {name: chains_first(values, name, *axes) for name, values in _named(tree)}
        for tree in (positions, gradients)
    )
    if ours.keys() != theirs.keys() or any(ours[key].shape != theirs[key].shape for key in ours):
        return None
    stores = [JoinedStore([ArrayStore(each[name]) for name in ours]) for each in (ours, theirs)]
    names = partial(_names_of, [(name, array.shape[2:]) for name, array in ours.items()])
    return Gradients(stores[0], stores[1], names, sign)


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
