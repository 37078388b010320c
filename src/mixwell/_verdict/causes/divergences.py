"""Where divergences gather, and whether smaller steps will cure them."""

import math
from dataclasses import replace

import numpy as np

from mixwell._base.text import shorten
from mixwell._diagnostics.hmc import divergence_places
from mixwell._verdict import chance, settings
from mixwell._verdict.causes.case import Case
from mixwell._verdict.finding import Finding

# Divergences gather where their mean normal score is this far out, and beyond chance.
_LEAST_OFFSET, _LEVEL = 0.6, 0.02
# Smaller steps cure a few. More than this share marks a region that no step size can cross.
_CURABLE_SHARE = 0.03
_REGION_SHARE = 0.75


def located(finding: Finding, case: Case, mixes_badly: bool) -> Finding:
    draws, source = case.draws, case.draws.provenance
    flags = draws.stats.get("divergent")
    count = 0 if flags is None else int(np.count_nonzero(flags))
    column, side = _where(case, count)
    is_lasting = (
        (finding.value or 0) > _CURABLE_SHARE * case.evidence.sampled_draws
        or (mixes_badly and column is not None)
        or settings.has_smallest_steps(source)
    )
    if finding.severity == "fail" and is_lasting:
        advice = "Reparameterise: non-centre hierarchical terms, and declare every bound."
        finding = replace(finding, advice=advice, next_step="change_model")
    if flags is None or column is None:
        return finding

    name = case.evidence.names[column]
    values = side * draws.take([column]).to_numpy()[:, :, 0]
    edge = np.sort(values[flags])[math.floor(count * (1 - _REGION_SHARE))]
    region = f"{shorten(name, 40)} is {side * edge:.3g} or {'more' if side > 0 else 'less'}"
    message = (
        f"{finding.message} They gather where {region}: {np.mean(values[flags] >= edge):.0%} of "
        f"them, in {100 * np.mean(values >= edge):.2g}% of the draws."
    )
    if finding.next_step == "change_model":
        finding = replace(
            finding,
            advice=f"Reparameterise around {shorten(name, 40)}. If it is a scale, non-centre the "
            "terms that it governs; if it meets a bound there, declare that bound.",
        )
    return replace(finding, message=message, variables=(name,))


def _where(case: Case, count: int) -> tuple[int | None, int]:
    """Give the variable in which the divergences lie furthest to one side, and that side."""
    least = chance.normal_limit(_LEVEL / 2 / case.evidence.tested) / math.sqrt(max(count, 1))
    if not 1 < count < case.evidence.size:
        return None, 0
    offsets, _ = divergence_places(case.draws, case.threads)
    sizes = np.nan_to_num(np.abs(offsets))
    column = int(sizes.argmax())
    if sizes[column] < max(least, _LEAST_OFFSET):
        return None, 0
    return column, 1 if offsets[column] > 0 else -1
