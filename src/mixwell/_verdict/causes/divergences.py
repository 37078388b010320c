"""Where divergences gather, and whether smaller steps will cure them."""

import math
from dataclasses import replace

import numpy as np

from mixwell._base.text import shorten
from mixwell._diagnostics.hmc import RANKED_DRAWS, divergence_places
from mixwell._verdict import chance, settings
from mixwell._verdict.causes.case import Case
from mixwell._verdict.finding import Finding

# Divergences gather where their normal scores are this far out or this wide, beyond chance.
_LEAST_OFFSET, _LEAST_SPREAD, _LEVEL = 0.6, 1.15, 0.02
# Smaller steps cure a few. More than this share marks a region that no step size can cross.
_CURABLE_SHARE = 0.03
_REGION_SHARE = 0.75


def located(finding: Finding, case: Case, mixes_badly: bool) -> Finding:
    column, side = _where(case)
    name = "" if column is None else shorten(case.evidence.names[column], 40)
    is_lasting = (
        (finding.value or 0) > _CURABLE_SHARE * case.evidence.sampled_draws
        or (mixes_badly and column is not None)
        or settings.has_smallest_steps(case.draws.provenance)
    )
    if finding.severity == "fail" and is_lasting:
        advice = (
            f"Reparameterise around {name}. If it is a scale, non-centre the terms that it "
            "governs; if it meets a bound, declare that bound."
            if name
            else "Reparameterise: non-centre hierarchical terms, and declare every bound."
        )
        finding = replace(finding, advice=advice, next_step="change_model")
    if column is None:
        return finding
    where = f"They come from far out on both sides of {name}, as when trajectories hit a bound."
    if side:
        values = side * case.draws.take([column]).to_numpy()[:, :, 0]
        own = np.sort(values[case.draws.stats["divergent"]])
        edge = own[math.floor(len(own) * (1 - _REGION_SHARE))]
        where = (
            f"They gather where {name} is {side * edge:.3g} or {'more' if side > 0 else 'less'}: "
            f"{np.mean(own >= edge):.0%} of them, in {100 * np.mean(values >= edge):.2g}% of the "
            "draws."
        )
    names = (case.evidence.names[column],)
    return replace(finding, message=f"{finding.message} {where}", variables=names)


def _where(case: Case) -> tuple[int | None, int]:
    """Give the variable in which the divergences stand out most, and its side: 0 for both."""
    count = int(np.count_nonzero(case.draws.stats["divergent"]))
    if not 1 < count < case.evidence.size:
        return None, 0
    error = math.sqrt(1 / min(count, RANKED_DRAWS) + 1 / RANKED_DRAWS)
    by_chance = chance.normal_limit(_LEVEL / 2 / case.evidence.tested[0]) * error
    offsets, spreads = np.nan_to_num(divergence_places(case.draws, case.threads))
    if abs(offsets[column := int(np.abs(offsets).argmax())]) >= max(by_chance, _LEAST_OFFSET):
        return column, 1 if offsets[column] > 0 else -1
    # A draw is where its trajectory began. One that swings far enough to diverge may begin at
    # either end.
    if spreads[column := int(spreads.argmax())] >= max(1 + by_chance / 2**0.5, _LEAST_SPREAD):
        return column, 0
    return None, 0
