"""Signs that HMC cannot enter some part of the posterior, in a fit that otherwise looks well.

A trajectory with unusually high energy can diverge anywhere, and does little harm. Trouble at low
energy, or at one end of a variable, marks a narrow place that the chains should visit and do not.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.types import Block, FloatArray
from mixwell._diagnostics.tails import chi_square_tail
from mixwell._draws.draws import Draws
from mixwell._draws.sampler_stats import ACCEPTANCES
from mixwell._verdict.tuning import MEASURES, TUNING

# The share of a variable's draws below its figure q5, and above q95.
_END = 0.05


class Gathering(NamedTuple):
    """The chance that one fit's few divergences gather as they do, if they were scattered."""

    at_an_end: float
    at_low_energy: float


def acceptance_of(stats: Mapping[str, NDArray[Any]]) -> NDArray[Any] | None:
    """Give each draw's mean acceptance probability, if the sampler recorded it."""
    return next((stats[name] for name in ACCEPTANCES if name in stats), None)


def low_energy_acceptance(stats: Mapping[str, NDArray[Any]]) -> FloatArray | None:
    """Give each fit's acceptance at its lowest energies, as a share of the usual."""
    if "energy" not in stats or (accepted := acceptance_of(stats)) is None:
        return None
    energy = np.require(stats["energy"], float, ["C", "A"])
    lowest = int(MEASURES.neck_share * energy[0].size) + 1
    return _core.low_energy_acceptance(energy, np.require(accepted, float, ["C", "A"]), lowest)


def gatherings(
    draws: Draws,
    whole: Block | None,
    figures: Mapping[str, FloatArray],
    stats: Mapping[str, NDArray[Any]],
    fits: list[int],
) -> dict[int, Gathering]:
    """Examine the divergences of some of the fits whose variables `draws` holds in turn."""
    width = figures["q5"].shape[1]

    def of_fit(fit: int) -> Gathering:
        places = stats["divergent"][fit].nonzero()
        at_an_end = at_low_energy = 1.0
        if (count := len(places[0])) > 1:
            if whole is None:
                values = draws.per_variable(lambda block: block[places])
            else:
                values = whole[:, :, fit * width : (fit + 1) * width][places]
            is_beyond = np.array([values < figures["q5"][fit], values > figures["q95"][fit]])
            at_an_end = _chance_at_one_end(int(is_beyond.sum(axis=1).max()), count)
        if count and "energy" in stats:
            at_low_energy = _chance_so_low(stats["energy"][fit], stats["energy"][fit][places])
        return Gathering(at_an_end, at_low_energy)

    return {fit: of_fit(fit) for fit in fits}


def _chance_at_one_end(there: int, count: int) -> float:
    """Bound the chance that so many of `count` draws lie at either end of one variable."""
    if there < TUNING.gathered_share * count:
        return 1.0
    return 2 * math.exp(math.log(math.comb(count, there)) + there * math.log(_END))


def _chance_so_low(values: NDArray[Any], marked: NDArray[Any]) -> float:
    """Combine the ranks of the marked values by Fisher's method."""
    ordered = np.sort(values, axis=None)
    logs = np.log(ordered.searchsorted(marked, "right") / len(ordered))
    total = float(logs.sum())
    if total > len(marked) * math.log(TUNING.low_energy_rank):
        return 1.0
    return chi_square_tail(-2 * total, 2 * len(marked))
