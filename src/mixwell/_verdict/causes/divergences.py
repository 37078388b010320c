"""Where divergences gather, and whether smaller steps will cure them."""

import math
from dataclasses import replace

import numpy as np

from mixwell._base.text import shorten
from mixwell._base.types import FloatArray
from mixwell._diagnostics.hmc import RANKED_DRAWS, divergence_places
from mixwell._verdict import chance, settings
from mixwell._verdict.causes.case import Case
from mixwell._verdict.evidence import ranked
from mixwell._verdict.finding import Finding
from mixwell._verdict.necks import acceptance_of

# Divergences gather in a variable if their normal scores have this mean or this sd, and a test at
# this level says that chance does not explain it.
_LEAST_OFFSET, _LEAST_SPREAD, _LEVEL = 0.6, 1.15, 0.02
# Smaller steps cure a few. More than this share marks a region that no step size can cross.
_CURABLE_SHARE = 0.03
_REGION_SHARE = 0.75
# A density ends abruptly if its outermost 1% spans under this share of what the next 9% do. For a
# normal tail it is about 1.2, and for a flat one 0.11.
_ABRUPT = 0.45
# Such an end is a wall if the outer tenth of the draws has `_CROWDED` times its share of at least
# `_FEWEST_AT_WALL` divergences. The sampler must also accept at `_STILL_ACCEPTED` times its usual
# rate there, since in the neck of a funnel it accepts far less.
_CROWDED, _FEWEST_AT_WALL, _STILL_ACCEPTED = 1.8, 20, 0.5
_MOST_WALLS = 16


def located(finding: Finding, case: Case) -> Finding:
    """Say where the divergences come from. If no setting will cure them, say what will."""
    if finding.code != "divergences" or finding.severity != "fail":
        return finding
    count, source = int(finding.value or 0), case.draws.provenance
    offsets = spreads = np.zeros(case.draws.n_variables)
    if 1 < np.count_nonzero(case.draws.stats["divergent"]) < case.evidence.size:
        offsets, spreads = np.nan_to_num(divergence_places(case.draws, case.threads))
    if count >= _FEWEST_AT_WALL and (wall := _wall(case, np.abs(offsets) + spreads)):
        column, edge = wall
        name = shorten(case.evidence.names[column], 40)
        return replace(
            finding,
            message=f"{finding.message} The density of {name} ends abruptly near {edge:.3g}, "
            "and trajectories diverge there.",
            advice=f"Declare that bound of {name}, so that the sampler never crosses it.",
            variables=case.names_of([column]),
            next_step="change_model",
        )
    if place := _place(case, offsets, spreads):
        where = _described(case, *place)
        names = case.names_of(place[:1])
        finding = replace(finding, message=f"{finding.message} {where}", variables=names)
    is_many = count > _CURABLE_SHARE * case.evidence.sampled_draws and not source.is_adaptation_off
    if is_many or settings.has_smallest_steps(source):
        around = f" around {shorten(finding.variables[0], 40)}" if place else ""
        advice = (
            f"Reparameterise{around}, or use priors that rule out the extremes: smaller steps "
            "are unlikely to be enough."
        )
        return replace(finding, advice=advice, next_step="change_model")
    return finding


def _wall(case: Case, oddness: FloatArray) -> tuple[int, float] | None:
    """Give the parameter that meets an undeclared bound, and where."""
    # A chain that mixes badly leaves edges of its own.
    columns = list(case.parameters(ranked(~case.is_suspect, oddness), _MOST_WALLS))
    divergent, accepted = case.draws.stats["divergent"], acceptance_of(case.draws.stats)
    walls = []
    for column, values in zip(columns, np.moveaxis(case.whole(columns), 2, 0), strict=True):
        ordered = np.sort(values, axis=None)
        distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
        if len(distinct) < RANKED_DRAWS:
            continue
        for side in (1, -1):
            edge, near, far = (
                side * distinct[::side][[0, len(distinct) // 100, len(distinct) // 10]]
            )
            if not (slope := (near - edge) / (far - near)) < _ABRUPT:
                continue
            is_outer = side * values <= far
            is_crowded = divergent[is_outer].mean() >= _CROWDED * divergent.mean()
            is_neck = accepted is not None and (
                accepted[side * values <= near].mean() < _STILL_ACCEPTED * accepted.mean()
            )
            if is_crowded and not is_neck:
                walls.append((slope, column, side * edge))
    return min(walls)[1:] if walls else None


def _place(case: Case, offsets: FloatArray, spreads: FloatArray) -> tuple[int, int] | None:
    """Give the parameter in which the divergences stand out most, and its side: 0 for both."""
    count = max(int(np.count_nonzero(case.draws.stats["divergent"])), 1)
    error = math.sqrt(1 / min(count, RANKED_DRAWS) + 1 / RANKED_DRAWS)
    # Quantities that are saved beside the parameters must not move the limit.
    tested = max(int(np.count_nonzero(case.evidence.varying[0] & ~case.is_derived)), 1)
    by_chance = chance.normal_limit(_LEVEL / 2 / tested) * error
    is_far = np.abs(offsets) >= max(by_chance, _LEAST_OFFSET)
    for column in case.parameters(ranked(is_far, np.abs(offsets)), 1):
        return column, 1 if offsets[column] > 0 else -1
    # A draw is where its trajectory began. One that swings far enough to diverge may begin at
    # either end.
    is_wide = spreads >= max(1 + by_chance / 2**0.5, _LEAST_SPREAD)
    return next(((column, 0) for column in case.parameters(ranked(is_wide, spreads), 1)), None)


def _described(case: Case, column: int, side: int) -> str:
    name = shorten(case.evidence.names[column], 40)
    if not side:
        return f"They come from far out on both sides of {name}."
    values = side * case.whole([column])[:, :, 0]
    own = np.sort(values[case.draws.stats["divergent"]])
    edge = own[math.floor(len(own) * (1 - _REGION_SHARE))]
    return (
        f"They gather where {name} is {side * edge:.3g} or {'more' if side > 0 else 'less'}: "
        f"{np.mean(own >= edge):.0%} of them, in {100 * np.mean(values >= edge):.2g}% of the draws."
    )
