"""Chains that warm-up left in different states, and the chain that stands apart."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.text import chain_label, some_chains, some_of
from mixwell._base.types import FloatArray
from mixwell._diagnostics.conventions import TRADITIONAL_RHAT
from mixwell._draws.draws import Draws
from mixwell._verdict import settings
from mixwell._verdict.alarm import Words
from mixwell._verdict.causes.case import Case
from mixwell._verdict.finding import Finding

# A chain is lost if its log density is this many sds below the best chain's. That sd is never
# taken as less than it is in a model of one normal parameter.
_LOST_SDS, _LEAST_SD = 10, 0.7
# After a full warm-up, the step sizes of a sound model are within a factor of about 2.
_UNEQUAL_STEPS = 3
# So low an E-BFMI comes from a chain that is still climbing.
_CLIMBING = 0.05
_SHOWN_CHAINS = 8


def _step_sizes(case: Case) -> FloatArray | None:
    steps = case.draws.stats.get("step_size")
    return None if steps is None else steps.mean(axis=1, dtype=float)


def _have_unequal_steps(case: Case) -> bool:
    steps = _step_sizes(case)
    return steps is not None and bool(steps.max() > _UNEQUAL_STEPS * steps.min())


def have_unequal_densities(case: Case) -> bool:
    if case.density is None:
        return False
    return bool(case.figure("rhat_bulk", case.density[:, :, np.newaxis])[0] > TRADITIONAL_RHAT)


def _levels(density: FloatArray) -> FloatArray:
    return np.sort(density, axis=1)[:, density.shape[1] // 2]


def differences(case: Case) -> Iterator[str]:
    """Give each chain's step size and log density, where the chains differ in them."""
    if case.draws.n_chains == 1:
        return
    if (steps := _step_sizes(case)) is not None and _have_unequal_steps(case):
        yield f"Step size by chain: {some_of([f'{s:.2g}' for s in steps], _SHOWN_CHAINS)}."
    if case.density is not None and have_unequal_densities(case):
        levels = [f"{level:.1f}" for level in _levels(case.density)]
        yield f"Median log density by chain: {some_of(levels, _SHOWN_CHAINS)}."


def lost_chains(case: Case) -> NDArray[np.intp]:
    """List the chains that lie far below the best one in log density."""
    if not case.shows_shapes or case.density is None or not np.isfinite(case.density).all():
        return np.zeros(0, np.intp)
    levels, sds = _levels(case.density), case.density[:, case.draws.n_draws // 2 :].std(axis=1)
    # A chain that sticks in the neck of a funnel has a high log density that hardly varies. By its
    # sd alone the other chains would look lost, so the median sd counts too.
    usual = max(sds[levels.argmax()], np.sort(sds)[(len(sds) - 1) // 2], _LEAST_SD)
    return np.flatnonzero(levels < levels.max() - _LOST_SDS * usual)


def lost(case: Case) -> Words | None:
    if case.density is None or not len(chains := lost_chains(case)):
        return None
    levels, is_one = _levels(case.density), len(chains) == 1
    gap, labels = levels.max() - levels[chains].max(), case.draws.provenance.chain_labels
    return Words(
        f"Chain{'s' * (not is_one)} {some_chains(labels, chains, 4)} "
        f"{'is lost: its' if is_one else 'are lost: their'} log density is {gap:,.0f}"
        f"{'' if is_one else ' or more'} below that of chain "
        f"{chain_label(labels, int(levels.argmax()))}.",
        "",
        case.names_of(case.suspects),
        gap,
        chains=chains,
    )


def is_unsettled(case: Case) -> bool:
    """Tell whether some chain has yet to reach the bulk of the posterior."""
    ebfmi = case.evidence.hmc.ebfmi
    return len(lost_chains(case)) > 0 or (ebfmi is not None and bool((ebfmi < _CLIMBING).any()))


def short_warmup(case: Case) -> Words | None:
    """A short warm-up is to blame if it left the chains in different states, and not otherwise."""
    source = case.draws.provenance
    if not settings.has_short_warmup(source):
        return None
    if is_unsettled(case):
        sign = "some chains have not settled"
    elif _have_unequal_steps(case):
        sign = "the chains have very different step sizes"
    elif have_unequal_densities(case):
        sign = "the chains differ in log density"
    else:
        return None
    return Words(
        f"A warm-up of {source.warmup_length:,} iterations was too short: {sign}. Until it is "
        "longer, the draws say little about the model.",
        "",
        case.names_of(case.suspects),
        source.warmup_length,
        settings.USUAL_WARMUP,
    )


def is_stopped(finding: Finding, case: Case) -> bool:
    """Tell whether a stuck chain stands still as a whole, for a reason other than divergences.

    Otherwise it only stays in one mode of a discrete variable, or in a place too narrow for it.
    """
    if not (chains := [chain - 1 for chain in finding.chains]):
        return True
    divergent = case.draws.stats.get("divergent")
    if divergent is not None and divergent[chains].mean() > 1 / 2:
        return False
    if case.density is not None and not np.ptp(case.density[chains], axis=1).all():
        return True
    # One update of several may be broken, which leaves a continuous parameter where it began.
    stuck = np.flatnonzero((case["constant_chains"] > 0) & ~case.is_derived)
    is_whole = (case["lowest"] % 1 == 0) & (case["highest"] % 1 == 0)
    return not is_whole[stuck].all() or len(stuck) == np.count_nonzero(case.evidence.varying)


def with_odd_chain(finding: Finding, case: Case) -> Finding:
    """Name the one chain without which the others agree on the worst variables."""
    evidence = case.evidence
    if finding.code not in ("high_rhat", "high_rhat_inf") or evidence.chains < 3:
        return finding
    if evidence.mode != "long" or not evidence.is_long_enough or len(case.suspects) == 0:
        return finding
    chain = _oddest(case.sample[:, :, :1], case.threads)
    lenient = replace(case.limits_for(len(case.suspects)), min_ess=0)
    left, _ = case.rejudge(Draws(np.delete(case.sample, chain, axis=0)), lenient)
    if left:
        return finding
    label = chain_label(case.draws.provenance.chain_labels, chain)
    message = f"{finding.message} Chain {label} stands apart; the others agree."
    return replace(finding, message=message, chains=(chain + 1,))


def _oddest(values: FloatArray, threads: int) -> int:
    """Give the chain whose ranks are furthest from uniform."""
    scores = np.sort(_core.rank_normalize(values, False, threads)[:, :, 0], axis=1)
    usual = np.sort(scores, axis=0)[(len(scores) - 1) // 2 : len(scores) // 2 + 1].mean(axis=0)
    return int(np.square(scores - usual).sum(axis=1).argmax())
