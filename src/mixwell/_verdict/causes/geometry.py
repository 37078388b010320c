"""Shapes of a posterior that keep chains from mixing, and the chain that stands apart."""

import re
from dataclasses import replace

import numpy as np

from mixwell import _core
from mixwell._base.text import shorten, some_of
from mixwell._base.types import FloatArray
from mixwell._diagnostics.conventions import GROSS_RHAT, MIN_ESS_TO_JUDGE, TRADITIONAL_RHAT
from mixwell._draws.draws import Draws
from mixwell._verdict.alarm import Words, finding_of
from mixwell._verdict.causes.case import Case
from mixwell._verdict.evidence import ranked
from mixwell._verdict.finding import Finding

_SHORTEST = 50
# An index in brackets, or a number that ends a name, as in mu1 and mu_2.
_INDEX = re.compile(r"\[.*|[._]?\d+$")
_MAX_CONTAINERS, _MAX_ELEMENTS = 4, 200
# On a ridge, ranks are this closely tied. Ties any closer make one a function of the other.
_RIDGE_CORRELATION, _SAME_RANKS = 0.98, 1 - 1e-7
_FASTER_ACROSS = 5
# A runaway spans orders of magnitude up to a large size. Or it is vast, and has only a few
# effective draws in each chain.
_RUNAWAY_ORDERS, _RUNAWAY_SIZE = 2.0, 1e4
_VAST, _ADRIFT = 1e9, 3


def cause(case: Case) -> list[Finding]:
    """Give the first shape that fits, if any does."""
    evidence = case.evidence
    if evidence.draws < _SHORTEST or len(case.suspects) == 0:
        return []
    if not (case["ess_bulk"][case.suspects] < MIN_ESS_TO_JUDGE * evidence.chains / 4).any():
        return []
    for code, find in (
        ("label_switching", _label_switching),
        ("separate_modes", _separate_modes),
        ("ridge", _ridge),
        ("runaway", _runaway),
    ):
        if words := find(case):
            return [finding_of(code, words)]
    return []


def _parameters(case: Case) -> list[int]:
    """List the places among the suspects that are not the log density."""
    return [place for place, column in enumerate(case.suspects) if column != case.density]


def _label_switching(case: Case) -> Words | None:
    evidence, rhat = case.evidence, case["rhat"]
    if case.density is not None and rhat[case.density] > TRADITIONAL_RHAT:
        return None
    containers: dict[str, list[int]] = {}
    for column in ranked(case.is_suspect & (rhat > GROSS_RHAT), rhat).tolist():
        containers.setdefault(_INDEX.sub("", evidence.names[column]), []).append(column)
    tried = [c for c in containers.values() if 1 < len(c) <= _MAX_ELEMENTS][:_MAX_CONTAINERS]
    columns = []
    for elements in tried:
        left = np.fmax.reduce(case.figure("rhat", np.sort(case.read(elements), axis=2)))
        if left < min(GROSS_RHAT, 1 + (rhat[elements[0]] - 1) / 4):
            columns += elements
    if not columns:
        return None
    names = tuple(evidence.names[column] for column in columns)
    return Words(
        f"Labels are switched: chains disagree on {some_of(names)}, but agree once the elements "
        "of each draw are sorted.",
        "Order one of these containers in the model, or judge only quantities that ignore labels.",
        names,
        rhat[columns].max(),
        evidence.limits.rhat_fail,
    )


def _separate_modes(case: Case) -> Words | None:
    place = next(iter(_parameters(case)), 0)
    values = case.sample[:, :, place]
    ordered = np.sort(values, axis=1)
    low, middle, high = ordered[:, np.array([1, 10, 19]) * values.shape[1] // 20].T
    order = np.argsort(middle)
    below, above = np.maximum.accumulate(high[order]), np.minimum.accumulate(low[order][::-1])[::-1]
    groups = [
        np.sort(group) for group in np.split(order, np.flatnonzero(below[:-1] < above[1:]) + 1)
    ]
    if len(groups) < 2:
        return None
    if not all(case.figure("rhat", values[g, :, None])[0] < TRADITIONAL_RHAT for g in groups):
        return None
    groups.sort(key=len, reverse=True)
    density = None if case.density is None else case.read([case.density])[:, :, 0]

    def described(group: np.ndarray) -> str:
        chains = f"chain{'s' * (len(group) > 1)} {some_of((group + 1).tolist(), 4)}"
        height = "" if density is None else f" (lp__ {density[group].mean():.4g})"
        return f"{middle[group].mean():.3g} in {chains}{height}"

    columns = dict.fromkeys([case.suspects[place], *case.suspects[_parameters(case)]])
    names = tuple(case.evidence.names[column] for column in columns)
    more = f"; and so on, in {len(groups)} groups" if len(groups) > 3 else ""
    return Words(
        f"The chains sit in separate modes: {shorten(names[0], 40)} is near "
        f"{'; '.join(map(described, groups[:3]))}{more}.",
        "Remove the symmetry or the spurious mode by a prior or a constraint, or use a sampler "
        "that crosses between modes. The share of chains in a mode is not its probability.",
        names,
        case["rhat"][case.suspects[place]],
        case.evidence.limits.rhat_fail,
        np.sort(np.concatenate(groups[1:])),
    )


def _ridge(case: Case) -> Words | None:
    """Two slow variables are tied, and the sampler moves quickly across the tie."""
    places = _parameters(case)
    if len(places) < 2:
        return None
    scores = _core.rank_normalize(case.sample[:, :, places], False, case.threads)
    with np.errstate(all="ignore"):
        correlations = np.asarray(np.corrcoef(scores.reshape(-1, len(places)), rowvar=False))
    ties = np.where(np.abs(correlations) < _SAME_RANKS, np.abs(correlations), 0)
    first, second = sorted(
        np.unravel_index(ties.argmax(), ties.shape), key=lambda p: case.suspects[places[p]]
    )
    correlation = correlations[first, second]
    if ties[first, second] < _RIDGE_CORRELATION:
        return None
    across = scores[:, :, [first]] - np.sign(correlation) * scores[:, :, [second]]
    along = case.figure("ess_bulk", scores[:, :, [first]])[0]
    if not case.figure("ess_bulk", across)[0] > _FASTER_ACROSS * along:
        return None
    tied = dict.fromkeys([first, second, *np.flatnonzero(ties[first] >= _RIDGE_CORRELATION)])
    names = tuple(case.evidence.names[case.suspects[places[place]]] for place in tied)
    pair = f" {'plus' if correlation < 0 else 'minus'} a multiple of ".join(
        shorten(name, 40) for name in names[:2]
    )
    return Words(
        f"A ridge: {some_of(names)} move only together (rank correlation {correlation:.7g}). The "
        f"draws pin down {pair}, or the like, and little else of them.",
        "Fix or drop one of them, give them informative priors, or centre the predictors.",
        names,
        abs(correlation),
        _RIDGE_CORRELATION,
    )


def _runaway(case: Case) -> Words | None:
    places = _parameters(case)
    if not places:
        return None
    sizes = np.sort(np.abs(case.sample[:, :, places]).reshape(-1, len(places)), axis=0)
    low, high = sizes[len(sizes) // 10], sizes[-1 - len(sizes) // 10]
    with np.errstate(all="ignore"):
        orders = np.log10(high) - np.log10(low)
    is_adrift = case["ess_bulk"][case.suspects[places]] < _ADRIFT * case.evidence.chains
    is_vast = is_adrift & (high > _VAST) & (high / 2 > low)
    flagged = is_vast | ((high > _RUNAWAY_SIZE) & (low > 0) & (orders >= _RUNAWAY_ORDERS))
    if not flagged.any():
        return None
    found = ranked(flagged, high)
    names = tuple(case.evidence.names[case.suspects[places[place]]] for place in found)
    return Words(
        f"A runaway in {some_of(names)}: its size wanders from {low[found[0]]:.2g} to "
        f"{high[found[0]]:.2g}, as when neither the data nor the prior bound it.",
        "Give it a proper, weakly informative prior. In a regression, look for separation.",
        names,
        high[found[0]],
    )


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
    message = f"{finding.message} Chain {chain + 1} stands apart; the others agree."
    return replace(finding, message=message, chains=(chain + 1,))


def _oddest(values: FloatArray, threads: int) -> int:
    """Give the chain whose ranks are furthest from uniform."""
    scores = np.sort(_core.rank_normalize(values, False, threads)[:, :, 0], axis=1)
    usual = np.sort(scores, axis=0)[(len(scores) - 1) // 2 : len(scores) // 2 + 1].mean(axis=0)
    return int(np.square(scores - usual).sum(axis=1).argmax())
