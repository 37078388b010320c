"""Rules about the joint distribution, which can differ between chains whose margins agree."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from mixwell._base.extras import require
from mixwell._base.text import some_of
from mixwell._diagnostics.halves import half_chains
from mixwell._draws.draws import Draws
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding
from mixwell.multivariate._classifier import MIN_DRAWS_PER_CLASS, rstar
from mixwell.multivariate._steps import dependence_test

# Beyond these sizes the tests see a sample, which bounds their time and memory.
MAX_VARIABLES = 1000
MAX_CHAINS = 32
MAX_DRAWS = 8000
# Each of the two tests adds this share of `alpha` to the verdict's false alarms.
_SHARE_OF_ALPHA = 1 / 6
_SMALLEST_LEVEL = 1e-4
_SEED = 0
_MARGINAL_FAULTS = {"high_rhat", "high_rhat_inf", "high_rhat_nested", "stuck_chain"}


class JointCheck:
    """R* and the second step of the two-step check. The other rules are its first step.

    Given `superchains`, each superchain's draws are laid end to end and count as one chain.
    """

    def __init__(self, evidence: Evidence, superchains: int | None) -> None:
        require("sklearn", "ml", "the joint check")
        self._evidence, self._groups = evidence, superchains or evidence.draws.n_chains
        self._level = max(evidence.limits.alpha * _SHARE_OF_ALPHA, _SMALLEST_LEVEL)
        rng = np.random.default_rng(_SEED)
        self._columns = _at_most(MAX_VARIABLES, np.flatnonzero(evidence.varying), rng)
        self._chains = _at_most(MAX_CHAINS, np.arange(self._groups), rng)
        length = evidence.draws.n_chains * evidence.draws.n_draws // self._groups
        self._step = math.ceil(len(self._chains) * length / MAX_DRAWS)

    def note(self) -> str:
        varying = int(self._evidence.varying.sum())
        parts = {
            f"a random {len(self._columns):,} of {varying:,} variables": varying > MAX_VARIABLES,
            f"a random {len(self._chains)} of {self._groups:,} chains": self._groups > MAX_CHAINS,
            f"one draw in {self._step}": self._step > 1,
        }
        sample = ", ".join(part for part, applies in parts.items() if applies)
        return f"The joint check saw {sample or 'every variable that varies'}."

    def findings(self, earlier: Sequence[Finding]) -> Iterator[Finding]:
        if len(self._columns) == 0:
            return
        sample, failed = self._sample(), {f.code for f in earlier if f.severity == "fail"}
        if sample.n_draws < 2 * MIN_DRAWS_PER_CLASS:
            yield _UNDECIDED
            return
        found = [self._classifier(sample)]
        # Margins that differ would fail the second step too, and be blamed on dependence.
        if sample.n_variables > 1 and not failed & _MARGINAL_FAULTS:
            found.insert(0, self._dependence(sample))
        yield from dict.fromkeys(finding for finding in found if finding)

    def _sample(self) -> Draws:
        """Read the chosen draws without holding the others."""
        draws = self._evidence.draws.take(self._columns)
        members = draws.n_chains // self._groups
        kept = np.arange(0, members * draws.n_draws, self._step)
        chain = self._chains[:, np.newaxis] * members + kept // draws.n_draws
        values = draws.per_variable(lambda block: block[chain, kept % draws.n_draws])
        return Draws(values, draws.names, provenance=draws.provenance)

    def _classifier(self, sample: Draws) -> Finding | None:
        result = rstar(sample, alpha=self._level, seed=_SEED, threads=self._evidence.threads)
        if result.outcome != "fail":
            return None if result.outcome == "pass" else _UNDECIDED
        names = tuple(result.importance)[:3]
        return Finding(
            "high_rstar",
            "fail",
            f"A classifier tells the chains or their halves apart, most by {some_of(names)}. "
            f"R* is {result.value:.2f}; chance explains up to {result.limit:.2f}.",
            "Plot these variables in pairs, by chain; then run longer or reparameterise.",
            names,
        )

    def _dependence(self, sample: Draws) -> Finding | None:
        if sample.n_chains == 1:
            sample = Draws(half_chains(sample.to_numpy()), sample.names)
        result = dependence_test(sample, self._level, _SEED, self._evidence.threads)
        if result.outcome != "fail":
            return None if result.outcome == "pass" else _UNDECIDED
        return Finding(
            "high_joint_rhat_inf",
            "fail",
            f"Chains differ in how {some_of(result.variables, 5)} depend on one another. Joint "
            f"R-hat-infinity is {result.value:.4g}; chance explains up to {result.limit:.4g}.",
            "Plot these variables in pairs, by chain; look for modes or a funnel.",
            result.variables,
        )


_UNDECIDED = Finding(
    "joint_undecided",
    "fail",
    "Too few effective draws for the joint check.",
    "Run longer chains, or more of them.",
)


def _at_most(count: int, items: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.intp]:
    return items if len(items) <= count else np.sort(rng.choice(items, count, replace=False))
