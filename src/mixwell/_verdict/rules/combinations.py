"""Rules about faults that no single variable shows.

One half of every chain suggests where to look, and the other half tests it, so that searching
among many combinations raises no false alarms.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mixwell._base.text import chain_label, shorten, some_of
from mixwell._base.types import FloatArray
from mixwell._diagnostics.conventions import MIN_ESS
from mixwell._verdict import chance
from mixwell._verdict.alarm import Alarm, Words
from mixwell._verdict.evidence import Evidence, in_any
from mixwell._verdict.joint import BATCHES, Joint, batch_length
from mixwell._verdict.rules import edges, mixing
from mixwell._verdict.tuning import SHARES, TUNING

# A variable is named if its loading is this share of the largest.
_NAMED_SHARE = 0.4
_SHOWN_TERMS = 3
_DIFFERENCES = ("spread", "shift", "correlation")
_RUN_LONGER = "Run longer. If it persists, give the model a parameter for that combination."


def hidden_faults(evidence: Evidence) -> Iterator[Alarm]:
    """Keep quiet about a fit that fails already, since its fault would show here too."""
    assert evidence.joint is not None
    if found := [alarm for rule in _RULES for alarm in rule(evidence, evidence.joint)]:
        is_explained = mixing.mixes_badly(evidence) | in_any(edges.has_bad_start(evidence))
        is_explained = is_explained | evidence.has_twins
        for alarm in found:
            yield alarm._replace(is_raised=alarm.is_raised & ~is_explained)
            is_explained = is_explained | alarm.is_raised


def _lockstep(evidence: Evidence, joint: Joint) -> Iterator[Alarm]:
    """Catch swapped axes, and chains that share their random numbers without being identical."""
    if not np.count_nonzero(is_large := joint.lockstep >= TUNING.lockstep):
        return
    advice = "Give each chain its own seed, and pass each chain once."
    if evidence.chains > 2 * TUNING.many_chains:
        advice = (
            "Draws must be shaped (chain, draw, ...). For (draw, chain, ...), pass "
            "chain_axis=1, draw_axis=0; for one chain's (draw, variable), pass x[None]."
        )
    message = "Chains rise and fall together, which flatters R-hat and ESS."
    yield Alarm(
        "dependent_chains",
        is_large & (joint.lockstep_t > TUNING.lockstep_errors),
        lambda: Words(message, advice, value=joint.lockstep[0], limit=TUNING.lockstep),
    )


def _slow(evidence: Evidence, joint: Joint) -> Iterator[Alarm]:
    limit = TUNING.slow_share * min(evidence.limits.min_ess, MIN_ESS)

    def words() -> Words:
        ess = joint.slow_ess[0]
        names, terms = _combination(evidence, joint.columns[0], joint.loadings[0, 0])
        return Words(
            f"Each variable mixes well, but a combination of them has an ESS near {max(ess, 1):.0f}"
            f": {terms}.",
            _RUN_LONGER,
            names,
            ess,
            limit,
        )

    if np.count_nonzero(is_slow := joint.slow_ess < limit):
        yield Alarm("slow_combination", is_slow, words)


def _differences(evidence: Evidence, joint: Joint) -> Iterator[Alarm]:
    if (spread := joint.spread) is None:
        return
    figures = np.array([spread.t, joint.shift_t, joint.correlation_t])
    by_chance = _by_chance(evidence.limits.alpha, evidence.chains)
    # The tolerance only raises a limit.
    if not np.count_nonzero(figures > by_chance):
        return
    times = np.fmax(evidence["time_bulk"], 1)
    can_tell = batch_length(evidence.draws) >= TUNING.times_per_batch * times.max(axis=-1)
    typical = (times * evidence.varying).sum(axis=-1) / evidence.varying_count[:, 0]
    limits = by_chance * np.sqrt(chance.tolerance(evidence.draws // 2, np.fmax(typical, 1)))

    def shift(test: int, columns: NDArray[np.int64], loadings: FloatArray) -> Words:
        names, terms = _combination(evidence, columns, loadings)
        message = f"Chains agree on each variable, but not on a combination of them: {terms}."
        return Words(message, _RUN_LONGER, names, figures[test, 0], limits[test, 0])

    def correlation() -> Words:
        columns = joint.columns[0, [int(joint.first[0]), int(joint.second[0])]]
        names, chain = tuple(evidence.names[column] for column in columns), int(joint.chain[0])
        label = chain_label(evidence.provenance.chain_labels, chain)
        return Words(
            f"Chains differ in the correlation of {' and '.join(shorten(n, 40) for n in names)}: "
            f"it is {joint.own[0]:.2f} in chain {label}, and {joint.others[0]:.2f} elsewhere.",
            "Plot the pair by chain, and look for modes or a funnel.",
            names,
            figures[2, 0],
            limits[2, 0],
            [chain],
        )

    in_sum, in_sample, in_pair = can_tell & (figures > limits)
    everywhere = np.arange(evidence.varying.shape[-1])
    yield Alarm("slow_combination", in_sum, lambda: shift(0, everywhere, spread.loadings[0]))
    yield Alarm(
        "slow_combination", in_sample, lambda: shift(1, joint.columns[0], joint.loadings[0, 1])
    )
    yield Alarm("unequal_correlation", in_pair, correlation)


@lru_cache
def _by_chance(alpha: float, chains: int) -> FloatArray:
    """Give the limit of each test of `_DIFFERENCES`, as a column."""
    levels = (alpha * SHARES["long"][test] for test in _DIFFERENCES)
    return np.array([[chance.t_limit(level, (BATCHES - 2) * chains)] for level in levels])


_RULES = (_lockstep, _slow, _differences)


def _combination(
    evidence: Evidence, columns: NDArray[np.int64], loadings: FloatArray
) -> tuple[tuple[str, ...], str]:
    """Name the variables that load on a direction, and spell out its signs."""
    sizes = np.where(columns < 0, 0, np.abs(loadings))
    order = np.argsort(-sizes, kind="stable")[: np.sum(sizes >= _NAMED_SHARE * sizes.max())]
    names = tuple(evidence.names[column] for column in columns[order].tolist())
    if len(names) > _SHOWN_TERMS:
        return names, f"it is spread over {some_of(names)}"
    signs = ["plus" if same else "minus" for same in loadings[order] * loadings[order[0]] > 0]
    terms = " ".join(f"{sign} {shorten(n, 40)}" for sign, n in zip(signs, names, strict=True))
    return names, f"mostly {terms.removeprefix('plus ')}, each in units of its sd"
