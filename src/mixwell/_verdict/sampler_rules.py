"""Rules about the sampler's own statistics."""

from collections.abc import Iterator

import numpy as np

from mixwell._base.text import counted, some_of
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding

# Outside these rates a random walk has lost a fifth of its best efficiency, or more.
_LEAST_ACCEPTANCE, _MOST_ACCEPTANCE = 0.1, 0.6


def hamiltonian(evidence: Evidence) -> Iterator[Finding]:
    hmc, total = evidence.hmc, evidence.draws.n_chains * evidence.draws.n_draws
    if hmc.divergences is not None and (count := int(hmc.divergences.sum())):
        yield Finding(
            "divergences",
            "fail",
            f"{counted(count, 'divergence')} in {total:,} draws "
            f"({100 * count / total:.3g}%; by chain: {some_of(hmc.divergences.tolist(), 8)}). "
            "Estimates may be biased.",
            "Reparameterise (non-centre hierarchical terms), or raise adapt_delta towards 1.",
        )
    if hmc.max_treedepth_hits is not None and (count := int(hmc.max_treedepth_hits.sum())):
        yield Finding(
            "tree_depth",
            "warn",
            f"{count:,} of {total:,} draws reached the maximum tree depth, which costs efficiency.",
            "Raise the limit, or rescale and decorrelate the parameters.",
        )
    if hmc.ebfmi is not None and len(low := np.flatnonzero(hmc.ebfmi < evidence.limits.min_ebfmi)):
        chains = some_of([f"{chain + 1} ({hmc.ebfmi[chain]:.2f})" for chain in low])
        yield Finding(
            "low_ebfmi",
            "warn",
            f"E-BFMI is below {evidence.limits.min_ebfmi:g} in chain {chains}: "
            "the tails are explored slowly.",
            "Reparameterise heavy-tailed and hierarchical terms, or lengthen warm-up.",
        )


def random_walk(evidence: Evidence) -> Iterator[Finding]:
    accepted = evidence.draws.stats.get("random_walk_accepted")
    if accepted is None:
        return
    rates = accepted.mean(axis=1)
    for code, outside, comparison, change in (
        ("low_acceptance", rates < _LEAST_ACCEPTANCE, f"below {_LEAST_ACCEPTANCE}", "smaller"),
        ("high_acceptance", rates > _MOST_ACCEPTANCE, f"above {_MOST_ACCEPTANCE}", "larger"),
    ):
        if outside.any():
            chains = some_of([f"{c + 1} ({rates[c]:.2f})" for c in np.flatnonzero(outside)])
            yield Finding(
                code,
                "warn",
                f"The random walk's acceptance rate is {comparison} in chain {chains}.",
                f"Make the step {change}, or tune it in warm-up.",
            )
