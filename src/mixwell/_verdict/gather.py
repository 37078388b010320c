"""From draws to evidence. Before the verdict, only this and what it calls touch the draws."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixwell import _core
from mixwell._base.types import Block, FloatArray
from mixwell._diagnostics.entry import axes_look_swapped
from mixwell._diagnostics.hmc import checks_of, hmc_checks
from mixwell._diagnostics.statistics import Statistic
from mixwell._diagnostics.summary import STATISTICS as SUMMARY_STATISTICS
from mixwell._diagnostics.weights import weigh, without_weights
from mixwell._draws.draws import Draws
from mixwell._verdict import chance, joint
from mixwell._verdict.chance import Mode
from mixwell._verdict.duplicates import ChainLabels, identical_chains, label_chains, twins_by_fit
from mixwell._verdict.evidence import Evidence, Flags
from mixwell._verdict.limits import Limits
from mixwell._verdict.tuning import TUNING

_OF_ANY_VARIABLE = ("is_finite", "is_constant", "non_finite_count", "lowest", "highest")
_ALWAYS = SUMMARY_STATISTICS | {
    name: Statistic(name)
    for name in (
        *("time_bulk", "step_time", "rhat_bulk", "rhat_folded", "peak_chi_square"),
        *("constant_chains", "first_constant_chain", "has_varied_chain", "stuck_value_share"),
        *("start_effect", "start_rarity", "start_chi_square", "end_effect", "end_rarity"),
        *("lone_effect", "cycle_length", *_OF_ANY_VARIABLE),
    )
}
# These are costly, and no failure rests on them unless warnings fail too.
_NOT_DECISIVE = ("mcse_mean", "ess_is_capped", "pareto_both")


class Gathered(NamedTuple):
    """The evidence, and the figures for the summary, which also has those of unjudged variables."""

    evidence: Evidence
    for_summary: dict[str, FloatArray]


class Stack(NamedTuple):
    """Says that `Draws` hold the variables of `fits` fits in turn, in one block."""

    fits: int
    stats: Mapping[str, NDArray[Any]]
    """Each is shaped (fit, chain, draw)."""


class _Examined(NamedTuple):
    table: FloatArray
    labels: ChainLabels | Flags
    thinned: Block | None


def _statistics(
    chains: int, draws: int, variables: int, limits: Limits, mode: Mode
) -> dict[str, Statistic]:
    # A time only excuses, so it is not worked out where no test would fire without it.
    level = chance.warning_level(limits.alpha * chance.SHARES[mode].get("bulk", 1))
    rhat, peak = chance.floors(level / chance.fewest_tested(variables), chains, draws)
    return _ALWAYS | {
        "time_folded": Statistic("time_folded", min(rhat, limits.rhat_warn)),
        "pareto_both": Statistic("pareto_both", limits.max_pareto_k),
        "peak_time": Statistic("peak_time", peak),
        "stall_length": Statistic("stall_length", TUNING.stall_share),
        "stall_chain": Statistic("stall_chain", TUNING.stall_share),
        "lone_rarity": Statistic("lone_rarity", TUNING.wild_effect),
    }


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
    shape = (stack.fits, columns // stack.fits) if stack else (columns,)
    mode = _mode(draws, limits)
    wanted = _statistics(chains, length, shape[-1], limits, mode)
    skipped = _NOT_DECISIVE if only_failures and not limits.strict else ()
    for name in skipped:
        del wanted[name]
    requests = [*wanted.values(), *extra.values()]
    named = len(requests)
    if mode == "long" and joint.has_batches(length) and chains > 1:
        requests += joint.batch_means(chains)
    is_all_sampled = mode == "long" and shape[-1] <= joint.sample_width(chains, length)

    def examine(block: Block) -> _Examined:
        labels = twins_by_fit(block, stack.fits) if stack else label_chains(block)
        thinned = joint.thinned(block, block.shape[2] < columns) if is_all_sampled else None
        return _Examined(_core.statistics(block, requests, threads), labels, thinned)

    tables, labels, samples = zip(*draws.store.map_blocks(examine), strict=True)
    table = _joined(tables).reshape(-1, *shape)
    figures = dict(zip(wanted, table, strict=False))
    figures |= {name: np.full(shape, np.nan) for name in skipped}
    for_summary = figures | dict(zip(extra, table[len(wanted) :], strict=False))
    if np.count_nonzero(is_flat := _is_constant_but_for_rounding(figures)):
        known = {name: np.where(is_flat, 1.0, figures[name]) for name in _OF_ANY_VARIABLE[:2]}
        for_summary |= known
        figures = {
            name: figure if name in _OF_ANY_VARIABLE else np.where(is_flat, np.nan, figure)
            for name, figure in figures.items()
        } | known
    if weighted := weigh(draws, figures, threads):
        # Rules that compare chains or draws need the other figures unweighted.
        figures |= {name: weighted.figures[name] for name in ("ess_bulk", "ess_tail")}
        for_summary |= weighted.figures
        draws = without_weights(draws)
    varying = (figures["is_finite"] == 1) & (figures["is_constant"] == 0)
    if draws.surplus:
        figures |= _of_cut_rows(draws, threads)

    whole: dict[str, Any] = {"twins": [] if stack else identical_chains(labels)}
    whole["has_twins"] = labels[0] if stack else bool(whole["twins"])
    if mode == "long":
        sample = _joined(samples) if is_all_sampled else None
        whole |= joint.figures(draws, figures, varying, sample, table[named:], threads)
    stats = stack.stats if stack else draws.stats
    accepted = stats.get("random_walk_accepted")
    depth = limits.max_tree_depth
    evidence = Evidence(
        chains=chains,
        draws=length,
        limits=limits,
        provenance=draws.provenance,
        name_source=draws.name_source,
        figures=figures,
        varying=varying,
        joint=whole,
        hmc=checks_of(stats, depth) if stack else hmc_checks(draws, max_tree_depth=depth),
        sampled_draws=chains * length + sum(rows.n_draws for rows in draws.surplus.values()),
        acceptance=None if accepted is None else accepted.mean(axis=-1),
        looks_swapped=axes_look_swapped(draws),
        mode=mode,
        weighted=weighted,
    )
    return Gathered(_with_requested(evidence, draws, threads), for_summary)


def _mode(draws: Draws, limits: Limits) -> Mode:
    if not limits.superchains:
        return "long"
    is_long = draws.n_draws >= TUNING.long_chain
    return "both" if is_long and draws.n_chains <= TUNING.few_chains_for_nesting else "nested"


def _with_requested(evidence: Evidence, draws: Draws, threads: int) -> Evidence:
    # Few checks ask for these, so the others do not load them.
    if evidence.limits.superchains:
        from mixwell._verdict.nesting import nesting_of

        evidence = replace(evidence, nesting=nesting_of(draws, evidence, threads))
    if evidence.limits.joint:
        from mixwell._verdict.second_opinion import second_opinion_of

        evidence = replace(evidence, second_opinion=second_opinion_of(draws, evidence, threads))
    return evidence


def _joined(parts: tuple[Any, ...]) -> FloatArray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def _is_constant_but_for_rounding(figures: Mapping[str, FloatArray]) -> Flags:
    """Mark what the kernel does not call constant: an infinity, or a sum that should be 1."""
    low, high = figures["lowest"], figures["highest"]
    with np.errstate(invalid="ignore", over="ignore"):
        span, size = high - low, np.abs(high)
        is_flat = (low == high) | (span < TUNING.rounding * size)
        if np.count_nonzero(is_narrow := span < TUNING.single_rounding * size):
            # The values show their precision, whatever holds them. Whole numbers are exact.
            is_single = (low == low.astype(np.float32)) & (high == high.astype(np.float32))
            is_flat |= is_narrow & is_single & ((low % 1 != 0) | (high % 1 != 0))
    return np.asarray(is_flat & (figures["is_constant"] + figures["is_finite"] < 2))


def _of_cut_rows(draws: Draws, threads: int) -> dict[str, FloatArray]:
    requests = [Statistic(name) for name in ("lowest", "highest", "non_finite_count")]
    low, high, bad = np.stack(
        [
            rows.per_variable(lambda block: _core.statistics(block, requests, threads))
            for rows in draws.surplus.values()
        ],
        axis=1,
    )
    return {"cut_lowest": low.min(0), "cut_highest": high.max(0), "cut_non_finite": bad.sum(0)}
