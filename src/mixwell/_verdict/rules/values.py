"""Rules about variables whose values rule out an ordinary diagnosis."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mixwell._base.text import chain_label, counted, shorten, some_of
from mixwell._base.types import Flags
from mixwell._verdict import chance
from mixwell._verdict.alarm import Alarm, Words
from mixwell._verdict.evidence import Evidence, in_any
from mixwell._verdict.tuning import TUNING


def non_finite(evidence: Evidence) -> Iterator[Alarm]:
    has_cut_rows = "cut_lowest" in evidence.figures
    if not (evidence.most["non_finite_count"] or has_cut_rows):
        return
    flagged, count = evidence["is_finite"] == 0, evidence["non_finite_count"]
    if has_cut_rows:
        is_same = (evidence["cut_lowest"] == evidence["lowest"]) & (
            evidence["cut_highest"] == evidence["lowest"]
        )
        flagged = flagged | ((evidence["cut_non_finite"] > 0) & ~is_same)
        count = count + evidence["cut_non_finite"]
    if not np.count_nonzero(flagged):
        return
    is_raised = in_any(flagged)
    # Stan accepts no parameter that is not finite, so beside a finite density it is a derived one.
    is_derived = np.zeros(is_raised.shape, bool)
    if evidence.provenance.sampler == "stan":
        is_density = np.array([name == "lp__" for name in evidence.names])
        is_derived = evidence.varying.any(axis=-1) & ~in_any(flagged & is_density)

    def words() -> Words:
        names = evidence.worst_first(flagged, count)
        total = int(count[flagged].sum())
        meaning = " The sampler is unharmed, but these are not judged." if is_derived else ""
        return Words(
            f"{counted(total, 'NaN or infinite draw')} in {counted(len(names), 'variable')}: "
            f"{some_of(names)}.{meaning}",
            "Look for overflow or an unassigned value, or exclude these variables.",
            names,
            total,
            0,
        )

    yield Alarm("non_finite", is_raised & ~is_derived, words)
    yield Alarm("non_finite", is_raised & is_derived, words, only_warns=True)


def nothing_varies(evidence: Evidence) -> Iterator[Alarm]:
    if not evidence.most["is_constant"]:
        return
    yield Alarm(
        "all_constant",
        ~in_any(evidence["is_constant"] == 0),
        lambda: Words(
            "Every variable is constant, so nothing shows that the sampler moved.",
            "Check the step size and the starting point, and which variables were selected.",
        ),
    )


def stuck_chains(evidence: Evidence) -> Iterator[Alarm]:
    """A chain that stays at a variable's usual value is left to the tests of agreement."""
    if not evidence.most["constant_chains"] > 0:
        return
    count = evidence["constant_chains"]
    is_odd = (
        (count > 0)
        & (evidence["has_varied_chain"] == 1)
        & (evidence["stuck_value_share"] < TUNING.usual_value_share)
    )
    is_long = evidence.draws >= TUNING.stuck_draws
    is_certain = ((count == evidence.chains) & (evidence.draws > 1)) | (is_odd & is_long)

    def words(flagged: Flags, advice: str) -> Words:
        column, names = evidence.ranked(flagged, count)[0], evidence.worst_first(flagged, count)
        first, others = int(evidence["first_constant_chain"][0, column]), int(count[0, column]) - 1
        who = f"and {others} more never move" if others else "never moves"
        elsewhere = f"; the same holds in {counted(len(names) - 1, 'other variable')}"
        return Words(
            f"Chain {chain_label(evidence.provenance.chain_labels, first)} {who} in "
            f"{shorten(names[0], 40)}{elsewhere if len(names) > 1 else ''}.",
            advice,
            names,
            chains=sorted(set(evidence["first_constant_chain"][flagged].tolist())),
        )

    advice = "Check that chain's starting point and step size, and rerun it."
    yield Alarm("stuck_chain", in_any(is_certain), partial(words, is_certain, advice))
    # Among thousands of short chains in superchains, some stay put by chance.
    if evidence.mode == "long":
        advice = "A short chain can do this by chance; run longer to be sure."
        doubtful = is_odd & ~is_certain
        yield Alarm("stuck_chain", in_any(doubtful), partial(words, doubtful, advice), True)


def frozen_integers(evidence: Evidence) -> Iterator[Alarm]:
    """All chains start an integer at one value, so one that cannot move looks like a constant.

    The rate of acceptance does not tell, since tuning shrinks the proposals until most round to
    no step at all. And the data may truly fix the integer, so this only warns.
    """
    if not (evidence.has_metropolis_step and evidence.most["is_constant"]):
        return
    flagged = (evidence["is_constant"] == 1) & (np.floor(evidence["lowest"]) == evidence["lowest"])

    def words() -> Words:
        names = evidence.worst_first(flagged, evidence["is_constant"])
        return Words(
            f"The fit has a Metropolis step, and no chain ever moves in {some_of(names)}. If that "
            "is a sampled integer, it may be frozen at its start, and other estimates wrong.",
            "Start each chain at another value and see whether they meet, or sum the integer out.",
            names,
        )

    yield Alarm("stuck_chain", in_any(flagged), words, only_warns=True)


def stalls(evidence: Evidence) -> Iterator[Alarm]:
    """A stall near the centre hardly moves R-hat or ESS, and passes for slow mixing."""
    if (is_long := evidence.reaching("stall_length", TUNING.stuck_draws)) is None:
        return
    length, flagged = evidence["stall_length"], is_long & (evidence["constant_chains"] == 0)

    def words() -> Words:
        column, names = evidence.ranked(flagged, length)[0], evidence.worst_first(flagged, length)
        chain = int(evidence["stall_chain"][0, column])
        others = f"; so do {counted(len(names) - 1, 'other variable')}" if len(names) > 1 else ""
        return Words(
            f"{shorten(names[0], 40)} stays at one value for {int(length[0, column]):,} draws "
            f"of chain {chain_label(evidence.provenance.chain_labels, chain)}{others}.",
            "Look at that point: shorten the step, or reparameterise where the sampler sticks.",
            names,
            length[0, column],
            max(TUNING.stuck_draws, TUNING.stall_share * evidence.size),
            [chain],
        )

    yield Alarm("stalled_chain", in_any(flagged), words)


def heavy_tails(evidence: Evidence) -> Iterator[Alarm]:
    limit = evidence.limits.max_pareto_k
    if (flagged := evidence.reaching("pareto_both", limit)) is None:
        return
    shape = evidence["pareto_both"]
    if not evidence.limits.strict:
        # The estimate must also be more than the luckiest of tails half as heavy would give.
        error = (1 + limit / 2) / np.sqrt(3 * np.sqrt(evidence["ess_tail"]))
        level = chance.warning_level(evidence.limits.alpha)
        by_chance = limit / 2 + evidence.limit_for_each(chance.normal_limit, level) * error
        flagged &= ~(shape < by_chance) & ~(evidence["lone_effect"] < TUNING.heavy_effect)

    def words() -> Words:
        names, largest = evidence.worst_first(flagged, shape), shape[flagged].max()
        has_prior = not evidence.is_derived()[flagged[0]].all()
        return Words(
            f"Heavy tails (Pareto k up to {largest:.2f}) in {some_of(names)}: "
            "the mean, sd and MCSE may mislead.",
            f"Report quantiles for these variables{', or tighten their priors' * has_prior}.",
            names,
            largest,
            limit,
        )

    yield Alarm("heavy_tails", in_any(flagged), words)
