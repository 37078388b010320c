"""Rules about variables whose values rule out an ordinary diagnosis."""

from collections.abc import Iterator

import numpy as np

from mixwell._base.text import counted, shorten, some_of
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding

# A shorter chain can stay at one value by chance.
_MIN_DRAWS_TO_BE_STUCK = 100


def non_finite(evidence: Evidence) -> Iterator[Finding]:
    if names := evidence.worst_first(evidence["is_finite"] == 0, evidence["is_finite"]):
        yield Finding(
            "non_finite",
            "fail",
            f"NaN or infinite draws in {counted(len(names), 'variable')}: {some_of(names)}.",
            "Look for overflow or an unassigned value, or exclude these variables.",
            names,
        )


def nothing_varies(evidence: Evidence) -> Iterator[Finding]:
    if evidence["is_constant"].all():
        yield Finding(
            "all_constant",
            "fail",
            "Every variable is constant, so nothing shows that the sampler moved.",
            "Check the step size and the starting point, and which variables were selected.",
        )


def stuck_chains(evidence: Evidence) -> Iterator[Finding]:
    draws, count = evidence.draws, evidence["constant_chains"]
    is_certain = (count == draws.n_chains) | (
        (count > 0)
        & (evidence["has_varied_chain"] == 1)
        & (draws.n_draws >= _MIN_DRAWS_TO_BE_STUCK)
    )

    def describe(names: tuple[str, ...]) -> str:
        column = draws.names.index(names[0])
        first, others = int(evidence["first_constant_chain"][column]) + 1, int(count[column]) - 1
        chains = (
            f"Chain {first} and {others} more never move"
            if others
            else f"Chain {first} never moves"
        )
        elsewhere = f"; the same holds in {counted(len(names) - 1, 'other variable')}"
        return f"{chains} in {shorten(names[0], 40)}{elsewhere if len(names) > 1 else ''}."

    if names := evidence.worst_first(is_certain, count):
        advice = "Check that chain's starting point and step size, and rerun it."
        yield Finding("stuck_chain", "fail", describe(names), advice, names)
    if names := evidence.worst_first((count > 0) & ~is_certain, count):
        advice = "A rare event or a short chain can do this by chance; run longer to be sure."
        yield Finding("stuck_chain", "warn", describe(names), advice, names)


def stalls(evidence: Evidence) -> Iterator[Finding]:
    """A stall near the centre hardly moves R-hat or ESS, and passes for slow mixing."""
    draws, length = evidence.draws, evidence["stall_length"]
    is_long = length >= _MIN_DRAWS_TO_BE_STUCK
    if names := evidence.worst_first(is_long & (evidence["constant_chains"] == 0), length):
        column = draws.names.index(names[0])
        others = f"; so do {counted(len(names) - 1, 'other variable')}" if len(names) > 1 else ""
        yield Finding(
            "stalled_chain",
            "fail",
            f"{shorten(names[0], 40)} stays at one value for {int(length[column]):,} draws "
            f"of chain {int(evidence['stall_chain'][column]) + 1}{others}.",
            "Look at that point: shorten the step, or reparameterise where the sampler sticks.",
            names,
        )


def undefined(evidence: Evidence) -> Iterator[Finding]:
    flagged = evidence.varying & np.isnan(evidence["rhat"] + evidence.least_ess)
    if evidence.is_long_enough and (names := evidence.worst_first(flagged, evidence["is_finite"])):
        yield Finding(
            "undefined",
            "fail",
            f"Too few distinct draws for R-hat or ESS in {some_of(names)}.",
            "Run longer, or exclude these variables if they record a very rare event.",
            names,
        )


def heavy_tails(evidence: Evidence) -> Iterator[Finding]:
    shape, limit = evidence["pareto_both"], evidence.limits.max_pareto_k
    if names := evidence.worst_first(shape >= limit, shape):
        yield Finding(
            "heavy_tails",
            "warn",
            f"Heavy tails (Pareto k up to {np.nanmax(shape):.2f}) in {some_of(names)}: "
            "the mean, sd and MCSE may mislead.",
            "Report quantiles for these variables, or tighten their priors.",
            names,
        )
