"""Rules about whether the chains agree, and whether they hold enough information."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mixwell._base.text import counted, number, some_of
from mixwell._verdict import chance
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding
from mixwell._verdict.stragglers import low_by_chance


def agreement(evidence: Evidence) -> Iterator[Finding]:
    rhat, limits = evidence["rhat"], evidence.limits
    disagrees = rhat > limits.rhat_fail
    is_too_high = disagrees.any()
    if evidence.is_long_enough:
        disagrees |= evidence.rhat_surprise > 1
    if names := evidence.worst_first(disagrees, rhat):
        largest = number(rhat[disagrees].max(), ".4g" if is_too_high else ".5g")
        cause = f"the limit is {limits.rhat_fail:g}" if is_too_high else "more than chance explains"
        yield Finding(
            "high_rhat",
            "fail",
            f"Chains disagree or drift in {counted(len(names), 'variable')}: {some_of(names)}. "
            f"R-hat reaches {largest}; {cause}.",
            "Lengthen warm-up and the run; then look for modes or unidentified parameters.",
            names,
        )
    if evidence.is_long_enough:
        yield from _shape(evidence, (evidence.shape_surprise > 1) & ~disagrees)
        yield from _high_by_chance(evidence, (rhat > limits.rhat_warn) & ~disagrees)


def _shape(evidence: Evidence, flagged: NDArray[np.bool_]) -> Iterator[Finding]:
    if names := evidence.worst_first(flagged, evidence["rhat_inf"]):
        yield Finding(
            "high_rhat_inf",
            "fail",
            f"Chains differ in shape in {counted(len(names), 'variable')}: {some_of(names)}. "
            f"R-hat-infinity reaches {evidence['rhat_inf'][flagged].max():.4g}; "
            "more than chance explains.",
            "See where with mixwell.local_rhat. A chain may be missing a tail or a mode.",
            names,
        )


def _high_by_chance(evidence: Evidence, flagged: NDArray[np.bool_]) -> Iterator[Finding]:
    if names := evidence.worst_first(flagged, evidence["rhat"]):
        yield Finding(
            "rhat_by_chance",
            "warn",
            f"R-hat is above {evidence.limits.rhat_warn:g} within chance in "
            f"{counted(len(names), 'variable')} (up to {evidence['rhat'][flagged].max():.3f}; "
            f"about {_expected_above_warning(evidence):,.1f} expected): {some_of(names)}.",
            "Run longer if these variables matter.",
            names,
        )


def _expected_above_warning(evidence: Evidence) -> float:
    chains, draws, _ = evidence.draws.shape
    threshold = float(chance.rhat_chi_square(evidence.limits.rhat_warn, chains, draws))
    # The slower of the bulk and the folded series is far likelier to exceed the limit.
    times = np.fmax(evidence["time_bulk"], evidence["time_folded"])
    distinct, counts = np.unique(times[~np.isnan(times)].round(1), return_counts=True)
    tails = [chance.chi_square_tail(threshold / time, 2 * chains - 1) for time in distinct]
    return float(np.dot(tails, counts))


def effective_size(evidence: Evidence) -> Iterator[Finding]:
    ess, limit = evidence.least_ess, evidence.limits.min_ess
    by_chance = low_by_chance(evidence)
    if names := evidence.worst_first(by_chance, -ess):
        yield Finding(
            "ess_by_chance",
            "warn",
            f"ESS is below {limit:g} within chance, for an array this large, in "
            f"{counted(len(names), 'variable')} (down to {math.floor(ess[by_chance].min())}): "
            f"{some_of(names)}.",
            "Run longer if these variables matter.",
            names,
        )
    is_low = (ess < limit) & ~by_chance
    if names := evidence.worst_first(is_low, -ess):
        worst = int(np.where(is_low, ess, np.inf).argmin())
        kind = "bulk" if evidence["ess_bulk"][worst] == ess[worst] else "tail"
        needed = _round_up(evidence.draws.n_draws * limit / ess[worst])
        advice = f"Run about {needed:,} draws per chain, or reparameterise."
        if evidence["rhat"][worst] > evidence.limits.rhat_fail:
            advice = f"Get the chains to agree first; at this rate, run {needed:,} draws per chain."
        yield Finding(
            "low_ess",
            "fail",
            f"ESS is below {limit:g} in {counted(len(names), 'variable')}: {some_of(names)}. "
            f"The least is a {kind} ESS of {math.floor(ess[worst])}.",
            advice,
            names,
        )


def _round_up(value: float) -> int:
    """Round up to two significant digits."""
    step: int = 10 ** max(math.floor(math.log10(value)) - 1, 0)
    return math.ceil(value / step) * step
