"""Rules for many short chains, which are judged in groups. They take one fit at a time."""

import math
from collections.abc import Iterator

import numpy as np

from mixwell._base.text import counted, some_of
from mixwell._verdict.alarm import Alarm, Words
from mixwell._verdict.evidence import Evidence, Nesting
from mixwell._verdict.rules import mixing
from mixwell._verdict.tuning import TUNING


def _nesting(evidence: Evidence) -> Nesting:
    assert evidence.nesting is not None
    return evidence.nesting


def independence(evidence: Evidence) -> Iterator[Alarm]:
    nesting = _nesting(evidence)
    # Groups can match exactly by chance in a variable with few values.
    judged = (evidence["q5"] < evidence["median"]) & (evidence["median"] < evidence["q95"])
    are_alike = judged.any() and (nesting.chance_of_likeness[judged] < TUNING.too_alike).all()
    yield Alarm(
        "identical_superchains",
        are_alike,
        lambda: Words(
            "The superchains agree more closely than independent chains can.",
            "Give every chain its own seed, rather than reuse one set in each superchain.",
        ),
    )
    # Groups that take turns put every start in every superchain, which hides the starts. Reused
    # seeds look the same.
    flagged = (nesting.in_turn_surprise > 1) & ~(nesting.surprise > 1)
    names = evidence.worst_first(flagged, nesting.in_turn_surprise)
    yield Alarm(
        "interleaved_superchains",
        bool(names) and not are_alike,
        lambda: Words(
            f"Chains that are {nesting.count} apart form groups that disagree in {some_of(names)}.",
            "Put each superchain's chains next to one another, and lengthen warm-up.",
            names,
        ),
    )


def agreement(evidence: Evidence) -> Iterator[Alarm]:
    nesting = _nesting(evidence)
    names = evidence.worst_first(nesting.surprise > 1, nesting.surprise)

    def words() -> Words:
        worst = np.nanargmax(nesting.surprise)
        return Words(
            f"Superchains disagree in {counted(len(names), 'variable')}: {some_of(names)}. "
            f"Nested R-hat is {nesting.value[0, worst]:.5g} in the first; chance explains "
            f"up to {nesting.limit[0, worst]:.5g}.",
            "Lengthen warm-up, so that the chains forget where they started.",
            names,
            nesting.value[0, worst],
            nesting.limit[0, worst],
        )

    yield Alarm("high_rhat_nested", bool(names), words)
    doubt = np.fmax(nesting.doubt, nesting.drift_doubt)
    doubtful = evidence.worst_first(doubt > 1, doubt)
    yield Alarm(
        "slight_disagreement",
        bool(doubtful) and not names and not (nesting.drift_surprise > 1).any(),
        lambda: Words(
            f"Superchains differ or drift a little more than chance explains in "
            f"{some_of(doubtful)}, but too little to fail.",
            "Lengthen warm-up if these variables matter.",
            doubtful,
        ),
    )


def drift(evidence: Evidence) -> Iterator[Alarm]:
    surprise = _nesting(evidence).drift_surprise
    names = evidence.worst_first(surprise > 1, surprise)
    yield Alarm(
        "shared_drift",
        bool(names),
        lambda: Words(
            f"The chains drift together in {counted(len(names), 'variable')}: {some_of(names)}.",
            "Lengthen warm-up, and check that the superchains start from dispersed points.",
            names,
        ),
    )


def effective_size(evidence: Evidence) -> Iterator[Alarm]:
    nesting, limit = _nesting(evidence), evidence.limits.min_ess
    if nesting.is_long:
        yield from mixing.undefined(evidence)
        yield from mixing.effective_size(evidence)
        return
    # A variable that varies only in the dropped middle draws has no figure, and no support.
    ess = np.where(evidence.varying, np.nan_to_num(nesting.ess, nan=0), np.inf)
    names = evidence.worst_first(ess < limit, -ess)
    yield Alarm(
        "low_ess",
        bool(names),
        lambda: Words(
            f"ESS is below {limit:g} in {counted(len(names), 'variable')}: {some_of(names)}. "
            f"The least, from the spread of the chain means, is {math.floor(ess.min())}.",
            f"Run about {math.ceil(evidence.chains * limit / max(ess.min(), 1)):,} chains, or "
            "longer ones.",
            names,
            ess.min(),
            limit,
        ),
    )
