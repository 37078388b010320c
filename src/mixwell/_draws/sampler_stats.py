"""The one table of what samplers record beside their draws."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixwell._base.errors import InputError
from mixwell._draws import signatures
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
FLAG_NAMES = tuple(word for word, name in _NAME_OF.items() if name in FLAGS)
WEIGHT_NAMES = frozenset(word for word, name in _NAME_OF.items() if name in WEIGHTS)
ACCEPTANCES = ("accept_stat", "acceptance_rate", "accept_prob", "mean_tree_accept")
"""What samplers call a draw's mean acceptance probability."""
UNADJUSTED = "energy_change"
"""What BlackJAX and nutpie record for MCLMC, which has no accept step."""
USED = frozenset(
    {*_SPELLINGS, *ACCEPTANCES, "accepted", "lp", "logp", "potential_energy", UNADJUSTED}
)
"""The statistics that mixwell reads. `Draws` turns `weight` into `log_weight`."""


class _Sampler(NamedTuple):
    name: str | None
    signs: frozenset[str]
    """Names that show the sampler."""
    words: frozenset[str]
    """Names that are as likely a parameter's. They may be statistics only beside a sign."""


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
_HAMILTONIAN = frozenset({*FLAGS, "energy", "tree_depth", "n_steps"})

_WORDS_BY_VALUES = {
    signatures.anything: "energy hamiltonian_energy log_density",
    signatures.is_fixed_in_each_chain: "step_size step_size_bar nom_step_size trajectory_length "
    "largest_eigval smallest_eigval",
    signatures.are_whole: "diverging divergent is_divergent numerical_error divergences n_steps "
    "num_steps num_integration_steps tree_size tree_depth depth num_trajectory_expansions "
    "index_in_trajectory",
    signatures.are_flags: "reached_max_tree_depth reached_max_treedepth maxdepth_reached tune "
    "tuning in_warmup accepted is_accept is_accepted is_adapt is_turning",
    signatures.are_acceptances: "acceptance_rate accept_prob accept mean_tree_accept "
    "mean_tree_accept_sym",
    signatures.are_energy_errors: "energy_error max_energy_error hamiltonian_energy_error "
    "max_hamiltonian_energy_error",
    signatures.is_running_mean: "mean_accept_prob",
    signatures.is_clock: "perf_counter_start",
}
PLAIN_WORDS = {word: fits for fits, words in _WORDS_BY_VALUES.items() for word in words.split()}
"""For each name that is not reserved, the test that the statistic's values pass."""

# posterior's weights, and PyMC's timings, which may have any values.
_RESERVED = (".log_weight", ".weight", "perf_counter_diff", "process_time_diff")
# Prefixes that say "statistic": PyMC's Zarr, NumPyro's nested fields, a flattened InferenceData.
_DECLARED = re.compile(
    r"sampler_\d+__(.+)|(?:.*[./])?(?:hmc_state|adapt_state|sample_stats)[./](.+)"
    r"|\('sample_stats', '(.+)'\)",
    re.DOTALL,
)


def candidate_statistics(names: Mapping[int, str]) -> Iterator[tuple[int, signatures.Test | None]]:
    """Find a sampler's names among some in lower case, each with the test that its values pass.

    Reserved spellings come first, and need no test.
    """
    by_parent: dict[str, dict[int, str]] = {}
    for position, name in names.items():
        parent, _, word = name.partition("[")[0].rpartition("/")
        if word in _RESERVED or ("_" in name and _DECLARED.fullmatch(name)):
            yield position, None
        elif word in PLAIN_WORDS or word.endswith("__"):
            by_parent.setdefault(parent, {})[position] = word
        elif "." in word and (field := word.rpartition(".")[2]) in ("diverging", "is_divergent"):
            by_parent.setdefault(word, {})[position] = field
    plain = []
    for parent, words in by_parent.items():
        statistics = _statistics_among(set(words.values()))
        for position, word in words.items():
            if word in statistics and word.endswith("__"):
                yield position, None
            elif word in statistics and (parent != "posterior" or _NAME_OF.get(word) in FLAGS):
                plain.append((position, PLAIN_WORDS[word]))
    yield from plain


def is_per_draw(name: str, element_shape: Sequence[int]) -> bool:
    """Tell whether an array has one value for each draw, or a flag for each step method."""
    return math.prod(element_shape) == 1 or standard_name(name) in FLAGS


def one_per_draw(values: NDArray[Any]) -> NDArray[Any]:
    """Make an array of which `is_per_draw` holds (chain, draw)."""
    if math.prod(values.shape[2:]) == 1:
        return values.reshape(values.shape[:2])
    return np.asarray(values.any(axis=tuple(range(2, values.ndim))))


def _statistics_among(words: set[str]) -> set[str]:
    present = (sampler.signs | sampler.words for sampler in _SAMPLERS if words & sampler.signs)
    statistics = words & frozenset().union(*present)
    # Elsewhere two underscores end the name of a transformed variable, as in PyMC's `tau_log__`.
    if "lp__" in words or any(word.endswith("__") for word in statistics):
        statistics |= {word for word in words if word.endswith("__")} - {"lp__"}
    return statistics


def _word(name: str) -> str:
    name = name.lower()
    while declared := _DECLARED.fullmatch(name):
        name = declared[1] or declared[2] or declared[3]
    word = name.rpartition("/")[2]
    # A column of lists holds a flag for each step method.
    if _NAME_OF.get(stem := word.partition("[")[0].removesuffix("__")) in FLAGS and "[" in word:
        return stem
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
