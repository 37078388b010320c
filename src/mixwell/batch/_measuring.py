"""From the rows that count to the table of a study."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from mixwell._base.errors import InputError
from mixwell.batch._conditions import METHOD, Conditions, Values, in_order
from mixwell.batch._performance import MEASURES, Difference, Figures, Performance, scores
from mixwell.batch._roll import COSTS, Roll
from mixwell.batch._study import DIFFERENCE, PASSED_ONLY, STEPS, Condition, Study
from mixwell.sbc._calibration import Calibration, calibration_of
from mixwell.sbc._moments import Moments
from mixwell.sbc._ranks import LEVELS, Ranked
from mixwell.sbc._tally import Tally, shared_level

_TAKEN = {
    *("variable", "fits", "passed", "unreadable", "pass_rate", "estimates", "calibration"),
    *("p_value", "baseline", "pairs", *STEPS, *COSTS, *MEASURES),
}


def check_fields(by: Conditions) -> None:
    for name in by.fields:
        stem = name.removesuffix("_se").removesuffix(DIFFERENCE).removesuffix(PASSED_ONLY)
        if name in _TAKEN or stem in _TAKEN:
            raise InputError(f"by has {{{name}}}, which is a column of the table; rename it")


def pooled_calibration(roll: Roll) -> Calibration | None:
    """Test all the fits of a roll without conditions, keeping every rank."""
    if (settings := roll.truth_settings()) is None:
        return None
    if not (parts := list(roll.fits((), by_name=False))):
        return None
    names = parts[0].figures.variable
    figures = map(np.concatenate, zip(*(part.figures[1:] for part in parts), strict=True))
    passed = np.concatenate([part.passed for part in parts])
    unread = sum(count for _, _, count in roll.outcomes(())) - len(passed)
    fixed, alpha = settings
    return calibration_of(
        Ranked(names, *figures), passed, LEVELS, alpha, fixed=fixed, unread=unread
    )


def study_of(roll: Roll) -> Study:
    settings = roll.truth_settings()
    fixed, alpha = settings or (True, math.nan)
    conditions = roll.conditions()
    counts = {values: _counts(roll, values) for values in conditions}
    conditions = [values for values in conditions if counts[values]["fits"]]
    baseline = _baseline(roll.by, conditions)
    measured = {}
    for values in conditions if settings else ():
        if names := roll.variables(values):
            measured[values] = _measured(roll, values, names, fixed)
    level = shared_level(alpha, [tally for tally, _ in measured.values()])

    def condition(values: Values) -> Condition:
        if values not in measured:
            return Condition(values, roll.by.label(values), counts[values], (), {}, None)
        tally, figures = measured[values]
        test = None if fixed else tally.test(level, counts[values]["fits"] - tally.fits)
        if test:
            figures["p_value"] = test.p_values
        if baseline is not None:
            place = roll.by.fields.index(METHOD)
            other = (*values[:place], baseline, *values[place + 1 :])
            if other != values and other in measured:
                figures |= _difference(roll, values, other, len(tally.names))
        return Condition(values, roll.by.label(values), counts[values], tally.names, figures, test)

    found = tuple(map(condition, conditions))
    return Study(roll.by.fields, found, baseline, None if fixed else alpha)


def _counts(roll: Roll, values: Values) -> dict[str, Any]:
    outcomes, unreadable = Counter[str | None](), 0
    for outcome, is_judged, count in roll.outcomes(values):
        outcomes[outcome] += count
        unreadable += 0 if is_judged else count
    costs = Moments(np.empty((0, len(COSTS))))
    for some in roll.costs(values):
        costs.add(some)
    fits = outcomes.total()
    rate = outcomes["pass"] / max(fits, 1)
    return {
        "fits": fits,
        "passed": outcomes["pass"],
        "unreadable": unreadable,
        "pass_rate": rate,
        "pass_rate_se": math.sqrt(rate * (1 - rate) / max(fits, 1)),
        # Rows of 0.1.0 have no next step.
        **{step: None if outcomes[None] else outcomes[step] for step in STEPS},
        **dict(_with_errors(costs)),
    }


def _with_errors(costs: Moments) -> Iterator[tuple[str, float]]:
    for name, mean, error in zip(COSTS, costs.mean.tolist(), costs.error.tolist(), strict=True):
        yield from [(name, mean), (f"{name}_se", error)]


def _baseline(by: Conditions, conditions: list[Values]) -> str | None:
    methods = set(filter(None, map(by.method_of, conditions)))
    if len(methods) < 2:
        return None
    return by.baseline or min(methods, key=lambda method: in_order((method,)))


def _measured(
    roll: Roll, values: Values, names: tuple[str, ...], fixed: bool
) -> tuple[Tally, Figures]:
    tally = Tally(names, LEVELS, fixed)
    every, passing = Performance(len(names)), Performance(len(names))
    for figures, passed in roll.fits(values):
        every.add(found := scores(figures))
        passing.add(found[passed])
        if not fixed:
            tally.add(figures)
    tally.close()
    return tally, {
        "estimates": every.count,
        **every.figures(),
        f"estimates{PASSED_ONLY}": passing.count,
        **_renamed(passing.figures(), PASSED_ONLY),
    }


def _difference(roll: Roll, values: Values, other: Values, variables: int) -> Figures:
    difference = Difference(variables)
    for ours, theirs in roll.pairs(values, other):
        difference.add(ours.figures, theirs.figures)
    return {"pairs": difference.count, **_renamed(difference.figures(), DIFFERENCE)}


def _renamed(figures: Figures, ending: str) -> Figures:
    return {
        f"{name}{ending}{error}": figures[f"{name}{error}"]
        for name in MEASURES
        for error in ("", "_se")
    }
