"""Each entry of the tables, against what `python -m bench.predict.conformance` had of CmdStan."""

import gzip
import json
import re
from collections import defaultdict

import numpy as np
import pytest

from bench.predict.conformance.snippet import STORED, Snippet, program
from mixwell._base.errors import ReadError
from mixwell.predict._constraints import TYPES
from mixwell.predict._density import read_density
from mixwell.predict._functions import BUILT_IN
from mixwell.predict._syntax import parse
from mixwell.predict._tails import LOG_TAILS
from mixwell.predict._tape import NotUnderstoodError
from mixwell.predict._values import OPERATORS

STAN = defaultdict(list)
for stored in json.loads(gzip.decompress(STORED.read_bytes())):
    STAN[stored["snippet"]["entry"]].append((Snippet(**stored["snippet"]), stored["runs"]))


# Stan approximates the slope of the normal's log CDF, to about four digits.
ROUGH_SLOPE = re.compile(r"(std_)?normal(_lcdf| T)|ordered_probit_lpmf")
# Where Stan has lost its digits. test_density.py holds the distributions among these to SciPy.
STAN_IS_OFF = {
    "student_t_l?c?cdf": lambda point: abs(point).max() >= 1e8 or point[-1] == 1e-12,
    "neg_binomial_2(_log)?_lpmf": lambda point: point[-1] == 1e-12,
    "logistic T": lambda point: point[0] == 30,
    "cholesky_factor_corr": lambda point: abs(point).max() > 12,
}
STANS_SLOPE_IS_OFF = {
    "(std_)?normal(_lcdf| T)": lambda point: abs(point).max() >= 700 or point[0] in (7, -30),
    "corr_matrix": lambda point: abs(point).max() > 12,
}
# The forms that are never understood.
REFUSED = re.compile(r"~ (gamma|student_t)\(|real x1;.*ordered_probit_lpmf\(\{")


def of_parameters(tree, data, points):
    return np.column_stack(read_density(tree, "m.stan", data, "data")(points))


def of_data(tree, data, points):
    density = read_density(tree, "m.stan", data | {"p": points[0]}, "data")
    return density(np.zeros((1, 1)))[0][:, None]


def pieces(runs, evaluate):
    """Data take one point at a time, which is slow, so only the first run has all of its points."""
    for place, run in enumerate(runs):
        points, rows = np.array(run["points"], float), np.array(run["rows"], float)
        if evaluate is of_parameters:
            # A raw argument, such as a factor that is not triangular, has no agreed slope.
            yield run["data"], points, rows[:, :1] if run["data"]["is_raw"] else rows
        else:
            for i in range(1 if place else len(points)):
                yield run["data"], points[i : i + 1], rows[i : i + 1, :1]


def agree(snippet, point, ours, stans):
    def is_listed(table):
        return any(re.fullmatch(name, snippet.entry) and at(point) for name, at in table.items())

    if is_listed(STAN_IS_OFF):
        return True
    if not np.isfinite(stans[0]):
        # A rejection (NaN) and a density of 0 differ inside a mixture.
        if snippet.is_exact and np.isfinite(point).all():
            return np.array_equal(ours[0], stans[0], equal_nan=True)
        return not np.isfinite(ours[0])
    is_ordinary = np.all((abs(point) > 0.01) & (abs(point) < 4.5) & (abs(point - 1) > 1e-6))
    tolerance = 1e-8 if is_ordinary else 1e-4
    if not np.isclose(ours[0], stans[0], rtol=tolerance, atol=1e-10):
        return False
    has_no_slope = np.isin(point, [0, 1]).any() or is_listed(STANS_SLOPE_IS_OFF)
    if len(stans) == 1 or has_no_slope or not np.isfinite([*stans, *point]).all():
        return True
    # Near 0, what matters is the slope along the logarithm.
    own, theirs = (row[1:] * np.minimum(abs(point), 1) for row in (ours, stans))
    tolerance = 2e-4 if ROUGH_SLOPE.fullmatch(snippet.entry) else tolerance
    return np.allclose(own, theirs, rtol=tolerance, atol=tolerance * 0.1)


def faults(snippet, runs, evaluate):
    """Where we differ from Stan, or None if we refuse the snippet altogether."""
    tree, found, compared = parse(program([snippet], p_is_data=evaluate is of_data)), [], 0
    for data, points, stans in pieces(runs, evaluate):
        is_finite = np.isfinite(stans[:, 0])
        try:
            ours = evaluate(tree, data | {"which": 0}, points)
        except (NotUnderstoodError, ReadError) as error:
            is_degenerate = data["n"] == 0 or (data["n"], data["k"][0]) == (1, 0)
            may_refuse = is_degenerate or re.search("a parameter|too small|one outcome", str(error))
            if is_finite.any() and not may_refuse:
                found.append((data, error))
            continue
        # Given a single count, Stan's `poisson_log_glm` takes its factorial once for all rows.
        if is_finite.any() and (not snippet.is_exact or "poisson_log_glm_lpmf(k" in snippet.model):
            ours[:, 0] += stans[is_finite][0, 0] - ours[is_finite][0, 0]
        compared += len(points)
        found += [
            (data, point.tolist(), own.tolist(), theirs.tolist())
            for point, own, theirs in zip(points, ours, stans, strict=True)
            if not agree(snippet, point, own, theirs)
        ]
    return found if compared or found else None


def test_every_entry_of_the_tables_has_values_from_stan():
    entries = {*BUILT_IN, *OPERATORS, *TYPES, *(f"{name} T" for name in LOG_TAILS)} - {"int"}
    assert entries <= {*STAN}
    never_finite = {
        entry
        for entry, snippets in STAN.items()
        if not any(np.isfinite(row[0]) for _, runs in snippets for r in runs for row in r["rows"])
    }
    assert never_finite == {"positive_infinity", "negative_infinity", "not_a_number"}


@pytest.mark.slow
@pytest.mark.parametrize("entry", STAN)
def test_an_entry_has_stans_value_and_gradient(entry):
    for snippet, runs in STAN[entry]:
        ways = [of_parameters, of_data] if snippet.is_exact else [of_parameters]
        found = [faults(snippet, runs, evaluate) for evaluate in ways]
        assert ([] in found) != bool(REFUSED.search(snippet.model)), snippet.model
        assert not any(found), snippet.model
