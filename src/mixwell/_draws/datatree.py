"""Laying out a fit as ArviZ expects it: a tree of groups, each with labelled arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mixwell._base.extras import require
from mixwell._base.types import FloatArray
from mixwell._draws.names import containers, element_grid, unused_name
from mixwell._draws.provenance import Provenance

_SAMPLE_DIMS = ("chain", "draw")
# Where ArviZ's schema has another name for a statistic than `Draws.stats` has.
_IN_ARVIZ = {
    "divergent": "diverging",
    "reached_max_tree_depth": "reached_max_treedepth",
    "accept_stat": "acceptance_rate",
}


def datatree(
    groups: Mapping[str, tuple[FloatArray, Sequence[str]]],
    stats: Mapping[str, NDArray[Any]],
    provenance: Provenance,
) -> Any:
    """Each of the `groups` is a (chain, draw, variable) array, with the names of its variables."""
    xarray = require("xarray", "io", "converting draws to xarray")
    chains, length, _ = groups["posterior"][0].shape
    axes = {"chain": _coordinate(provenance.chain_labels or range(chains)), "draw": range(length)}
    datasets = {}
    for group, (values, names) in groups.items():
        variables, coordinates = _labelled(values, names)
        datasets[group] = xarray.Dataset(variables, axes | coordinates, _settings(provenance))
    if stats:
        recorded: dict[str, Any] = {}
        for name, stat in stats.items():
            recorded[_valid(_IN_ARVIZ.get(name, name), recorded)] = _SAMPLE_DIMS, stat.copy()
        datasets["sample_stats"] = xarray.Dataset(recorded, axes)
    return xarray.DataTree.from_dict(datasets)


def _labelled(values: FloatArray, names: Sequence[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Gather `theta[1]`, `theta[2]` and so on into one array, labelled by their indices."""
    scalars = {name for name in names if not name.endswith("]")}
    members = {
        columns[0]: (stem, columns)
        for stem, columns in containers(names).items()
        if stem and stem not in scalars and scalars.isdisjoint(names[at] for at in columns)
    }
    gathered = {column for _, columns in members.values() for column in columns}
    variables: dict[str, Any] = {}
    coordinates: dict[str, Any] = {}
    for column, name in enumerate(names):
        if column in members:
            stem, columns = members[column]
            grid = np.array(columns)[element_grid([names[at] for at in columns])]
            key, dims = _valid(stem, variables, coordinates), []
            for axis in range(grid.ndim):
                dims.append(_valid(f"{key}_dim_{axis}", variables, coordinates))
                coordinates[dims[-1]] = _coordinate(_labels_along(axis, grid, names))
            variables[key] = (*_SAMPLE_DIMS, *dims), values[:, :, grid]
        elif column not in gathered:
            variables[_valid(name, variables, coordinates)] = _SAMPLE_DIMS, values[:, :, column]
    return variables, coordinates


def _labels_along(axis: int, grid: NDArray[np.intp], names: Sequence[str]) -> list[str]:
    edge = np.moveaxis(grid, axis, 0).reshape(grid.shape[axis], -1)[:, 0]
    indices = [names[column].partition("[")[2][:-1] for column in edge]
    # A container that lacks some elements has one axis, whose labels are whole indices.
    return indices if grid.ndim == 1 else [index.split(",")[axis] for index in indices]


def _coordinate(labels: Sequence[object]) -> list[object]:
    """Give whole numbers as numbers, so that `sel(chain=1)` finds them."""
    texts = list(map(str, labels))
    are_numbers = all(
        len(text) < 19 and text.isdecimal() and str(int(text)) == text for text in texts
    )
    return [int(text) if are_numbers else text for text in texts]


def _valid(name: str, *taken: Mapping[str, object]) -> str:
    """In a tree, a slash would start another group."""
    return unused_name(name.replace("/", "."), _SAMPLE_DIMS, *taken)


def _settings(provenance: Provenance) -> dict[str, object]:
    stated = {
        "inference_library": provenance.sampler,
        "num_warmup": provenance.warmup_length,
        "target_accept": provenance.target_accept,
        "max_tree_depth": provenance.max_tree_depth,
    }
    return {name: value for name, value in stated.items() if value is not None}
