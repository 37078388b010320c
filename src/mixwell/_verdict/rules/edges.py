"""Rules about draws that are too few to show in R-hat or ESS, and still spoil the mean or sd.

Each asks two things: that chance does not explain the draws, and that they matter.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from mixwell._base.text import some_of
from mixwell._base.types import Flags, FloatArray
from mixwell._diagnostics.tails import chi_square_limit
from mixwell._verdict.alarm import Alarm, Words
from mixwell._verdict.evidence import Evidence, in_any
from mixwell._verdict.tuning import MEASURES, TUNING

_BLOWN_UP = "Look for a chain that blew up, or for rows that the sampler never filled."


def _is_wild(evidence: Evidence, where: str, draws: int, level: float) -> Flags:
    """Mark the variables in which one of so many `draws` lies beyond the reach of the others."""
    matters = evidence[f"{where}_effect"] >= TUNING.wild_effect
    limit = evidence.limit_for_each(lambda each: math.log(draws / each), level)
    return np.asarray(matters & (evidence[f"{where}_rarity"] > limit))


def has_bad_start(evidence: Evidence) -> Flags:
    """Mark the variables in which a chain starts outside the later draws, and not by chance."""
    flagged, level = evidence["start_effect"] >= TUNING.harmless_sds, evidence.level("start") / 2
    tail = partial(chi_square_limit, degrees=evidence.chains)
    # The kernel tries the first 1, 2, 4, ... draws, up to the whole edge.
    lengths = max((evidence.draws // MEASURES.edge_parts).bit_length(), 1)
    lingers = evidence["start_chi_square"] > evidence.limit_for_each(tail, level / lengths)
    return np.asarray(flagged & (lingers | _is_wild(evidence, "start", evidence.chains, level)))


def _words(
    evidence: Evidence, flagged: Flags, effect: FloatArray, limit: float, what: str, advice: str
) -> Words:
    names, largest = evidence.worst_first(flagged, effect), effect[flagged].max()
    size = f"{largest:.2g} sd" if largest < 100 else "over 100 sd"
    message = f"{what} far out in {some_of(names)}, which moves the mean or sd by {size}."
    return Words(message, advice, names, largest, limit)


def start(evidence: Evidence) -> Iterator[Alarm]:
    if not evidence.most["start_effect"] >= TUNING.harmless_sds:
        return
    flagged, effect = has_bad_start(evidence), evidence["start_effect"]
    details = TUNING.harmless_sds, "The chains start", "Drop the first draws, or lengthen warm-up."
    words = partial(_words, evidence, flagged, effect, *details)
    yield Alarm("initial_transient", in_any(flagged), words)


def _has_wild_end(evidence: Evidence) -> Flags:
    return _is_wild(evidence, "end", evidence.chains, evidence.level("end"))


def end(evidence: Evidence) -> Iterator[Alarm]:
    if not evidence.most["end_effect"] >= TUNING.wild_effect:
        return
    flagged, effect = _has_wild_end(evidence), evidence["end_effect"]
    details = TUNING.wild_effect, "A chain ends", _BLOWN_UP
    yield Alarm("wild_end", in_any(flagged), partial(_words, evidence, flagged, effect, *details))


def cut_rows(evidence: Evidence) -> Iterator[Alarm]:
    """Rows beyond the shortest chain enter no figure, so a blow-up there would go unseen."""
    if "cut_lowest" not in evidence.figures:
        return

    def reach(low: str, high: str) -> FloatArray:
        median = evidence["median"]
        return np.asarray(np.maximum(median - evidence[low], evidence[high] - median))

    with np.errstate(all="ignore"):
        kept, far = reach("lowest", "highest"), reach("cut_lowest", "cut_highest")
        # The farthest of n draws from a tail of index k is (n / 10)^k times as far as a tenth.
        index = np.log(kept / reach("q5", "q95")) / math.log(max(evidence.size / 10, 2))
        beyond = far / kept
        flagged = np.log(beyond) > TUNING.cut_tail_reach * np.maximum(index, MEASURES.lightest_tail)
    flagged &= evidence.varying & np.isfinite(far) & evidence.is_long_enough

    def words() -> Words:
        names, largest = evidence.worst_first(flagged, beyond), beyond[flagged].max()
        return Words(
            f"In the rows cut from longer chains, {some_of(names)} lies {largest:.2g} times as far "
            "out as any judged draw.",
            _BLOWN_UP,
            names,
            largest,
        )

    yield Alarm("wild_end", in_any(flagged), words)


def lone_draw(evidence: Evidence) -> Iterator[Alarm]:
    if not evidence.most["lone_effect"] >= TUNING.wild_effect:
        return
    flagged = _is_wild(evidence, "lone", evidence.size, evidence.limits.alpha)
    flagged &= ~has_bad_start(evidence) & ~_has_wild_end(evidence)
    advice = "Find that draw. If it is genuine, report quantiles in place of the mean and sd."
    details = TUNING.wild_effect, "One draw lies", advice
    words = partial(_words, evidence, flagged, evidence["lone_effect"], *details)
    yield Alarm("wild_draw", in_any(flagged), words)
