"""Rules about whether the chains agree on each variable, and hold enough information on it."""

import math
from collections.abc import Iterator

import numpy as np

from mixwell._base.text import counted, number, some_of
from mixwell._base.types import Flags
from mixwell._diagnostics.conventions import GROSS_RHAT
from mixwell._verdict import chance
from mixwell._verdict.alarm import Alarm, Words
from mixwell._verdict.evidence import Evidence, in_any, ranked
from mixwell._verdict.tuning import TUNING

IF_THEY_MATTER = "Run longer if these variables matter."


def _rhat_faults(evidence: Evidence) -> tuple[Flags, Flags]:
    """Mark the variables whose chains disagree, and those whose chains are too short to tell."""
    limits = evidence.limits
    is_gross, is_beyond_chance = evidence["rhat"] > limits.rhat_fail, evidence.agreement.rhat > 1
    if evidence.chains < TUNING.many_chains:
        return is_gross | is_beyond_chance, np.zeros(is_gross.shape, bool)
    can_tell = evidence.draws // 2 >= TUNING.times_per_half * evidence["time_bulk"]
    is_absolute = limits.strict or limits.rhat_fail < GROSS_RHAT
    is_short = is_gross & (~can_tell | (~is_beyond_chance & is_absolute))
    return is_beyond_chance & ~is_short, is_short


def mixes_badly(evidence: Evidence) -> Flags:
    """Mark the fits that fail one of these rules, for some single variable."""
    disagrees, is_short = _rhat_faults(evidence)
    is_low = (evidence.least_ess < evidence.limits.min_ess) & ~_is_low_by_chance(evidence)
    flagged = disagrees | is_short | (evidence.agreement.shape > 1) | is_low
    return in_any(flagged)


def agreement(evidence: Evidence) -> Iterator[Alarm]:
    rhat, limits, doubt = evidence["rhat"], evidence.limits, evidence.agreement.doubt
    is_slight, largest = doubt > 1, evidence.most["rhat"]
    if not np.count_nonzero(is_slight) and not largest > limits.rhat_fail:
        if largest > limits.rhat_warn:
            yield from _high_by_chance(evidence, rhat > limits.rhat_warn)
        return
    disagrees, is_short = _rhat_faults(evidence)
    is_named = disagrees | is_short
    differs = (evidence.agreement.shape > 1) & ~is_named
    is_slight &= ~(is_named | differs).any(axis=-1, keepdims=True)

    def disagreement() -> Words:
        names, largest = evidence.worst_first(disagrees, rhat), rhat[disagrees].max()
        is_gross = largest > limits.rhat_fail
        why = f"the limit is {limits.rhat_fail:g}" if is_gross else "more than chance explains"
        shown = number(largest, ".4g" if is_gross else ".5g")
        if shown == f"{limits.rhat_fail:g}" and is_gross:
            shown = f"just over {shown}"
        return Words(
            f"Chains disagree or drift in {counted(len(names), 'variable')}: {some_of(names)}. "
            f"R-hat reaches {shown}; {why}.",
            "Lengthen warm-up and the run; then look for modes or unidentified parameters.",
            names,
            largest,
            limits.rhat_fail if is_gross else None,
        )

    def shortness() -> Words:
        names, largest = evidence.worst_first(is_short, rhat), rhat[is_short].max()
        return Words(
            f"The chains are too short to tell whether they agree on {some_of(names)}. R-hat "
            f"reaches {number(largest)}, as it can in healthy chains of this length.",
            "Run longer chains, or start them in groups and judge them with --superchains.",
            names,
            largest,
            limits.rhat_fail,
        )

    def shape() -> Words:
        names = evidence.worst_first(differs, evidence["rhat_inf"])
        largest = evidence["rhat_inf"][differs].max()
        return Words(
            f"Chains differ in shape in {counted(len(names), 'variable')}: {some_of(names)}. "
            f"R-hat-infinity reaches {largest:.4g}; more than chance explains.",
            "See where with mixwell.local_rhat. A chain may be missing a tail or a mode.",
            names,
            largest,
        )

    def slight() -> Words:
        names, largest = evidence.worst_first(is_slight, doubt), rhat[is_slight].max()
        return Words(
            f"Chains differ a little more than chance explains in {some_of(names)} (R-hat up to "
            f"{largest:.4f}){'' if limits.strict else ', but too little to fail'}.",
            IF_THEY_MATTER,
            names,
            largest,
        )

    yield Alarm("high_rhat", in_any(disagrees), disagreement)
    yield Alarm("short_chains", in_any(is_short), shortness)
    yield Alarm("high_rhat_inf", in_any(differs), shape)
    yield Alarm("slight_disagreement", in_any(is_slight), slight)
    yield from _high_by_chance(evidence, (rhat > limits.rhat_warn) & ~is_named & ~is_slight)


def _high_by_chance(evidence: Evidence, flagged: Flags) -> Iterator[Alarm]:
    if not (evidence.is_long_enough and np.count_nonzero(flagged)):
        return
    rhat, limit, count = evidence["rhat"], evidence.limits.rhat_warn, flagged.sum(axis=-1)
    # The slower of the bulk and the folded series is far likelier to exceed the limit.
    times = np.fmax(np.fmax(evidence["time_bulk"], evidence["time_folded"]), 1)
    tails = chance.rhat_tails(limit, times, evidence.chains, evidence.draws)
    expected = (tails * evidence.varying).sum(axis=-1)

    are_too_many = count > TUNING.excess_count * expected

    def words() -> Words:
        names, largest = evidence.worst_first(flagged, rhat), rhat[flagged].max()
        chance_says = "though chance seldom does that," if are_too_many[0] else "within chance,"
        usual = f"about {expected[0]:,.1f}" if expected[0] >= 0.1 else "under 0.1"
        return Words(
            f"R-hat is above {limit:g}, {chance_says} in {counted(len(names), 'variable')} (up to "
            f"{largest:.3f}; {usual} expected): {some_of(names)}.",
            IF_THEY_MATTER,
            names,
            largest,
            limit,
        )

    yield Alarm("rhat_by_chance", are_too_many, words, only_warns=True)
    yield Alarm("rhat_by_chance", (count > 0) & ~are_too_many, words)


def undefined(evidence: Evidence) -> Iterator[Alarm]:
    if not evidence.is_long_enough:
        return
    lacks_figure = np.isnan(evidence["rhat"] + evidence.least_ess)
    if not np.count_nonzero(lacks_figure):
        return
    flagged = evidence.varying & lacks_figure

    def words() -> Words:
        names = evidence.worst_first(flagged, evidence["is_finite"])
        return Words(
            f"Too few distinct draws for R-hat or ESS in {some_of(names)}.",
            "Run longer, or exclude these variables if they record a very rare event.",
            names,
        )

    yield Alarm("undefined", in_any(flagged), words)


def effective_size(evidence: Evidence) -> Iterator[Alarm]:
    ess, limit = evidence.least_ess, evidence.limits.min_ess
    if not evidence.least_ess_of_all < limit:
        return
    is_low, is_excused = ess < limit, _is_low_by_chance(evidence)

    def low() -> Words:
        names, worst = evidence.worst_first(is_low, -ess), ranked(is_low, -ess)[0]
        least = ess[0, worst]
        kind = "bulk" if evidence["ess_bulk"][0, worst] == least else "tail"
        return Words(
            f"ESS is below {limit:g} in {counted(len(names), 'variable')}: {some_of(names)}. "
            f"The least is a {kind} ESS of {math.floor(least)}.",
            "Run longer, or reparameterise.",
            names,
            least,
            limit,
        )

    def by_chance() -> Words:
        names, least = evidence.worst_first(is_low, -ess), ess[is_low].min()
        return Words(
            f"ESS is below {limit:g} within chance, for a fit this large, in "
            f"{counted(len(names), 'variable')} (down to {math.floor(least)}): {some_of(names)}.",
            IF_THEY_MATTER,
            names,
            least,
            limit,
        )

    yield Alarm("low_ess", in_any(is_low & ~is_excused), low)
    yield Alarm("ess_by_chance", in_any(is_low & is_excused), by_chance)


def _is_low_by_chance(evidence: Evidence) -> Flags | np.bool_:
    """Mark the fits whose few low estimates of ESS are only the unluckiest among very many.

    Among 10,000 variables with a true ESS of 900, the least estimate is often under 400. That noise
    comes from long lags, so it is no excuse for a variable whose single steps are too short.
    """
    ess, limit, peers = evidence.least_ess, evidence.limits.min_ess, evidence.varying_count
    if ess.shape[-1] < TUNING.least_peers or not (is_low := ess < limit).any():
        return np.False_
    ordered = np.sort(ess, axis=-1)
    percentile = np.take_along_axis(ordered, peers // 100, axis=-1)
    reach = np.maximum(percentile / peers**TUNING.straggler_fall, TUNING.straggler_share * limit)
    are_few = is_low.sum(axis=-1, keepdims=True) <= np.ceil(peers / TUNING.peers_per_straggler)
    is_slow = (is_low & (evidence.size < limit * evidence["step_time"])).any(axis=-1, keepdims=True)
    continues = (peers >= TUNING.least_peers) & (ordered[..., :1] >= reach)
    return np.asarray(are_few & continues & ~is_slow)
