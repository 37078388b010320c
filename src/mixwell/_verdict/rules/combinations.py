"""Rules about faults that no single variable shows.

One half of every chain suggests where to look, and the other half tests it, so that searching
among many combinations raises no false alarms.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mixwell._base.text import shorten, some_of
from mixwell._base.types import FloatArray
from mixwell._diagnostics.conventions import MIN_ESS
from mixwell._verdict import chance, joint
from mixwell._verdict.alarm import Alarm, Words
from mixwell._verdict.evidence import Evidence, in_some_fit
from mixwell._verdict.rules import edges, mixing
from mixwell._verdict.tuning import TUNING

# A variable is named if its loading is this share of the largest.
_NAMED_SHARE = 0.4
_SHOWN_TERMS = 3
_RUN_LONGER = "Run longer. If it persists, give the model a parameter for that combination."


def hidden_faults(evidence: Evidence) -> Iterator[Alarm]:
    """Keep quiet about a fit that fails already, since its fault would show here too."""
    if found := [a for rule in _RULES for a in rule(evidence) if in_some_fit(a.is_raised)]:
        is_explained = mixing.mixes_badly(evidence) | edges.has_bad_start(evidence).any(axis=-1)
        is_explained = is_explained | evidence.joint["has_twins"]
        for alarm in found:
            yield alarm._replace(is_raised=alarm.is_raised & ~is_explained)
            is_explained = is_explained | alarm.is_raised


def _lockstep(evidence: Evidence) -> Iterator[Alarm]:
    """Catch swapped axes, and chains that share their random numbers without being identical."""
    correlation, errors = evidence.joint["lockstep"], evidence.joint["lockstep_t"]
    advice = "Give each chain its own seed, and pass each chain once."
    if evidence.chains > 2 * TUNING.many_chains:
        advice = (
            "Draws must be shaped (chain, draw, ...). For (draw, chain, ...), pass "
            "chain_axis=1, draw_axis=0; for one chain's (draw, variable), pass x[None]."
        )
    message = "Chains rise and fall together, which flatters R-hat and ESS."
    yield Alarm(
        "dependent_chains",
        (correlation >= TUNING.lockstep) & (errors > TUNING.lockstep_errors),
        lambda: Words(message, advice, value=correlation, limit=TUNING.lockstep),
    )


def _slow(evidence: Evidence) -> Iterator[Alarm]:
    ess, limit = (
        evidence.joint["slow_ess"],
        TUNING.slow_share * min(evidence.limits.min_ess, MIN_ESS),
    )

    def words() -> Words:
        names, terms = _combination(evidence, "slow")
        return Words(
            f"Each variable mixes well, but a combination of them has an ESS near {max(ess, 1):.0f}"
            f": {terms}.",
            _RUN_LONGER,
            names,
            ess,
            limit,
        )

    yield Alarm("slow_combination", ess < limit, words)


def _differences(evidence: Evidence) -> Iterator[Alarm]:
    if "spread_t" not in evidence.joint:
        return
    figures, degrees = evidence.joint, (joint.BATCHES - 2) * evidence.chains
    by_chance = {
        test: chance.t_limit(evidence.level(test), degrees)
        for test in ("spread", "shift", "correlation")
    }
    # The tolerance only raises a limit.
    if not any(in_some_fit(figures[f"{test}_t"] > by_chance[test]) for test in by_chance):
        return
    times = np.fmax(evidence["time_bulk"], 1)
    can_tell = joint.batch_length(evidence.draws) >= TUNING.times_per_batch * times.max(axis=-1)
    typical = (times * evidence.varying).sum(axis=-1, keepdims=True) / evidence.varying_count
    tolerance = np.sqrt(chance.tolerance(evidence.draws // 2, np.fmax(typical[..., 0], 1)))

    def limit(test: str) -> FloatArray:
        return np.asarray(by_chance[test] * tolerance)

    def shift(test: str) -> Words:
        names, terms = _combination(evidence, test)
        message = f"Chains agree on each variable, but not on a combination of them: {terms}."
        return Words(message, _RUN_LONGER, names, figures[f"{test}_t"], float(limit(test)))

    def correlation() -> Words:
        columns = figures["columns"][[int(figures["first"]), int(figures["second"])]]
        names, chain = tuple(evidence.names[column] for column in columns), int(figures["chain"])
        return Words(
            f"Chains differ in the correlation of {' and '.join(shorten(n, 40) for n in names)}: "
            f"it is {figures['own']:.2f} in chain {chain + 1}, and {figures['others']:.2f} "
            "elsewhere.",
            "Plot the pair by chain, and look for modes or a funnel.",
            names,
            figures["correlation_t"],
            float(limit("correlation")),
            [chain],
        )

    for code, test, words in (
        ("slow_combination", "spread", partial(shift, "spread")),
        ("slow_combination", "shift", partial(shift, "shift")),
        ("unequal_correlation", "correlation", correlation),
    ):
        yield Alarm(code, can_tell & (figures[f"{test}_t"] > limit(test)), words)


_RULES = (_lockstep, _slow, _differences)


def _combination(evidence: Evidence, test: str) -> tuple[tuple[str, ...], str]:
    """Name the variables that load on a direction, and spell out its signs."""
    loadings = evidence.joint[test]
    columns = np.arange(len(loadings)) if test == "spread" else evidence.joint["columns"]
    sizes = np.where(columns < 0, 0, np.abs(loadings))
    order = np.argsort(-sizes, kind="stable")[: np.sum(sizes >= _NAMED_SHARE * sizes.max())]
    names = tuple(evidence.names[column] for column in columns[order].tolist())
    if len(names) > _SHOWN_TERMS:
        return names, f"it is spread over {some_of(names)}"
    signs = ["plus" if same else "minus" for same in loadings[order] * loadings[order[0]] > 0]
    terms = " ".join(f"{sign} {shorten(n, 40)}" for sign, n in zip(signs, names, strict=True))
    return names, f"mostly {terms.removeprefix('plus ')}, each in units of its sd"
