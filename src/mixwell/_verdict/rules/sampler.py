"""Rules about the sampler's own statistics."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mixwell._base.text import chain_label, counted, some_of
from mixwell._base.types import Flags, FloatArray
from mixwell._verdict import settings
from mixwell._verdict.alarm import Alarm, Words
from mixwell._verdict.evidence import Evidence, in_any
from mixwell._verdict.tuning import TUNING


def divergences(evidence: Evidence) -> Iterator[Alarm]:
    if (by_chain := evidence.hmc.divergences) is None or not np.count_nonzero(by_chain):
        return
    count, total = by_chain.sum(axis=-1), evidence.sampled_draws
    allowed = 0 if evidence.limits.strict else evidence.limits.divergences_allowed(total)
    doubts = {fit: _doubt_about_few(evidence, fit) for fit in evidence.gatherings}
    fails = count > allowed
    fails[[fit for fit, doubt in doubts.items() if doubt]] = True

    def words() -> Words:
        found, source = int(count[0]), evidence.provenance
        meaning = "Estimates may be biased." if fails[0] else "So few seldom bias estimates."
        if doubt := doubts.get(0):
            meaning = f"So few would pass, but they {doubt}, so a tail may be biased."
        return Words(
            f"{counted(found, 'divergence')} in {total:,} draws ({100 * found / total:.3g}%; "
            f"by chain: {some_of(by_chain[0].tolist(), 8)}). {meaning}",
            f"{settings.as_sentence(settings.smaller_steps(source), source) or 'Reparameterise'}.",
            value=found,
            limit=0 if doubt else allowed,
            chains=np.flatnonzero(by_chain),
        )

    yield Alarm("divergences", fails, words)
    yield Alarm("divergences", (count > 0) & ~fails, words, only_warns=True)


def _doubt_about_few(evidence: Evidence, fit: int) -> str | None:
    """Say why a fit's few divergences cannot be taken as harmless, if they cannot."""
    at_an_end, at_low_energy = evidence.gatherings[fit]
    if at_an_end * evidence.tested[fit] < TUNING.gathering_level:
        return "are not scattered"
    if at_low_energy < TUNING.gathering_level:
        return "come where the energy is lowest"
    return "come with a low E-BFMI" if evidence.has_low_ebfmi[fit] else None


def efficiency(evidence: Evidence) -> Iterator[Alarm]:
    hits, ebfmi, least = (
        evidence.hmc.max_treedepth_hits,
        evidence.hmc.ebfmi,
        evidence.limits.min_ebfmi,
    )
    if hits is not None and np.count_nonzero(hits):
        source, stated = evidence.provenance, evidence.limits.max_tree_depth
        deeper = settings.Changes(depth=settings.deeper_trees(source, stated)[0])
        yield Alarm(
            "tree_depth",
            in_any(hits > 0),
            lambda: Words(
                f"{hits.sum():,} of {evidence.sampled_draws:,} draws reached the maximum tree "
                "depth, which costs efficiency.",
                f"{settings.as_sentence(deeper, source, stated)}, "
                "or rescale and decorrelate the parameters.",
                value=int(hits.sum()),
                limit=0,
                chains=np.flatnonzero(hits),
            ),
        )
    if ebfmi is not None and np.count_nonzero(is_low := ebfmi < least):
        yield Alarm(
            "low_ebfmi",
            in_any(is_low),
            lambda: Words(
                f"E-BFMI is below {least:g} in chain {_listed(evidence, ebfmi, is_low)}: "
                "the tails are explored slowly.",
                "Reparameterise the slowest variables, or give them priors with lighter tails.",
                value=ebfmi[is_low].min(),
                limit=least,
                chains=np.flatnonzero(is_low),
            ),
        )


def random_walk(evidence: Evidence) -> Iterator[Alarm]:
    if (rates := evidence.acceptance) is None:
        return

    def words(outside: Flags, side: str, limit: float, change: str) -> Words:
        return Words(
            f"The random walk's acceptance rate is {side} {limit} in chain "
            f"{_listed(evidence, rates, outside)}.",
            f"Make the step {change}, or tune it in warm-up.",
            value=rates[0, np.where(outside, np.abs(rates - limit), -1).argmax()],
            limit=limit,
            chains=np.flatnonzero(outside),
        )

    least, most = TUNING.least_acceptance, TUNING.most_acceptance
    for code, outside, side, limit, change in (
        ("low_acceptance", rates < least, "below", least, "smaller"),
        ("high_acceptance", rates > most, "above", most, "larger"),
    ):
        yield Alarm(code, in_any(outside), partial(words, outside, side, limit, change))


def weights(evidence: Evidence) -> Iterator[Alarm]:
    if (weighted := evidence.weighted) is not None:
        yield Alarm(
            "heavy_weights",
            not weighted.is_reliable,
            lambda: Words(
                f"A few draws hold too much of the importance weight: Pareto k is "
                f"{weighted.pareto_k:.2f}, and the weights leave {weighted.ess:,.0f} effective "
                "draws.",
                "Sample from a distribution that is closer to the target, or wider than it.",
                value=weighted.pareto_k,
                limit=weighted.k_limit,
            ),
        )


def _listed(evidence: Evidence, figures: FloatArray, flagged: Flags) -> str:
    labels, chains = evidence.provenance.chain_labels, np.flatnonzero(flagged).tolist()
    return some_of([f"{chain_label(labels, at)} ({figures[0, at]:.3f})" for at in chains])
