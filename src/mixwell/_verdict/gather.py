"""From draws to evidence. Before the verdict, only this and what it calls touch the draws."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.types import Block, FloatArray
from mixwell._diagnostics.entry import axes_look_swapped
from mixwell._diagnostics.hmc import HmcChecks, hmc_checks
from mixwell._diagnostics.statistics import Statistic, compute_all
from mixwell._diagnostics.summary import STATISTICS as SUMMARY_STATISTICS
from mixwell._diagnostics.weights import weigh, without_weights
from mixwell._draws.draws import Draws
from mixwell._draws.sampler_stats import ACCEPTANCES, UNADJUSTED
from mixwell._verdict import chance, joint, necks
from mixwell._verdict.duplicates import ChainLabels, identical_chains, label_fits
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.limits import Limits, few_divergences
from mixwell._verdict.table import FigureTable
from mixwell._verdict.tuning import BIAS, MEASURES, SHARES, TUNING, Mode

_OF_ANY_VARIABLE = ("is_finite", "is_constant", "non_finite_count", "lowest", "highest")
_ALWAYS = SUMMARY_STATISTICS | {
    name: Statistic(name)
    for name in (
        *("time_bulk", "step_time", "rhat_bulk", "rhat_folded", "peak_chi_square"),
        *("constant_chains", "first_constant_chain", "has_varied_chain", "stuck_value_share"),
        *("start_effect", "start_rarity", "start_chi_square", "end_effect", "end_rarity"),
        *("lone_effect", "cycle_length", "pareto_both", "lone_rarity"),
        *("peak_time", "time_folded", "stall_length", "stall_chain", *_OF_ANY_VARIABLE),
    )
}
# These are costly, and no failure rests on them unless warnings fail too.
_NOT_DECISIVE = (
    *("mean", "sd", "mcse_mean", "ess_is_capped"),
    *("pareto_both", "lone_effect", "lone_rarity"),
)


class Gathered(NamedTuple):
    """The evidence, and the figures for the summary, which also has those of unjudged variables."""

    evidence: Evidence
    for_summary: FigureTable


class Stack(NamedTuple):
    """Several fits of one shape, whose variables lie side by side in one block of `Draws`."""

    fits: int
    stats: Mapping[str, NDArray[Any]]
    """Each is shaped (fit, chain, draw)."""
    hmc: HmcChecks

    @classmethod
    def of_one(cls, draws: Draws, limits: Limits) -> "Stack":
        checks = vars(hmc_checks(draws, max_tree_depth=limits.max_tree_depth)).values()
        return cls(
            1,
            {name: stat[np.newaxis] for name, stat in draws.stats.items()},
            HmcChecks(*[None if each is None else each[np.newaxis] for each in checks]),
        )


class _Examined(NamedTuple):
    table: FloatArray
    labels: list[dict[int, ChainLabels]]
    """One for each block."""
    kept: joint.Kept


class _Plan(NamedTuple):
    """What to ask of the fused kernel: the figures that have a row, and then the batch means."""

    rows: dict[str, int]
    requests: tuple[Statistic, ...]
    criteria: dict[str, float]


@lru_cache(maxsize=16)
def _plan(
    shape: tuple[int, int, int],
    mode: Mode,
    alpha: float,
    rhat_warn: float,
    rhat_fail: float,
    max_pareto_k: float,
    min_ess: float,
    skipped: tuple[str, ...],
) -> _Plan:
    chains, draws, variables = shape
    # A long autocorrelation time can only weaken a test, so it is skipped if the test passes.
    level = chance.warning_level(alpha * SHARES[mode].get("bulk", 1))
    rhat, peak = chance.floors(level / chance.fewest_tested(variables), chains, draws)
    criteria = MEASURES._asdict() | {
        "stall_share": TUNING.stall_share,
        "pareto_floor": max_pareto_k,
        "peak_floor": peak,
        "lone_floor": TUNING.wild_effect,
        "folded_floor": min(rhat, rhat_warn),
        # With few chains, no autocorrelation time can excuse an R-hat above the limit either.
        "rhat_ceiling": rhat_fail if chains < TUNING.many_chains else 0,
        # Chance excuses no ESS below this, and superchains are judged by another ESS.
        "start_ess_floor": TUNING.straggler_share * min_ess if mode == "long" else 0,
    }
    kept = {name: request for name, request in _ALWAYS.items() if name not in skipped}
    has_means = mode == "long" and joint.has_batches(draws) and chains > 1
    means = joint.batch_means(chains) if has_means else ()
    return _Plan({name: row for row, name in enumerate(kept)}, (*kept.values(), *means), criteria)


def gather(
    draws: Draws,
    limits: Limits,
    threads: int,
    extra: Mapping[str, Statistic] = {},
    stack: Stack | None = None,
    only_failures: bool = False,
) -> Gathered:
    """Pass over the draws once, and once more over the few variables that joint tests sample."""
    chains, length, columns = draws.shape
    fits, stats, hmc = stack or Stack.of_one(draws, limits)
    shape = fits, columns // fits
    mode = _mode(draws, limits)
    load_gradients = draws.load_gradients
    skipped = _NOT_DECISIVE if only_failures and not limits.strict else ()
    levels = limits.alpha, limits.rhat_warn, limits.rhat_fail, limits.max_pareto_k, limits.min_ess
    rows, planned, criteria = _plan((chains, length, shape[-1]), mode, *levels, skipped)
    requests = planned + tuple(extra.values())
    is_all_sampled = mode == "long" and shape[-1] <= joint.sample_width(chains, length)

    def examine(block: Block) -> _Examined:
        labels = label_fits(block, fits)
        is_whole, sample = block.shape[2] == columns, None
        if is_all_sampled:
            # A view would keep the whole block in memory, so a part of a larger fit is copied.
            sample = joint.thinned(block) if is_whole else joint.thinned(block).copy()
        table = _core.statistics(block, requests, threads, criteria)
        return _Examined(table, [labels], joint.Kept(block if is_whole else None, sample))

    table, labels, kept = _collected(draws.store.map_blocks(examine), columns)
    table = table.reshape(-1, *shape)
    figures = FigureTable(rows, table[: len(rows)])
    if skipped:
        figures |= dict.fromkeys(skipped, np.full(shape, np.nan))
    for_summary = figures
    if extra:
        for_summary |= dict(zip(extra, table[len(planned) :], strict=True))
    if figures.most["is_constant"]:
        # A constant at infinity is no bad draw.
        figures |= {"is_finite": np.maximum(figures["is_finite"], figures["is_constant"])}
    if weighted := weigh(draws, figures.of_fit(0), threads):
        changed = {name: figure.reshape(shape) for name, figure in weighted.figures.items()}
        # Rules that compare chains or draws need the other figures unweighted.
        figures |= {name: changed[name] for name in ("ess_bulk", "ess_tail")}
        for_summary |= changed
        draws = without_weights(draws)
    varying = figures["is_finite"] > figures["is_constant"]
    if draws.surplus:
        figures |= _of_cut_rows(draws, threads)

    means = table[len(rows) : len(planned)]
    whole = joint.figures(draws, figures, varying, kept, means, threads) if mode == "long" else None
    sampled = chains * length + sum(cut.n_draws for cut in draws.surplus.values())
    few = (
        _with_few_divergences(hmc, few_divergences(limits, sampled)) if "divergent" in stats else []
    )
    accepted = stats.get("random_walk_accepted")
    evidence = Evidence(
        chains=chains,
        draws=length,
        limits=limits,
        provenance=draws.provenance,
        name_source=draws.name_source,
        figures=figures,
        varying=varying,
        twins=identical_chains(labels),
        joint=whole,
        hmc=hmc,
        sampled_draws=sampled,
        acceptance=None if accepted is None else accepted.mean(axis=-1),
        gatherings=necks.gatherings(draws, kept.whole, figures, stats, few),
        low_energy_acceptance=necks.low_energy_acceptance(stats),
        has_metropolis_step="accepted" in stats,
        looks_swapped=axes_look_swapped(draws),
        mode=mode,
        weighted=weighted,
        has_accept_step=not stats.keys().isdisjoint(ACCEPTANCES)
        or draws.provenance.sampler == "numpyro",
        lacks_accept_step=UNADJUSTED in stats,
    )
    if load_gradients:
        from mixwell._verdict.bias import biases_of

        # Shapes are tested for approximations, whose two moments are right by design.
        may_be_fitted = not (evidence.has_accept_step or evidence.lacks_accept_step)
        evidence.biases, evidence.why_no_bias = biases_of(
            load_gradients,
            draws.provenance.chain_labels,
            fits,
            bool(weighted),
            may_be_fitted,
            limits.alpha * BIAS.share,
            threads,
        )
    return Gathered(_with_requested(evidence, draws, threads), for_summary)


def _with_few_divergences(hmc: HmcChecks, most: int) -> list[int]:
    assert hmc.divergences is not None
    return [fit for fit, each in enumerate(hmc.divergences.tolist()) if 0 < sum(each) <= most]


def _mode(draws: Draws, limits: Limits) -> Mode:
    if not limits.superchains:
        return "long"
    is_long = draws.n_draws >= TUNING.long_chain
    return "both" if is_long and draws.n_chains <= TUNING.few_chains_for_nesting else "nested"


def _with_requested(evidence: Evidence, draws: Draws, threads: int) -> Evidence:
    # These modules are imported only when asked for, to keep the usual check quick to start.
    if evidence.limits.superchains:
        from mixwell._verdict.nesting import nesting_of

        evidence = replace(evidence, nesting=nesting_of(draws, evidence, threads))
    if evidence.limits.joint:
        from mixwell._verdict.second_opinion import second_opinion_of

        evidence = replace(evidence, second_opinion=second_opinion_of(draws, evidence, threads))
    return evidence


def _collected(parts: Iterable[_Examined], columns: int) -> _Examined:
    """Join the blocks' figures as they come, since those of a wide fit are large to hold twice."""
    labels, samples, done = [], [], 0
    for part in parts:
        if part.kept.whole is not None:
            return part
        if done == 0:
            table = np.empty((len(part.table), columns))
        table[:, done : done + part.table.shape[1]] = part.table
        done += part.table.shape[1]
        labels += part.labels
        samples += [] if part.kept.sample is None else [part.kept.sample]
    return _Examined(table, labels, joint.Kept(None, np.dstack(samples) if samples else None))


def _of_cut_rows(draws: Draws, threads: int) -> dict[str, FloatArray]:
    requests = [Statistic(name) for name in ("lowest", "highest", "non_finite_count")]
    low, high, bad = np.stack(
        [compute_all(rows, requests, threads) for rows in draws.surplus.values()], axis=1
    )
    found = {"cut_lowest": low.min(0), "cut_highest": high.max(0), "cut_non_finite": bad.sum(0)}
    return {name: figure[np.newaxis] for name, figure in found.items()}
