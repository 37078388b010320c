"""The rule for a fit that fails only because its chains start far from where they settle."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from mixwell import _core
from mixwell._base.text import counted, some_of
from mixwell._base.types import FloatArray
from mixwell._diagnostics.statistics import MIN_DRAWS_FOR_ESS, Statistic
from mixwell._draws.draws import Draws
from mixwell._verdict.evidence import Evidence
from mixwell._verdict.finding import Finding
from mixwell._verdict.limits import Limits
from mixwell._verdict.wild_edges import heavy_tailed, starts_wild

# Anything else, such as a divergence, is no less a fault for having come early.
_SYMPTOMS = {"high_rhat", "high_rhat_inf", "low_ess"}
# Cuts are tried on the worst few variables, and only a promising one on the whole fit.
_PROBED_VARIABLES = 8
_FULL_CHECKS = 2
_BATCH = 5
# How many standard errors off a chain's start must be. Without this, some cut of a borderline
# fit would pass by luck.
_FAR = 5.0


def initial_transient(
    evidence: Evidence, findings: Sequence[Finding], passes: Callable[[Draws, Limits], bool]
) -> Iterator[Finding]:
    """Say how many draws to drop, if the verdict `passes` on the rest."""
    draws, limits = evidence.draws, evidence.limits
    failures = {finding.code for finding in findings if finding.severity == "fail"}
    if not failures <= _SYMPTOMS or draws.n_draws < 4 * MIN_DRAWS_FOR_ESS:
        return
    if not failures:
        yield from _wild_start(evidence, passes)
        return
    worst = np.argsort(-evidence.concern, kind="stable")[:_PROBED_VARIABLES]
    probed = draws.take(worst[evidence.varying[worst]])
    values = probed.to_numpy()
    lengths = _transient_lengths(values, evidence.threads)
    if not lengths.any():
        return

    # The probe holds each of its variables to the same level as the whole fit does.
    share = probed.n_variables / int(evidence.varying.sum())
    probe, probe_limits = Draws(values), replace(limits, alpha=limits.alpha * share, strict=False)
    cuts = _cuts(int(lengths.max()), draws.n_draws // 2)
    promising = (cut for cut in cuts if passes(probe.drop_burnin(cut), probe_limits))
    for cut in islice(promising, _FULL_CHECKS):
        if passes(draws.drop_burnin(cut), limits):
            order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
            yield _finding(draws, cut, tuple(probed.names[column] for column in order))
            return


def _wild_start(evidence: Evidence, passes: Callable[[Draws, Limits], bool]) -> Iterator[Finding]:
    draws, probed = evidence.draws, heavy_tailed(evidence)
    if probed.n_variables == 0:
        return
    values = probed.to_numpy()
    is_wild = starts_wild(values, evidence.threads)
    if not is_wild.any():
        return
    length = _BATCH * _core.mser(values, _BATCH, evidence.threads)[is_wild].max()
    cut = _cuts(max(int(length), 1), draws.n_draws // 2)[0]
    names = tuple(probed.names[column] for column in np.flatnonzero(is_wild.any(axis=0)))
    finding = _finding(draws, cut, names)
    message = f"The first draws of {some_of(names)} lie so far out that the mean and sd are wrong"
    if passes(draws.drop_burnin(cut), evidence.limits):
        yield replace(finding, message=f"{message}; the fit passes without the first {cut:,}.")
    else:
        advice = f"Drop {cut:,} draws from each chain, and run longer."
        yield replace(finding, message=f"{message}.", advice=advice)


def _transient_lengths(values: FloatArray, threads: int) -> FloatArray:
    """For each variable, the longest MSER cut among chains that start far off, or 0."""
    chains, length, _ = values.shape
    half = length // 2
    wanted = [Statistic(name) for name in ("mean", "sd", "time_bulk")]
    mean, sd, time = _core.statistics(values[:, half:], wanted, threads)
    counts = np.arange(1, half + 1)[:, np.newaxis]
    lengths = _BATCH * _core.mser(values, _BATCH, threads)
    with np.errstate(all="ignore"):
        # The last term is the error of `mean` itself.
        error = np.sqrt(np.minimum(time / counts, 1) + time / (chains * half))
        # Clipping keeps one draw from a heavy tail from passing for a whole start.
        scores = np.clip((values[:, :half] - mean) / sd, -2 * _FAR, 2 * _FAR)
        distance = np.abs(np.cumsum(scores, axis=1)) / counts / error
    is_cut = (counts >= _BATCH) & (counts <= lengths[:, np.newaxis])
    starts_far = (is_cut & (distance > _FAR)).any(axis=1)
    return np.asarray(np.where(starts_far, lengths, 0).max(axis=0))


def _cuts(estimate: int, most: int) -> list[int]:
    """List round numbers from `estimate` up to `most`. MSER tends to cut a little early."""
    step = 10 ** max(len(str(estimate)) - 2, 1)
    rounded = (math.ceil(estimate * factor / step) * step for factor in (1.2, 2, 4))
    return sorted({*(min(cut, most) for cut in rounded), most})


def _finding(draws: Draws, cut: int, names: tuple[str, ...]) -> Finding:
    total = draws.provenance.burnin_dropped + cut
    in_all = f", {total:,} in all" if total > cut else ""
    return Finding(
        "initial_transient",
        "fail",
        f"The fit fails only for its start, seen in {some_of(names)}: it passes without the "
        f"first {counted(cut, 'draw')} of each chain.",
        f"Drop {cut:,} {'more ' if in_all else ''}draws{in_all} (--burnin {total}), "
        "or lengthen warm-up.",
        names,
    )
