"""Evidence that `joint=True` asks for: R*, and the second step of the two-step check."""

import math

import numpy as np
from numpy.typing import NDArray

from mixwell._base.extras import require
from mixwell._diagnostics.halves import half_chains
from mixwell._draws.draws import Draws
from mixwell._verdict.evidence import Evidence, SecondOpinion
from mixwell.multivariate._classifier import MIN_DRAWS_PER_CLASS, rstar
from mixwell.multivariate._steps import dependence_test

# Beyond these sizes the tests see a sample, which bounds their time and memory.
MAX_VARIABLES = 1000
MAX_CHAINS = 32
MAX_DRAWS = 8000
_SMALLEST_LEVEL = 1e-4
_SEED = 0


def second_opinion_of(draws: Draws, evidence: Evidence, threads: int) -> SecondOpinion:
    require("sklearn", "ml", "the joint check")
    groups, rng = evidence.limits.superchains or draws.n_chains, np.random.default_rng(_SEED)
    varying = np.flatnonzero(evidence.varying)
    # A figure puts the variables in an order that their places do not affect.
    varying = varying[np.argsort(evidence["ess_bulk"][0, varying], kind="stable")]
    columns = _at_most(MAX_VARIABLES, varying, rng)
    chains = _at_most(MAX_CHAINS, np.arange(groups), rng)
    step = math.ceil(len(chains) * (evidence.size // groups) / MAX_DRAWS)
    parts = {
        f"a random {len(columns):,} of {len(varying):,} variables": len(varying) > len(columns),
        f"a random {len(chains)} of {groups:,} chains": groups > len(chains),
        f"one draw in {step}": step > 1,
    }
    seen = ", ".join(part for part, applies in parts.items() if applies)
    note = f"The joint check saw {seen or 'every variable that varies'}."
    if len(columns) == 0:
        return SecondOpinion(note)
    sample = _sample(draws.take(columns), groups, chains, step)
    if sample.n_draws < 2 * MIN_DRAWS_PER_CLASS:
        return SecondOpinion(note, is_too_short=True)
    level = max(evidence.level("rstar"), _SMALLEST_LEVEL)
    classified = rstar(sample, alpha=level, seed=_SEED, threads=threads)
    if sample.n_variables == 1:
        return SecondOpinion(note, rstar=classified)
    if sample.n_chains == 1:
        sample = Draws(half_chains(sample.to_numpy()), sample.names, stats={})
    level = max(evidence.level("dependence"), _SMALLEST_LEVEL)
    return SecondOpinion(
        note, rstar=classified, dependence=dependence_test(sample, level, _SEED, threads)
    )


def _sample(draws: Draws, groups: int, chosen: NDArray[np.intp], step: int) -> Draws:
    """Read the chosen draws without holding the others."""
    members = draws.n_chains // groups
    kept = np.arange(0, members * draws.n_draws, step)
    chain = chosen[:, np.newaxis] * members + kept // draws.n_draws
    values = draws.per_variable(lambda block: block[chain, kept % draws.n_draws])
    return Draws(values, draws.names, provenance=draws.provenance)


def _at_most(count: int, items: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.intp]:
    return items if len(items) <= count else np.sort(rng.choice(items, count, replace=False))
