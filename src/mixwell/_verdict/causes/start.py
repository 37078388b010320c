"""How many draws to drop, when the chains start far from where they settle."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mixwell import _core
from mixwell._base.text import counted, some_of
from mixwell._base.types import Block, Flags
from mixwell._diagnostics.conventions import MIN_DRAWS_FOR_ESS
from mixwell._draws.draws import Draws
from mixwell._verdict import settings
from mixwell._verdict.alarm import Words, finding_of
from mixwell._verdict.causes.case import Case
from mixwell._verdict.causes.remedy import Remedy
from mixwell._verdict.causes.rerun import draws_for
from mixwell._verdict.codes import CODES, NextStep
from mixwell._verdict.finding import Finding
from mixwell._verdict.rules.edges import has_bad_start

_CODE = "initial_transient"
# Cuts are tried on the worst few variables, and only the one chosen on the whole fit.
_PROBED_VARIABLES, _PROBED_VALUES = 8, 1 << 22
_BATCH = 5
# A first draw must lie beyond the kept draws by this share of their range. Without that, some cut
# of a borderline fit would pass by luck, and a mode that a chain began in would be cut away.
_BEYOND = 0.05
# MSER tends to cut early, and the next run's start may last longer than this one's.
_MARGINS = (2, 4)
# A cut that cures nothing must raise the ESS this much. In a short run, a lesser gain is luck.
_GAIN = 2


class Burnin(NamedTuple):
    """`total` counts what was dropped already. It is a cure if the fit then passes."""

    remedy: Remedy
    total: int
    is_cure: bool


class _Cut(NamedTuple):
    length: int
    names: tuple[str, ...]
    chains: Iterable[int]


def burnin(failures: Sequence[Finding], case: Case) -> Burnin | None:
    """Size the start that a rule found, or find one that is too long for the rule to see."""
    found = next((finding for finding in failures if finding.code == _CODE), None)
    # Anything else, such as a divergence, is no less a fault for having come early.
    is_curable = bool(failures) and all(CODES[finding.code].is_symptom for finding in failures)
    if not found and not (
        is_curable and len(case.suspects) and case.draws.n_draws >= 4 * MIN_DRAWS_FOR_ESS
    ):
        return None
    if (cut := _best_cut(case, is_sure=found is not None)) is None:
        return None
    left, rest = case.rejudge(case.draws.drop_burnin(cut.length), case.evidence.limits)
    ess, before = rest.least_ess_of_all, case.evidence.least_ess_of_all
    if not found and left and (left != {"low_ess"} or not ess >= _GAIN * before):
        return None

    names, total = found.variables if found else cut.names, rest.provenance.burnin_dropped
    in_all = f"more draws, {total:,} in all" if total > cut.length else "draws"
    drop = f"Drop {cut.length:,} {in_all} (--burnin {total})"
    message = f"The chains start far from where they settle, in {some_of(names)}."
    needed = draws_for(rest, ess) + total
    step: NextStep = "run_longer"
    changes = settings.Changes(draws=needed)
    advice = f"{drop}, and run about {needed:,} draws per chain."
    if not left:
        message = (
            f"The fit fails only for its start, seen in {some_of(names)}: it passes without the "
            f"first {counted(cut.length, 'draw')} of each chain."
        )
        step, advice = "drop_start", f"{drop}, or lengthen warm-up."
        changes = settings.Changes()
    elif _CODE in left:
        step = "retune"
        changes = changes._replace(warmup=settings.longer_warmup(rest.provenance))
        advice = settings.as_sentence(changes, rest.provenance) + ": the start lasts half the run."
    effect = (found.value, found.limit) if found else (None, None)
    finding = finding_of(_CODE, Words(message, advice, names, *effect, cut.chains))
    return Burnin(Remedy(replace(finding, next_step=step), changes), total, not left)


def _best_cut(case: Case, is_sure: bool) -> _Cut | None:
    """Give the shortest cut that leaves the worst variables with the fewest faults."""
    evidence, half = case.evidence, case.draws.n_draws // 2
    worst = case.suspects
    if is_sure:
        worst = evidence.ranked(has_bad_start(evidence), evidence["start_effect"])
    room = max(min(_PROBED_VARIABLES, _PROBED_VALUES // evidence.size), 1)
    probed = case.draws.take(worst[:room])
    values, margin = probed.per_variable(lambda block: block), 0 if is_sure else _BEYOND
    starts_far = _starts_outside(values, half, margin)
    if not is_sure and not starts_far.any():
        return None
    lengths = _BATCH * _core.mser(values, _BATCH, case.threads) * starts_far
    tried = []
    for cut in _cuts(max(int(lengths.max()), 1), half):
        if is_sure or _starts_outside(values, cut, margin).any():
            left, _ = case.rejudge(Draws(values[:, cut:]), case.limits_for(probed.n_variables))
            tried.append((_CODE in left, bool(left - {"low_ess"}), bool(left), cut))
            if not left:
                break
    names = tuple(probed.names[place] for place in np.flatnonzero(starts_far.any(axis=0)))
    return _Cut(min(tried)[-1], names, np.flatnonzero(starts_far.any(axis=1)))


def _starts_outside(values: Block, cut: int, margin: float) -> Flags:
    """Mark each (chain, variable) whose first draw lies beyond all draws from `cut` on."""
    low, high = values[:, cut:].min(axis=(0, 1)), values[:, cut:].max(axis=(0, 1))
    room = margin * high - margin * low
    return np.asarray((values[:, 0] < low - room) | (values[:, 0] > high + room))


def _cuts(estimate: int, most: int) -> list[int]:
    """List round numbers above `estimate`, up to `most`."""
    step = 10 ** max(len(str(estimate)) - 2, 1)
    rounded = (math.ceil(estimate * margin / step) * step for margin in _MARGINS)
    return sorted({*(min(cut, most) for cut in rounded), most})
