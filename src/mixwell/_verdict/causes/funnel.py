"""A scale whose terms crowd together as it shrinks, into a neck that the sampler hardly enters.

Many a sound fit has that shape, as when a non-centred model saves the centred terms. So a funnel
takes two things: a sign of trouble at one end of a parameter, and terms that narrow there.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mixwell import _core
from mixwell._base.forks import no_fork
from mixwell._base.text import shorten, some_of
from mixwell._base.types import FloatArray
from mixwell._draws.names import element_grid
from mixwell._verdict.alarm import Words
from mixwell._verdict.causes.case import Case, container_of
from mixwell._verdict.evidence import ranked
from mixwell._verdict.necks import acceptance_of
from mixwell._verdict.tuning import MEASURES

_MOST_SCALES, _MOST_CONTAINERS, _MOST_TERMS, _SAMPLED_DRAWS = 24, 12, 40, 2000
# Scales come alone or a few together, and terms in larger numbers.
_FEW_SCALES, _FEWEST_TERMS = 4, 3
# In a funnel, the terms' width has a rank correlation of `_FOLLOWS` with the scale. In the share
# `_NECK` of the draws at the scale's end, it falls to `_NARROW` times the usual. Samplers other
# than HMC give no further sign of trouble, so for them it must fall to `_VERY_NARROW`.
_FOLLOWS, _NECK, _NARROW, _VERY_NARROW = 0.55, 0.05, 0.6, 0.4
# Divergences gather if their mean normal score is this far out.
_GATHERED = 0.7
# In non-centred hierarchies, the acceptance at an end stays above 0.85 of the usual.
_STRUGGLES = 0.7
# Terms whose root mean square is this close to 1, where they are widest, are standardised already.
_STANDARD = 0.25


class Funnel(NamedTuple):
    scale: int
    side: int
    """-1 if the neck lies at the scale's low end, and 1 if at the high end, as for a precision."""
    terms: list[int]
    width: float
    """In the neck, as a share of the usual."""
    is_shared: bool
    """The terms crowd together, and not each around a value of its own such as its datum."""


def funnels(case: Case) -> list[Funnel]:
    """Find the funnels that trouble this fit, the narrowest first."""
    if not (case.shows_shapes and (troubled := list(_troubled_ends(case)))):
        return []
    per_chain = max(_SAMPLED_DRAWS // case.draws.n_chains, 2)
    scales = case.read([scale for scale, _ in troubled], per_chain)[:, 1:]
    scores = _core.rank_normalize(scales, False, case.threads)
    narrow = _NARROW if "divergent" in case.draws.stats else _VERY_NARROW
    found = []
    for group in _groups(case):
        sampled = group[:_MOST_TERMS]
        values, fits = case.read(sampled, per_chain), []
        for place, (scale, side) in enumerate(troubled):
            own = [index for index, column in enumerate(sampled) if column != scale]
            if len(own) >= _FEWEST_TERMS:
                follows, width, is_shared = _narrowing(
                    values[:, :, own], -side * scores[:, :, place], side
                )
                terms = [column for column in group if column != scale]
                fits += [(follows, Funnel(scale, side, terms, width, is_shared))] * (
                    width <= narrow
                )
        if fits and case.is_parameter(group[-1]):
            found.append(max(fits)[1])
    return sorted(found, key=lambda funnel: funnel.width)


def _troubled_ends(case: Case) -> Iterator[tuple[int, int]]:
    """Yield the parameters at whose low (-1) or high (1) end the sampler may have trouble."""
    evidence, stats = case.evidence, case.draws.stats
    few = [
        c for columns in case.containers.values() if len(columns) <= _FEW_SCALES for c in columns
    ]
    slowest = ranked(np.ones(case.draws.n_variables, bool), -evidence.least_ess)
    slow = list(case.parameters(slowest, _FEW_SCALES))
    columns = list(dict.fromkeys([*slow, *(c for c in few if not case.is_derived[c])]))
    columns = [column for column in columns if evidence.varying[0, column]][:_MOST_SCALES]
    if not columns:
        return
    is_slow = np.isin(columns, slow) & case.is_suspect[columns]
    is_troubled = np.zeros((2, len(columns)), bool)
    if "divergent" not in stats or evidence.has_low_ebfmi[0]:
        is_troubled |= is_slow
    if "divergent" in stats:
        values = case.whole(columns)
        scores = _core.rank_normalize(values, False, case.threads).reshape(-1, len(columns))
        if (divergent := stats["divergent"].ravel()).any():
            offsets = scores[divergent].mean(axis=0)
            is_troubled |= np.array([-offsets, offsets]) >= _GATHERED
        if (accepted := acceptance_of(stats)) is not None:
            accepted, count = accepted.ravel(), int(MEASURES.neck_share * accepted.size) + 1
            order = np.argsort(scores, axis=0)
            ends = accepted[np.array([order[:count], order[-count:]])].mean(axis=1)
            is_troubled |= ends < _STRUGGLES * accepted.mean()
        else:
            is_troubled |= is_slow
    for place, column in enumerate(columns):
        if is_troubled[:, place].any() and case.is_parameter(column):
            yield from ((column, side) for side in (-1, 1) if is_troubled[int(side > 0), place])


def _groups(case: Case) -> list[list[int]]:
    """List the containers that a scale may govern. Each column of a narrow matrix has its own."""
    groups = []
    for columns in case.containers.values():
        if len(columns) < _FEWEST_TERMS or case.is_derived[columns[0]]:
            continue
        grid = np.array(columns)[element_grid(case.names_of(columns))]
        if grid.ndim == 2 and min(grid.shape) <= _FEW_SCALES < max(grid.shape):
            parts = (grid if len(grid) <= _FEW_SCALES else grid.T).tolist()
        else:
            parts = [columns]
        groups += [[c for c in part if case.evidence.varying[0, c]] for part in parts]
    return [group for group in groups if len(group) >= _FEWEST_TERMS][:_MOST_CONTAINERS]


def _narrowing(terms: FloatArray, scores: FloatArray, side: int) -> tuple[float, float, bool]:
    """Give how closely the terms' width follows `scores`, and the last two fields of `Funnel`.

    Terms may crowd around one value, or around their neighbours in a series. Or each may crowd
    around a value of its own, which shows only in how far they move from one draw to the next.
    """
    best, is_shared, order = (0.0, 1.0), False, np.argsort(scores, axis=None)
    widest = terms[:, 1:].reshape(-1, terms.shape[2])[order[-len(order) // 10 :]]
    with np.errstate(all="ignore"):
        is_centred = abs(widest.mean()) < 2 * _STANDARD
        if side > 0 and is_centred and abs(np.square(widest).mean() ** 0.5 - 1) < _STANDARD:
            return *best, is_shared
        moves = np.diff(terms, axis=1)
        for each in (terms[:, 1:], np.diff(terms[:, 1:], axis=2), moves):
            widths = each.std(axis=2).ravel()[order]
            # A rejected draw does not move at all.
            widths = widths[widths > 0]
            if (count := int(_NECK * len(widths))) == 0:
                continue
            ranks = np.argsort(np.argsort(widths))
            with no_fork:
                follows = float(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1])
            left = np.sort(widths[:count])[count // 2] / np.sort(widths)[len(widths) // 2]
            is_shared |= follows >= _FOLLOWS and left <= _NARROW and each is not moves
            if follows >= _FOLLOWS and left < best[1]:
                best = follows, float(left)
    return *best, is_shared


def described(found: list[Funnel], case: Case) -> Words:
    def terms(funnel: Funnel) -> str:
        names = case.names_of(funnel.terms)
        container = container_of(names[0])
        is_all = len(names) == len(case.containers[container]) and "[" in names[0]
        return shorten(container, 40) if is_all else some_of(names, 2)

    scales = list(dict.fromkeys(funnel.scale for funnel in found))
    first, scale = found[0], shorten(case.evidence.names[scales[0]], 40)
    pairs = [f"{shorten(case.evidence.names[f.scale], 40)} with {terms(f)}" for f in found[1:3]]
    others = f" The same holds for {' and for '.join(pairs)}." if pairs else ""
    # A precision, or the log of a scale, is not the factor itself.
    is_sd = first.side < 0 and case["lowest"][first.scale] > 0
    advice = (
        f"Non-centre {' and '.join(dict.fromkeys(map(terms, found[:3])))}: sample standard terms, "
        f"and multiply them by {scale if is_sd and len(scales) == 1 else 'their sd'}."
    )
    if not first.is_shared:
        advice = (
            f"Integrate {terms(first)} out, or give {scale} a prior that keeps it from that end. "
            "Each term is pinned to a value of its own there, as to its datum."
        )
    return Words(
        f"A funnel: as {scale} {'falls' if first.side < 0 else 'rises'}, the spread of "
        f"{terms(first)} narrows to {first.width:.0%} of the usual, and the sampler has trouble "
        f"there. That end of {scale} may be too thinly sampled.{others}",
        advice,
        case.names_of(dict.fromkeys([*scales, *(c for funnel in found for c in funnel.terms)])),
        first.width,
    )
