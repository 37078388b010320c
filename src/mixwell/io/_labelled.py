"""InferenceData: groups of arrays with named dimensions, from NetCDF, Zarr, xarray or npz."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._base.text import shorten, some_of
from mixwell._base.types import Columns
from mixwell._draws.arrays import common_size, is_real, require_exact
from mixwell._draws.draws import Draws
from mixwell._draws.gradients import Gradients
from mixwell._draws.names import element_names, repeated
from mixwell._draws.provenance import Naming, Provenance
from mixwell._draws.sampler_stats import (
    FLAGS,
    USED,
    WEIGHTS,
    is_per_draw,
    one_per_draw,
    standard_name,
)
from mixwell._draws.store import JoinedStore
from mixwell._draws.trees import take_statistics
from mixwell._draws.unequal import rows_of, without_padding
from mixwell.io import _limits
from mixwell.io._options import Options
from mixwell.io._settings import with_settings
from mixwell.io._sliced import Sliceable, store_of
from mixwell.io._stores import ReorderedStore
from mixwell.io._tables import blaming
from mixwell.io._variables import SAMPLE_DIMS, Group, SampleAxes, drawn, labels_of

# PyMC's Zarr store holds the warm-up among the draws, under this flag, until its run ends.
_IN_WARMUP, _MCLMC_WEIGHTS = "in_warmup", "log_weight"
# nutpie stores these among its statistics, on request.
_POSITION, _GRADIENT, _COORDINATE = "unconstrained_draw", "gradient", "unconstrained_parameter"

Arrays: TypeAlias = Mapping[str, Sliceable]
Build: TypeAlias = Callable[[Arrays, Callable[[], Sequence[str]]], Draws]
"""Makes `Draws` of (chain, draw, ...) arrays and their elements' names."""


@dataclass(frozen=True)
class Fit:
    posterior: Group
    stats: Group = field(default_factory=dict)
    attributes: Mapping[str, Any] = field(default_factory=dict)
    log_likelihood: Callable[[SampleAxes], Draws | None] | None = None
    is_declared: bool = False
    """`posterior` is the group of that name, and not a bare dataset that may hold anything."""


def is_needed_statistic(name: str) -> bool:
    """Tell whether a file's reader must open this member of sample_stats."""
    others = *SAMPLE_DIMS, _IN_WARMUP, _POSITION, _GRADIENT, _COORDINATE
    return name in others or standard_name(name) in USED


def from_file(fit: Fit, provenance: Provenance, options: Options) -> Draws:
    """Load the posterior if it is within the budget, and otherwise read it when it is needed."""
    path = provenance.paths[0]
    with blaming(path):
        return to_draws(fit, provenance, partial(_from_stored, path, options), options)


def likelihood_from_file(
    group_named: Callable[[str], Group | None], axes: SampleAxes, path: str, options: Options
) -> Draws | None:
    with blaming(path):
        return likelihood(group_named, axes, partial(_from_stored, path, options))


def _from_stored(
    path: str, options: Options, arrays: Arrays, names: Callable[[], Sequence[str]]
) -> Draws:
    _limits.check_columns(path, sum(math.prod(array.shape[2:]) for array in arrays.values()))
    block_bytes = None if fits_in_memory(arrays, options) else options.block_bytes
    return Draws(JoinedStore([store_of(array, block_bytes) for array in arrays.values()]), names)


def fits_in_memory(arrays: Arrays, options: Options) -> bool:
    return sum(array.nbytes for array in arrays.values()) <= options.resident_bytes


def to_draws(fit: Fit, provenance: Provenance, build: Build, options: Options) -> Draws:
    choices = options.choices
    arrays, size = _drawn_alike(fit.posterior)
    axes = SampleAxes(fit.posterior, size)
    stats, notes = _stats(fit.stats, axes)
    if left_out := [
        name
        for name, variable in fit.posterior.items()
        if name not in arrays and name != "draw" and "draw" in variable.dims
    ]:
        notes += (f"Variables that are not real numbers were left out: {some_of(left_out)}.",)
    provenance = replace(provenance, naming=Naming.DECLARED if fit.is_declared else Naming.PLAIN)
    is_asked_to_weigh = choices.log_weights == _MCLMC_WEIGHTS
    if (choices := choices.unmet_by(stats)).overrules_weights:
        stats = {name: each for name, each in stats.items() if standard_name(name) not in WEIGHTS}
    found, provenance = take_statistics(arrays, Sliceable.load, provenance, choices)
    stats |= {f"posterior/{name}" if name in stats else name: each for name, each in found.items()}
    in_warmup = stats.pop(_IN_WARMUP, None)
    draws = _built(arrays, fit.posterior, build).replace(
        stats=stats,
        provenance=replace(
            provenance,
            chain_lengths=(axes.size[1],) * axes.size[0],
            chain_labels=axes.chain_labels,
            notes=provenance.notes + notes,
        ),
        load_log_likelihood=fit.log_likelihood and partial(fit.log_likelihood, axes),
        load_gradients=_stored_gradients(fit.stats, axes, options),
    )
    has_flag = "reached_max_tree_depth" in draws.stats
    draws = draws.replace(
        provenance=with_settings(draws.provenance, fit.attributes, records_depth_limit=has_flag)
    )
    if draws.provenance.sampler == "nutpie" and _MCLMC_WEIGHTS in stats and not is_asked_to_weigh:
        draws = _without_weights(draws)
    if in_warmup is not None and in_warmup.any():
        draws = _after_warmup(draws, int(np.count_nonzero(in_warmup, axis=1).max()))
    return without_padding(
        draws, nan_is_missing=not provenance.has_bare_axes, columns=_float_columns(arrays)
    )


def likelihood(
    group_named: Callable[[str], Group | None], axes: SampleAxes, build: Build
) -> Draws | None:
    """Return the group log_likelihood, with the posterior's chains and draws."""
    if (group := group_named("log_likelihood")) is None:
        return None
    arrays, size = _drawn_alike(group)
    if (rows := axes.rows_in(group, size)) is None:
        raise InputError(axes.mismatch("log_likelihood", size))
    observed = {
        name: each.array.load().astype(np.float64).ravel()
        for name, each in (group_named("observed_data") or {}).items()
        if is_real(each.array.dtype) and each.dims != (name,)
    }
    draws = _built(arrays, group, build)
    draws = draws.replace(provenance=replace(draws.provenance, observed=observed))
    if all(map(np.array_equal, rows, map(np.arange, draws.shape))):
        return draws
    return draws.replace(ReorderedStore(draws.store, *rows))


def _stored_gradients(
    stats: Group, axes: SampleAxes, options: Options
) -> Callable[[], Gradients] | None:
    pair = drawn({name: stats[name] for name in (_POSITION, _GRADIENT) if name in stats})
    if len(pair) < 2 or len(shape := pair[_POSITION].shape) != 3 or pair[_GRADIENT].shape != shape:
        return None
    if (rows := axes.rows_in(stats, shape[:2])) is None:
        return None
    budget = None if fits_in_memory(pair, options) else options.block_bytes
    stores = [store_of(array, budget) for array in pair.values()]
    if not all(map(np.array_equal, rows, map(np.arange, shape))):
        stores = [ReorderedStore(store, *rows) for store in stores]
    names = partial(_coordinate_names, labels_of(stats, _COORDINATE, shape[2]))
    return partial(Gradients, stores[0], stores[1], names)


def _coordinate_names(labels: Callable[[], Sequence[object]]) -> list[str]:
    return [f"{_POSITION}[{each}]" if each.isdecimal() else each for each in map(str, labels())]


def _drawn_alike(group: Group) -> tuple[dict[str, Sliceable], tuple[int, ...]]:
    """Give the group's variables, and their chains and draws."""
    if not (arrays := drawn(group)):
        dims = dict.fromkeys(dim for variable in group.values() for dim in variable.dims)
        raise InputError(
            "no variable of numbers has the dimensions chain and draw"
            + (f"; the dimensions are {some_of(list(dims), 6)}" if dims else "")
        )
    size = common_size(arrays, lambda name: shorten(name, 40))
    if 0 in size:
        raise InputError("there are no draws")
    return arrays, size


def _built(arrays: Arrays, group: Group, build: Build) -> Draws:
    along = cache(partial(labels_of, group))
    labels = {
        name: [
            along(group[name].dims[at], group[name].array.shape[at])
            for at in group[name].element_axes
        ]
        for name in arrays
    }
    return build(
        {name: _exact(name, array) for name, array in arrays.items()}, partial(_names, labels)
    )


def _exact(name: str, array: Sliceable) -> Sliceable:
    if array.dtype.kind not in "iu":
        return array
    return replace(array, read=lambda box: require_exact(array.read(box), shorten(name, 40)))


def _names(sources: Mapping[str, Sequence[Callable[[], Sequence[object]]]]) -> list[str]:
    """Use positions if the labels, which may hold commas, would give two elements one name."""
    texts = {source: source() for source in set().union(*sources.values())}
    labels = {name: [texts[source] for source in axes] for name, axes in sources.items()}
    numbered = {name: [range(len(axis)) for axis in axes] for name, axes in labels.items()}
    for choice in (labels, numbered):
        names = [each for name, axes in choice.items() for each in element_names(name, axes)]
        if len(set(names)) == len(names):
            return names
    raise InputError(f"the fit names {some_of(repeated(names))} twice; rename one of each")


def _float_columns(arrays: Arrays) -> Columns:
    """Samplers pad whole numbers with zeros, so only these variables show where a chain ends."""
    is_float = [array.dtype.kind not in "biu" for array in arrays.values()]
    return np.flatnonzero(np.repeat(is_float, [math.prod(a.shape[2:]) for a in arrays.values()]))


def _stats(group: Group, axes: SampleAxes) -> tuple[dict[str, NDArray[Any]], tuple[str, ...]]:
    """Return sample_stats at the posterior's rows, and a note if it has others, as after SMC."""
    arrays, rows_for = drawn(group), cache(partial(axes.rows_in, group))
    sizes = [array.shape[:2] for array in arrays.values()]
    if not arrays and "draw" in group and len(group["draw"].dims) == 1:
        sizes = [(axes.size[0], *group["draw"].array.shape)]
    found = {}
    for name, array in arrays.items():
        rows = rows_for(array.shape[:2])
        if rows is None and standard_name(name) in (*FLAGS, *WEIGHTS):
            raise InputError(axes.mismatch("sample_stats", array.shape[:2]))
        if name == _IN_WARMUP and not array.read((slice(None), slice(0, 1))).any():
            continue
        if rows and is_per_draw(name, array.shape[2:]):
            found[name] = one_per_draw(array.load())[np.ix_(*rows)]
        elif standard_name(name) in WEIGHTS:
            raise InputError(f"{shorten(name, 40)} in sample_stats has several weights for a draw")
    mismatches = [axes.mismatch("sample_stats", size) for size in sizes if rows_for(size) is None]
    return found, tuple(f"Sampler statistics were left out: {each}." for each in mismatches[:1])


def _without_weights(draws: Draws) -> Draws:
    """nutpie 0.16 documents MCLMC's log weight as minus the energy change, but records plus."""
    stats = {name: stat for name, stat in draws.stats.items() if name != _MCLMC_WEIGHTS}
    return draws.replace(stats=stats).with_notes(
        "nutpie's log_weight was not applied, since its sign is in doubt."
    )


def _after_warmup(draws: Draws, warmup: int) -> Draws:
    if warmup == draws.n_draws:
        raise InputError("there are no draws after warm-up")
    kept, found = rows_of(draws, slice(None), slice(warmup, None)), draws.provenance
    source = "".join(f"{path}: " for path in found.paths)
    provenance = replace(
        found,
        chain_lengths=(kept.n_draws,) * kept.n_chains,
        warmup_dropped=warmup,
        warmup_length=warmup,
        incomplete=(f"{source}the run was stopped or is still going",),
    )
    return draws.replace(
        kept.store, stats=kept.stats, provenance=provenance, load_log_likelihood=None
    )
