"""The one table of what samplers record beside their draws, and of which names are weights."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mixwell._base.errors import InputError
from mixwell._draws.provenance import Provenance

FLAGS = ("divergent", "reached_max_tree_depth")
"""Statistics that are raised at a draw if any step method raised them."""

WEIGHTS = ("log_weight", "weight")

_SPELLINGS = {
    "divergent": "diverging is_divergent numerical_error n_divergent",
    "energy": "hamiltonian_energy",
    "tree_depth": "treedepth depth num_trajectory_expansions",
    "reached_max_tree_depth": "reached_max_treedepth maxdepth_reached",
    "step_size": "stepsize",
    "n_steps": "n_leapfrog num_steps num_integration_steps tree_size",
    "random_walk_accepted": "",
    "log_weight": ".log_weight log_weights logweight logweights logwt log_wt "
    "log_importance_weight log_importance_weights",
    "weight": "weights .weight importance_weight importance_weights",
}
_NAME_OF = {word: name for name, words in _SPELLINGS.items() for word in (name, *words.split())}
USED = frozenset(_SPELLINGS)
"""The statistics that mixwell reads. `Draws` turns `weight` into `log_weight`."""


class _Sampler(NamedTuple):
    name: str | None
    signs: frozenset[str]
    """Names that no model gives a parameter."""
    words: frozenset[str]
    """Names that a parameter could have. They are statistics only beside a sign."""


def _sampler(name: str | None, signs: str, words: str) -> _Sampler:
    return _Sampler(name, frozenset(signs.split()), frozenset(words.split()))


# Log densities are left out, since they are judged like any variable.
_COMMON = _sampler(
    None,
    "diverging divergent reached_max_tree_depth step_size_bar index_in_trajectory mean_tree_accept",
    "energy energy_error step_size n_steps num_steps tree_depth acceptance_rate accept_prob",
)
_SAMPLERS = (
    _sampler(
        "stan", "accept_stat__ stepsize__ treedepth__ n_leapfrog__ divergent__ n_divergent__ "
        "energy__ int_time__", ""
    ),
    _sampler(
        "nutpie", "maxdepth_reached mean_tree_accept_sym",
        "depth energy energy_error max_energy_error step_size n_steps tuning",
    ),
    _sampler(
        "pymc", "reached_max_treedepth perf_counter_diff perf_counter_start process_time_diff",
        "depth tree_depth tree_size n_steps energy energy_error max_energy_error step_size "
        "acceptance_rate accept accepted divergences largest_eigval smallest_eigval tune in_warmup",
    ),
    _sampler(
        "numpyro", "mean_accept_prob", "energy num_steps step_size accept_prob trajectory_length"
    ),
    _sampler(
        "blackjax", "is_divergent num_integration_steps num_trajectory_expansions",
        "energy is_turning is_accepted acceptance_rate step_size",
    ),
    _sampler(
        "turing", "numerical_error hamiltonian_energy_error max_hamiltonian_energy_error "
        "nom_step_size",
        "hamiltonian_energy n_steps is_accept is_adapt acceptance_rate log_density tree_depth "
        "step_size",
    ),
    _COMMON,
)  # fmt: skip
_SIGNS = frozenset().union(*(sampler.signs for sampler in _SAMPLERS))
# So many of one sampler's plain words together are a sign too.
_WORDS_FOR_A_SIGN = 3
_HAMILTONIAN = frozenset({*FLAGS, "energy", "tree_depth", "n_steps"})

PLAIN_WEIGHTS = frozenset({"weight", "weights"})
_SURE_WEIGHTS = frozenset(word for word, name in _NAME_OF.items() if name in WEIGHTS)
_SURE_WEIGHTS -= PLAIN_WEIGHTS
# What Cobaya, GetDist and nested samplers write beside a column named weight.
_BESIDE_WEIGHTS = frozenset(
    {"minuslogpost", "minuslogprior", "-loglike", "-loglkl", "logl_birth", "logvol", "nlive"}
)
_KNOWN = _SIGNS.union(
    _SURE_WEIGHTS, PLAIN_WEIGHTS, _BESIDE_WEIGHTS, *(sampler.words for sampler in _SAMPLERS)
)

# Prefixes that say "statistic": PyMC's Zarr, NumPyro's nested fields, a flattened InferenceData.
_DECLARED = re.compile(
    r"sampler_\d+__(.+)|(?:.*[./])?(?:hmc_state|adapt_state|sample_stats)[./](.+)"
    r"|\('sample_stats', '(.+)'\)",
    re.DOTALL,
)


def find_statistics(
    names: Sequence[str], values: Callable[[int], ArrayLike] | None = None
) -> dict[int, str]:
    """Find the statistics and weights among the scalars of a source that does not set them apart.

    Return the standard name for each such position. `values` fetches the scalar at a position: a
    column named `weight` is known by its company, or else by summing to one.
    """
    found: dict[int, str] = {}
    by_parent: dict[str, dict[int, str]] = {}
    for position, name in enumerate(names):
        if name.endswith("]"):
            continue
        name = name.lower()
        # This settles nearly every name of a wide table.
        if name.isidentifier() and "__" not in name and name not in _KNOWN:
            continue
        parent, _, word = name.rpartition("/")
        if "_" in name and _DECLARED.fullmatch(name):
            found[position] = standard_name(name)
        elif word in _KNOWN or word.endswith("__"):
            by_parent.setdefault(parent, {})[position] = word
        elif _NAME_OF.get(field := word.rpartition(".")[2]) == "divergent" and field in _SIGNS:
            found[position] = "divergent"
    for words in by_parent.values():
        statistics = _statistics_among(set(words.values()))
        for position, word in words.items():
            if word in statistics or (
                word in PLAIN_WEIGHTS and values and _sums_to_one(np.asarray(values(position)))
            ):
                found[position] = standard_name(word)
    return dict(sorted(found.items()))


def find_statistic_arrays(
    element_shapes: Mapping[str, Sequence[int]], values: Callable[[str], ArrayLike]
) -> list[str]:
    """Find the statistics and weights among named arrays, given the shape of one draw of each.

    If there is nothing else, they are what the caller wants examined, and so count as variables.
    """
    names = [name for name, shape in element_shapes.items() if is_per_draw(name, shape)]
    found = find_statistics(names, lambda position: values(names[position]))
    return [names[position] for position in found] if len(found) < len(element_shapes) else []


def is_per_draw(name: str, element_shape: Sequence[int]) -> bool:
    """Tell whether an array has one value for each draw, or a flag for each step method."""
    return math.prod(element_shape) == 1 or standard_name(name) in FLAGS


def one_per_draw(values: NDArray[Any]) -> NDArray[Any]:
    """Make an array of which `is_per_draw` holds (chain, draw)."""
    if math.prod(values.shape[2:]) == 1:
        return values.reshape(values.shape[:2])
    return np.asarray(values.any(axis=tuple(range(2, values.ndim))))


def _statistics_among(words: set[str]) -> set[str]:
    statistics = words & (_SIGNS | _SURE_WEIGHTS)
    for sampler in _SAMPLERS:
        own = words & sampler.words
        if words & sampler.signs or len(own) >= _WORDS_FOR_A_SIGN:
            statistics |= own
    # Elsewhere two underscores end the name of a transformed variable, as in PyMC's `tau_log__`.
    if "lp__" in words or any(word.endswith("__") for word in statistics):
        statistics |= {word for word in words if word.endswith("__")} - {"lp__"}
    if words & _BESIDE_WEIGHTS:
        statistics |= words & PLAIN_WEIGHTS
    return statistics


def _sums_to_one(values: NDArray[Any]) -> bool:
    """Tell whether a (chain, draw) or flat array sums to one in all, or once for each chain."""
    if values.size < 2 or not (values >= 0).all():
        return False
    by_chain = values.reshape(len(values) if values.ndim > 1 else 1, -1).sum(axis=1, dtype=float)
    is_one = np.abs(np.append(by_chain.sum(), by_chain) - 1) < 1e-4
    return bool(is_one[0] or is_one[1:].all())


def _word(name: str) -> str:
    name = name.lower()
    while declared := _DECLARED.fullmatch(name):
        name = declared[1] or declared[2] or declared[3]
    word = name.rpartition("/")[2]
    return word if word in _NAME_OF else word.rpartition(".")[2]


@lru_cache(maxsize=1024)
def standard_name(name: str) -> str:
    """Return the key in `Draws.stats` for something that is known to be a statistic."""
    word = _word(name)
    if word.removesuffix("__") in _NAME_OF:
        return _NAME_OF[word.removesuffix("__")]
    return word.removesuffix("__") if word.endswith("__") or _DECLARED.fullmatch(name) else name


def standardised(stats: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Give statistics their standard names and types. A flag that is NaN counts as raised."""
    # Sums over a statistic round by its layout, which must not depend on the source.
    stats = {spelling: np.ascontiguousarray(values) for spelling, values in stats.items()}
    spellings: dict[str, list[str]] = {}
    for spelling in stats:
        spellings.setdefault(standard_name(spelling), []).append(spelling)
    result = {}
    for name, (first, *others) in spellings.items():
        if name in FLAGS:
            raised = (np.asarray(stats[each], bool) for each in (first, *others))
            result[name] = reduce(np.logical_or, raised)
        else:
            result[name] = stats[first]
            result |= {other: stats[other] for other in others if other != name}
    weights = [spelling for name in WEIGHTS for spelling in spellings.get(name, ())]
    if len(weights) > 1:
        raise InputError(f"{weights[0]} and {weights[1]} both hold weights; keep one of them")
    if "weight" in result:
        if (result["weight"] < 0).any():
            raise InputError(f"{weights[0]} holds weights, but some are negative")
        with np.errstate(divide="ignore"):
            result["log_weight"] = np.log(result.pop("weight"), dtype=float)
    if weights and _is_one_number(result["log_weight"]):
        del result["log_weight"]
    return result


def _is_one_number(values: NDArray[Any]) -> bool:
    return bool(np.isfinite(values.flat[0]) and (values == values.flat[0]).all())


def with_sampler(provenance: Provenance, stat_names: Iterable[str]) -> Provenance:
    """Add what the statistics' own spellings show, unless the reader has named the sampler.

    Pass `lp__` too if it is among the variables: it may be all that an export kept of Stan's HMC.
    """
    if provenance.sampler or not (names := list(stat_names)):
        return provenance
    words = set(map(_word, names))
    sampler = next((each.name for each in _SAMPLERS if words & each.signs), None)
    if "lp__" in words:
        sampler = sampler or "stan"
    is_hamiltonian = "lp__" in words or not _HAMILTONIAN.isdisjoint(map(standard_name, names))
    return replace(
        provenance, sampler=sampler, is_hamiltonian=provenance.is_hamiltonian or is_hamiltonian
    )
