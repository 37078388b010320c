"""Shapes of a posterior that keep chains from mixing."""

import numpy as np

from mixwell import _core
from mixwell._base.forks import no_fork
from mixwell._base.text import shorten, some_chains, some_of
from mixwell._diagnostics.conventions import GROSS_RHAT, MIN_ESS_TO_JUDGE, TRADITIONAL_RHAT
from mixwell._verdict.alarm import Words, finding_of
from mixwell._verdict.causes.case import Case, container_of
from mixwell._verdict.causes.chains import have_unequal_densities
from mixwell._verdict.evidence import ranked
from mixwell._verdict.finding import Finding

_MAX_CONTAINERS, _MAX_ELEMENTS = 4, 200
# On a ridge, ranks are this closely tied. Ties any closer make one a function of the other.
_RIDGE_CORRELATION, _SAME_RANKS = 0.98, 1 - 1e-7
# HMC that is well tuned copes with a looser tie than this, so warm-up may be to blame for one.
_SHARP_CORRELATION = 0.999
# Along a ridge the ESS is under this share of the draws, and across it this many times greater.
_CREEPS, _FASTER_ACROSS = 0.05, 5
# A parameter runs away if its size spans this many orders of magnitude, and reaches this size.
_RUNAWAY_ORDERS, _RUNAWAY_SIZE = 2.0, 1e4
# So does one with only `_ADRIFT` effective draws in each chain, if it reaches `_VAST`. The smaller
# size is enough if the share `_NEVER_TURN` of the trajectories reach the depth limit.
_VAST, _ADRIFT, _NEVER_TURN = 1e9, 3, 0.1


def cause(case: Case) -> Finding | None:
    """Give the first shape that fits, if any does."""
    evidence = case.evidence
    if not case.shows_shapes or len(case.suspects) == 0:
        return None
    if not (case["ess_bulk"][case.suspects] < MIN_ESS_TO_JUDGE * evidence.chains / 4).any():
        return None
    for code, find in (
        ("label_switching", _label_switching),
        ("separate_modes", _separate_modes),
        ("ridge", _ridge),
        ("runaway", _runaway),
    ):
        if words := find(case):
            return finding_of(code, words)
    return None


def outlasts_warmup(shape: Finding) -> bool:
    """Tell whether a shape is too extreme for a short warm-up to have caused it."""
    least = {"ridge": _SHARP_CORRELATION, "runaway": _VAST}.get(shape.code, np.inf)
    return (shape.value or 0) >= least


def _parameters(case: Case) -> list[int]:
    """List the places among the suspects that are not known to be derived."""
    return list(np.flatnonzero(~case.evidence.is_derived()[case.suspects]).tolist())


def _label_switching(case: Case) -> Words | None:
    evidence, rhat = case.evidence, case["rhat"]
    if have_unequal_densities(case):
        return None
    containers: dict[str, list[int]] = {}
    for column in ranked(case.is_suspect & ~case.is_derived & (rhat > GROSS_RHAT), rhat).tolist():
        containers.setdefault(container_of(evidence.names[column]), []).append(column)
    tried = [c for c in containers.values() if 1 < len(c) <= _MAX_ELEMENTS][:_MAX_CONTAINERS]
    columns = []
    for elements in tried:
        left = np.fmax.reduce(case.figure("rhat", np.sort(case.read(elements), axis=2)))
        if left < min(GROSS_RHAT, 1 + (rhat[elements[0]] - 1) / 4) and case.is_parameter(
            elements[0]
        ):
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
    # A discrete variable may stand still in each mode, and so cannot show that it mixes there.
    moves = case["constant_chains"][case.suspects] == 0
    place = next((place for place in _parameters(case) if moves[place]), 0)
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
    density, labels = case.density, case.draws.provenance.chain_labels

    def described(group: np.ndarray) -> str:
        chains = f"chain{'s' * (len(group) > 1)} {some_chains(labels, group, 4)}"
        height = "" if density is None else f" (log density {density[group].mean():.4g})"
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
    with no_fork, np.errstate(all="ignore"):
        correlations = np.asarray(np.corrcoef(scores.reshape(-1, len(places)), rowvar=False))
    ties = np.where(np.abs(correlations) < _SAME_RANKS, np.abs(correlations), 0)
    # A quantity that is computed from a parameter is tied to it too, and that is no ridge.
    for place in np.flatnonzero((ties >= _RIDGE_CORRELATION).any(axis=0)):
        if not case.is_parameter(case.suspects[places[place]]):
            ties[place] = ties[:, place] = 0
    first, second = sorted(
        np.unravel_index(ties.argmax(), ties.shape), key=lambda p: case.suspects[places[p]]
    )
    correlation = correlations[first, second]
    if ties[first, second] < _RIDGE_CORRELATION:
        return None
    across = scores[:, :, [first]] - np.sign(correlation) * scores[:, :, [second]]
    along = case.figure("ess_bulk", scores[:, :, [first]])[0]
    if along > _CREEPS * case.evidence.size:
        return None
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
    # Trajectories that never turn back show a flat direction, before the draws have got far.
    hits = case.evidence.hmc.max_treedepth_hits
    is_flat = hits is not None and hits.sum() > _NEVER_TURN * case.evidence.size
    is_vast = is_adrift & (high > (_RUNAWAY_SIZE if is_flat else _VAST)) & (high / 2 > low)
    flagged = is_vast | ((high > _RUNAWAY_SIZE) & (low > 0) & (orders >= _RUNAWAY_ORDERS))
    found = [p for p in ranked(flagged, high) if case.is_parameter(case.suspects[places[p]])]
    if not found:
        return None
    names = tuple(case.evidence.names[case.suspects[places[place]]] for place in found)
    return Words(
        f"A runaway in {some_of(names)}: its size wanders from {low[found[0]]:.2g} to "
        f"{high[found[0]]:.2g}, as when neither the data nor the prior bound it.",
        "Give it a proper, weakly informative prior. In a regression, look for separation.",
        names,
        high[found[0]],
    )
