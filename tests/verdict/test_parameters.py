"""Parameters get the blame, and quantities that are computed from them never do."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

import mixwell
from mixwell import Draws, Provenance
from mixwell._verdict.causes.functions import is_function
from mixwell._verdict.parameters import known_as_derived
from support.chains import ar1
from support.hierarchies import gibbs_hierarchy

DATA = Path(__file__).parent / "data"
SHAPE = (4, 1000)
FUNCTIONS = {
    "nearly a copy": lambda a, b: a + 0.01 * b,
    "sum": lambda a, b: 2 * a - b,
    "product": lambda a, b: a * b,
    "exponential": lambda a, b: np.exp(a / 2 + b / 10),
    "square": lambda a, b: (a - 0.3) ** 2,
    "logistic": lambda a, b: 1 / (1 + np.exp(-a - 0.1 * b)),
    "monotone": lambda a, b: np.arctan(5 * a),
}


def scalars(source):
    draws = mixwell.read(source)
    return {name: draws[name] for name in draws.names} | draws.stats


@cache
def failing(kind):
    rng = np.random.default_rng(0)
    fast = {name: ar1(rng, 0.2, SHAPE) for name in ("b", "c")}
    match kind:
        case "slow":
            return {"a": ar1(rng, 0.97, SHAPE), **fast}
        case "modes":
            return {"a": ar1(rng, 0.2, SHAPE) + np.array([[0], [9], [9], [0]]), **fast}
        case "start":
            return {"a": ar1(rng, 0.2, SHAPE) + 12 * 0.9 ** np.arange(1000), **fast}
        case "Gibbs funnel":
            return scalars(gibbs_hierarchy(rng, spread=0.3))
        case "funnel":
            return scalars(mixwell.example("eight_schools_centered"))
    return scalars(DATA / f"{kind}.npz")


def blame(fit):
    report = mixwell.diagnose(fit)
    first = report.findings[0]
    is_cause = any(finding.cause == first.code for finding in report.findings)
    return first.code if is_cause else None, first.variables[0], report.next_step


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "kind",
    [
        "slow",
        "modes",
        "start",
        "Gibbs funnel",
        "funnel",
        "ridge",
        "label_switching",
        "separation",
        "wall",
    ],
)
def test_appending_smooth_functions_changes_no_cause_lead_or_step(kind, seed):
    fit, rng = failing(kind), np.random.default_rng(seed)
    before = blame(fit)
    others = [name for name in mixwell.read(fit).names if name not in (before[1], "lp__")]

    def standard(name):
        low, middle, high = np.quantile(fit[name], [0.02, 0.5, 0.98])
        return 4 * (fit[name] - middle) / (high - low)

    added = {
        str(name): FUNCTIONS[name](standard(before[1]), standard(rng.choice(others)))
        for name in rng.choice(list(FUNCTIONS), 3, replace=False)
    }
    _, *rest = after = blame(fit | added)
    # A function may mix badly enough to fail too, where its cause had no symptom before.
    assert after == before or (
        before[0] is None and kind in ("wall", "start") and tuple(rest) == before[1:]
    )


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("phi", [0, 0.99])
def test_a_function_is_told_among_bystanders_and_in_six_digits(name, phi):
    x = ar1(np.random.default_rng(1), phi, (4, 150, 20))
    both = np.dstack([FUNCTIONS[name](x[:, :, 3], x[:, :, 11]), x])
    both = np.char.mod("%.6g", both).astype(float)
    assert is_function(both[:, :, 0], both[:, :, 1:])


@pytest.mark.parametrize("width", [1e-3, 0.03, 1])
@pytest.mark.parametrize("ridge", [lambda a, b: -a, lambda a, b: 3 - a - b, lambda a, b: a**2])
def test_a_ridge_is_no_function_however_narrow(ridge, width):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(4, 150, 6)).cumsum(axis=1) / 5
    assert not is_function(ridge(x[:, :, 0], x[:, :, 1]) + width * rng.normal(size=(4, 150)), x)


def test_a_sum_of_many_is_a_function():
    x = np.random.default_rng(3).normal(size=(4, 150, 12))
    assert is_function(x.mean(axis=2), x)


def stan_types(rng):
    """One draw of each, with its number of dimensions from Stan's reference manual."""
    factor = np.linalg.cholesky(np.corrcoef(rng.normal(size=(3, 9))))
    return {
        "vector": (rng.normal(size=4), 4),
        "simplex": (rng.dirichlet(np.ones(4)), 3),
        "array of simplexes": (rng.dirichlet(np.ones(3), 2), 4),
        "sum_to_zero_vector": ((x := rng.normal(size=4)) - x.mean(), 3),
        "cov_matrix": (np.cov(rng.normal(size=(3, 9))).round(9), 6),
        "corr_matrix": ((factor @ factor.T).round(9), 3),
        "cholesky_factor_corr": (factor.round(9), 3),
        "cholesky_factor_cov": (np.linalg.cholesky(np.cov(rng.normal(size=(3, 9)))), 6),
    }


@pytest.mark.parametrize("kind", stan_types(np.random.default_rng(0)))
def test_the_parameters_reach_as_far_as_their_constraints_make_them(kind):
    rng = np.random.default_rng(4)
    first, second = (stan_types(rng)[kind] for _ in range(2))
    values = np.c_[first[0].ravel(), second[0].ravel()]
    names = [*(f"p[{place}]" for place in range(len(values))), "sigma", "made", "also"]
    source = Provenance(parameters=tuple(names[: first[1] + 1]))
    means = np.r_[-7.3, values.mean(axis=1), 0.7, 0.2, 0.1]
    is_constant = np.r_[False, values[:, 0] == values[:, 1], [False] * 3]
    found = known_as_derived(["lp__", *names], source, means, is_constant)
    assert found.tolist() == [True, *[False] * (len(values) + 1), True, True]


def test_log_lik_and_y_rep_come_last_in_a_table_unless_they_fail():
    rng = np.random.default_rng(5)
    fit = {
        "log_lik": ar1(rng, 0.6, (*SHAPE, 2)),
        "y_rep": ar1(rng, 0.6, SHAPE),
        "mu": rng.normal(size=SHAPE),
    }
    assert mixwell.diagnose(fit).worst(1) == ["mu"]
    assert (
        mixwell.diagnose_many({k: v[None] for k, v in fit.items()}).to_pandas()["worst_variable"][0]
        == "mu"
    )
    assert mixwell.diagnose(fit | {"y_rep": ar1(rng, 0.95, SHAPE)}).worst(2) == ["y_rep", "mu"]


def test_a_discrete_variable_that_keeps_to_its_mode_is_no_stuck_chain():
    rng, mode = np.random.default_rng(6), np.array([[0], [1], [0], [1]])
    fit = {"mu": 9 * mode + rng.normal(size=SHAPE), "label": np.broadcast_to(mode, SHAPE)}
    assert mixwell.diagnose(fit).findings[0].code == "separate_modes"
    fit["mu"][1] = 9.1
    assert mixwell.diagnose(fit).findings[0].code == "stuck_chain"


@pytest.mark.parametrize(
    ("accepted", "value", "warns"), [(0, 30, True), (0.35, 30, True), (0.35, 0.5, False)]
)
def test_a_sampled_integer_that_never_moves_is_a_finding(accepted, value, warns):
    # PyMC tunes its proposals until 35% or so are accepted, because they round to no step.
    rng = np.random.default_rng(8)
    values = np.dstack([np.full(SHAPE, value), rng.normal(30, 0.1, SHAPE)])
    report = mixwell.diagnose(
        Draws(values, ["n", "x"], stats={"accepted": rng.random(SHAPE) < accepted})
    )
    assert [(f.code, f.severity, f.variables) for f in report.findings] == [
        ("stuck_chain", "warn", ("n",))
    ] * warns
