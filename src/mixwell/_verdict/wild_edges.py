"""First or last draws too few to show in ranks, which still ruin the mean and sd."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.text import some_of
from mixwell._base.types import FloatArray
from mixwell._diagnostics.statistics import MIN_DRAWS_FOR_ESS, Statistic
from mixwell._draws.draws import Draws
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding

_PROBED_VARIABLES = 8
# A first draw this many sds out is wild, if the start also inflates the sd by this factor.
_WILD, _INFLATION = 20.0, 1.5


def heavy_tailed(evidence: Evidence) -> Draws:
    """Take the variables with the heaviest tails, if any, since a wild edge looks like one."""
    shapes = evidence["pareto_both"]
    heavy = np.flatnonzero(shapes >= evidence.limits.max_pareto_k)
    return evidence.draws.take(heavy[np.argsort(-shapes[heavy], kind="stable")[:_PROBED_VARIABLES]])


def starts_wild(values: FloatArray, threads: int) -> NDArray[np.bool_]:
    """Mark each (chain, variable) whose first draws lie far from all the later ones."""
    chains, length, _ = values.shape
    wanted = [Statistic("mean"), Statistic("sd")]
    _, whole_sd = _core.statistics(values, wanted, threads)
    # Everything but the first tenth, so that a truly heavy tail has had time to show itself.
    mean, sd = _core.statistics(values[:, length // 10 :], wanted, threads)
    with np.errstate(all="ignore"):
        is_far = (np.abs(values[:, :2] - mean) / sd > _WILD) & (whole_sd > _INFLATION * sd)
    # A heavy tail can put one first draw that far out, but hardly another chain's or the next too.
    has_company = is_far[:, 1] | (is_far[:, 0].sum(axis=0) >= min(chains, 2))
    return np.asarray(is_far[:, 0] & has_company)


def wild_end(evidence: Evidence) -> Iterator[Finding]:
    if evidence.draws.n_draws < 4 * MIN_DRAWS_FOR_ESS:
        return
    probed = heavy_tailed(evidence)
    if probed.n_variables == 0:
        return
    is_wild = starts_wild(probed.to_numpy()[:, ::-1], evidence.threads).any(axis=0)
    if names := tuple(probed.names[column] for column in np.flatnonzero(is_wild)):
        yield Finding(
            "wild_end",
            "fail",
            f"The last draws of {some_of(names)} lie so far out that the mean and sd are wrong.",
            "Look for a chain that blew up, or for rows that the sampler never filled.",
            names,
        )
