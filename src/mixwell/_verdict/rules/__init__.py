"""The rules, which are pure functions of evidence, and which of them each mode applies."""

from collections.abc import Iterator

from mixwell._verdict.alarm import Alarm, Rule
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.rules import (
    bias,
    classifier,
    combinations,
    edges,
    mixing,
    run,
    sampler,
    superchains,
    values,
)
from mixwell._verdict.tuning import Mode

_ALWAYS: tuple[Rule, ...] = (
    *(run.completeness, run.chain_count, run.independence, run.cycling_label),
    *(sampler.divergences, sampler.efficiency, sampler.random_walk, sampler.weights),
    *(values.non_finite, values.nothing_varies, values.stuck_chains, values.stalls),
    *(edges.start, edges.end, edges.cut_rows, edges.lone_draw, values.heavy_tails),
    *(values.frozen_integers, classifier.second_opinion, bias.against_gradients),
)
_NESTED: tuple[Rule, ...] = (
    *(superchains.independence, superchains.agreement, superchains.drift),
    superchains.effective_size,
)
RULES: dict[Mode, tuple[Rule, ...]] = {
    "long": (
        *_ALWAYS,
        *(run.length, run.flattened_ensemble, mixing.undefined),
        *(mixing.agreement, mixing.effective_size, combinations.hidden_faults),
    ),
    "nested": (*_ALWAYS, *_NESTED),
    "both": (*_ALWAYS, *_NESTED, mixing.agreement),
}


def alarms(evidence: Evidence) -> Iterator[Alarm]:
    """Apply every rule of the evidence's mode."""
    for rule in RULES[evidence.mode]:
        yield from rule(evidence)
