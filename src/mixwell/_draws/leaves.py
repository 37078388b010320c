"""Finding the arrays in nested dicts, named tuples, dataclasses and lists."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mixwell._base.errors import InputError
from mixwell._draws.arrays import real_array

_MAX_NESTING = 32
# BlackJAX's info always has one of these.
_INFO_FIELDS = ("is_divergent", "acceptance_rate", "energy_change")


def is_tree(x: object) -> bool:
    """Tell whether `x` holds several arrays. A list of arrays of one shape is one array."""
    return _branches(x, 0) is not None


def leaves(tree: object) -> list[tuple[str, Any]]:
    """List a tree's arrays, each under its keys, fields and positions joined by slashes."""
    if is_blackjax(tree):
        return _blackjax_leaves(tree)
    if _is_list(tree) and (chains := _stacked_chains(tree)) is not None:
        return chains
    return list(_walk(tree, ()))


def _walk(node: object, path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    if (branches := _branches(node, len(path))) is None:
        yield "/".join(path), node
        return
    for key, branch in branches.items():
        if type(branch) is np.ndarray:
            yield "/".join((*path, str(key))), branch
        elif not _is_empty(branch):
            yield from _walk(branch, (*path, str(key)))


def _branches(node: Any, depth: int) -> Mapping[Any, Any] | None:
    if type(node) is np.ndarray:
        return None
    if depth >= _MAX_NESTING:
        raise InputError(f"x nests dicts or lists more than {_MAX_NESTING} deep")
    if isinstance(node, Mapping):
        return node
    if isinstance(node, tuple) and hasattr(node, "_fields"):
        return dict(zip(node._fields, node, strict=True))
    if dataclasses.is_dataclass(node) and not hasattr(node, "__array__"):
        return {field.name: getattr(node, field.name) for field in dataclasses.fields(node)}
    if _is_list(node) and _holds_variables(node, depth):
        return dict(enumerate(node))
    return None


def _is_list(node: object) -> bool:
    return isinstance(node, list | tuple) and not hasattr(node, "_fields")


def _is_empty(node: object) -> bool:
    """Tell a layer without parameters, as JAX writes it."""
    return node is None or (isinstance(node, tuple) and not node)


def _holds_variables(items: Sequence[Any], depth: int) -> bool:
    """Tell a list of trees, or of variables of different shapes, from the rows of one array."""
    if not items or np.isscalar(items[0]):
        return False
    if any(_branches(item, depth + 1) is not None for item in items):
        return True
    shapes = {tuple(getattr(item, "shape", ())) for item in items if not _is_empty(item)}
    return len(shapes) > 1 and len({shape[:2] for shape in shapes}) == 1


def _stacked_chains(items: Any) -> list[tuple[str, Any]] | None:
    """Stack a list with a tree for each chain. As variables, they would never be compared."""
    trees = [dict(_walk(item, ())) for item in items]
    first = trees[0]
    if len(trees) == 1 or any(tree.keys() != first.keys() or "" in tree for tree in trees):
        return None
    ranks = {np.ndim(values) for values in first.values()}
    if 0 in ranks:
        raise InputError("x is a list of single draws; stack each variable as (chain, draw, ...)")
    if 1 in ranks:
        return [(name, [tree[name] for tree in trees]) for name in first]
    if any(
        np.shape(tree[name])[1:] != np.shape(first[name])[1:] for tree in trees for name in tree
    ):
        return None
    raise InputError(
        "x is a list of like trees, which may be chains or layers; stack chains so that each "
        "variable is (chain, draw, ...), or give layers as {'layers': x}"
    )


def is_blackjax(x: Any) -> bool:
    """Tell BlackJAX's states, or its (states, info)."""
    return _has_info(x) or _is_state(x)


def blackjax_state(x: Any) -> Any:
    """Give BlackJAX's states, or the positions that stand in for them. None for anything else."""
    return (x[0] if _has_info(x) else x) if is_blackjax(x) else None


def like_positions(x: Any, tree: Any) -> list[tuple[str, Any]]:
    """List the arrays of a tree that is shaped like BlackJAX's positions, named as those are."""
    found = list(_walk(tree, () if is_tree(tree) else ("position",)))
    if len(_size_of(x)) == 1:
        # One chain, whose (draw, element) arrays must not pass for (chain, draw).
        return [(name, real_array(values, name)[np.newaxis]) for name, values in found]
    return found


def _size_of(x: Any) -> tuple[int, ...]:
    if _is_state(state := blackjax_state(x)):
        return tuple(np.shape(state.logdensity))
    field = next(field for field in _INFO_FIELDS if hasattr(x[1], field))
    return tuple(np.shape(getattr(x[1], field)))


def _is_state(x: Any) -> bool:
    return hasattr(x, "position") and hasattr(x, "logdensity")


def _has_info(x: Any) -> bool:
    return _is_list(x) and len(x) == 2 and any(hasattr(x[1], field) for field in _INFO_FIELDS)


def _blackjax_leaves(x: Any) -> list[tuple[str, Any]]:
    """Take the position, density and statistics from BlackJAX's states, or from (states, info)."""
    state, info = blackjax_state(x), dict(_branches(x[1], 0) or {}) if _has_info(x) else {}
    if "nonans" in info:
        info["is_divergent"] = np.logical_not(info.pop("nonans"))
    size = _size_of(x)
    others = {"logdensity": state.logdensity} if _is_state(state) else {}
    others |= {
        f"sample_stats/{name}": values
        for name, values in info.items()
        if getattr(values, "shape", None) == size
    }
    position = state.position if _is_state(state) else state
    return [*like_positions(x, position), *like_positions(x, others)]
