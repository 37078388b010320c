import json
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

from mixwell._base.errors import ReadError
from mixwell.predict import _memory
from mixwell.predict._density import read_density
from mixwell.predict._syntax import parse
from mixwell.predict._tape import NotUnderstoodError

PROGRAMS = Path(__file__).parent / "programs"
# From the `log_prob` method of CmdStan 2.39: each row is a log density, then its gradient.
STAN = json.loads((PROGRAMS / "cmdstan.json").read_text())


def density_of(text, **data):
    return read_density(parse(text), "m.stan", data, "data")


@pytest.mark.parametrize("name", ["types", "flow"])
def test_density_and_gradient_equal_cmdstans(name):
    density = density_of((PROGRAMS / f"{name}.stan").read_text(), **STAN["data"])
    values, gradients = density(np.array(STAN[name]["points"]))
    expected = np.array(STAN[name]["rows"])
    # Stan only approximates the slope of the normal's log CDF, which `flow` uses.
    np.testing.assert_allclose(gradients, expected[:, 1:], atol=2e-4 if name == "flow" else 1e-8)
    np.testing.assert_allclose(np.diff(values), np.diff(expected[:, 0]), rtol=1e-7)


TWINS = {
    "normal_lpdf(y | a, b)": lambda y, a, b: stats.norm.logpdf(y, a, b),
    "lognormal_lpdf(y | a, b)": lambda y, a, b: stats.lognorm.logpdf(y, b, 0, np.exp(a)),
    "student_t_lpdf(y | a, 1, b)": lambda y, a, b: stats.t.logpdf(y, a, 1, b),
    "cauchy_lpdf(y | a, b)": lambda y, a, b: stats.cauchy.logpdf(y, a, b),
    "double_exponential_lpdf(y | a, b)": lambda y, a, b: stats.laplace.logpdf(y, a, b),
    "logistic_lpdf(y | a, b)": lambda y, a, b: stats.logistic.logpdf(y, a, b),
    "gumbel_lpdf(y | a, b)": lambda y, a, b: stats.gumbel_r.logpdf(y, a, b),
    "skew_normal_lpdf(y | 1, a, b)": lambda y, a, b: stats.skewnorm.logpdf(y, b, 1, a),
    "exp_mod_normal_lpdf(y | 1, a, b)": lambda y, a, b: stats.exponnorm.logpdf(y, 1 / a / b, 1, a),
    "gamma_lpdf(y | a, b)": lambda y, a, b: stats.gamma.logpdf(y, a, 0, 1 / b),
    "inv_gamma_lpdf(y | a, b)": lambda y, a, b: stats.invgamma.logpdf(y, a, 0, b),
    "chi_square_lpdf(y | a)": lambda y, a, b: stats.chi2.logpdf(y, a),
    "weibull_lpdf(y | a, b)": lambda y, a, b: stats.weibull_min.logpdf(y, a, 0, b),
    "frechet_lpdf(y | a, b)": lambda y, a, b: stats.invweibull.logpdf(y, a, 0, b),
    "pareto_lpdf(y + a | a, b)": lambda y, a, b: stats.pareto.logpdf(y + a, b, 0, a),
    "beta_lpdf(y | a, b)": lambda y, a, b: stats.beta.logpdf(y, a, b),
    "binomial_lpmf(2 | 7, y)": lambda y, a, b: stats.binom.logpmf(2, 7, y),
    "binomial_logit_lpmf(2 | 7, a)": lambda y, a, b: stats.binom.logpmf(2, 7, special.expit(a)),
    "beta_binomial_lpmf(2 | 7, a, b)": lambda y, a, b: stats.betabinom.logpmf(2, 7, a, b),
    "poisson_lpmf(3 | a)": lambda y, a, b: stats.poisson.logpmf(3, a),
    "neg_binomial_lpmf(3 | a, b)": lambda y, a, b: stats.nbinom.logpmf(3, a, b / (1 + b)),
    "neg_binomial_2_lpmf(3 | a, b)": lambda y, a, b: stats.nbinom.logpmf(3, b, b / (a + b)),
    "normal_lcdf(y - 40 | a, 1)": lambda y, a, b: stats.norm.logcdf(y - 40, a),
    "normal_lcdf(-700 | a, 1)": lambda y, a, b: stats.norm.logcdf(-700, a),
    "neg_binomial_2_lpmf(700 | a, 1e-12 * b)": lambda y, a, b: stats.nbinom.logpmf(
        700, 1e-12 * b, 1e-12 * b / (a + 1e-12 * b)
    ),
    "log(-logistic_lcdf(30 | a, 1))": lambda y, a, b: np.log(-stats.logistic.logcdf(30, a)),
    "normal_lccdf(7 + y | a, 1)": lambda y, a, b: stats.norm.logsf(7 + y, a),
    "cauchy_lcdf(y | a, b)": lambda y, a, b: stats.cauchy.logcdf(y, a, b),
    "logistic_cdf(y | a, b)": lambda y, a, b: stats.logistic.cdf(y, a, b),
    "weibull_lccdf(y | a, b)": lambda y, a, b: stats.weibull_min.logsf(y, a, 0, b),
}


@pytest.mark.parametrize("call", TWINS)
def test_distributions_equal_scipys_with_their_constants(call):
    density = density_of(f"parameters {{ real y, a, b; }} model {{ target += {call}; }}")
    points = np.random.default_rng(0).uniform(0.3, [0.9, 3, 3], (11, 3))
    values, gradients = density(points)
    np.testing.assert_allclose(values, TWINS[call](*points.T), rtol=1e-9)
    for axis, step in enumerate(1e-6 * np.eye(3)):
        slope = (TWINS[call](*(points + step).T) - TWINS[call](*(points - step).T)) / 2e-6
        np.testing.assert_allclose(gradients[:, axis], slope, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    "blocks",
    [
        "model { a ~ exponential(1); }",
        "model { 1 ~ normal(0, a); }",
        "model { a ~ normal(0, 1) T[0, ]; }",
        'model { if (a < 0) reject("negative"); }',
        "transformed parameters { real<lower=0> b = a; }",
    ],
)
def test_the_density_is_undefined_where_stan_rejects(blocks):
    values, _ = density_of(f"parameters {{ real a; }} {blocks}")(np.array([[-0.5], [0.5]]))
    assert np.isfinite(values).tolist() == [False, True]


@pytest.mark.parametrize(
    ("half", "value"),
    [
        ("3 / 2", 1),
        ("abs(-3) / 2", 1),
        ("square(3) / 2", 4.5),
        ("fmax(3, 1) / 2", 1.5),
        ("(1 ? 3 : 0.5) / 2", 1.5),
        ("rep_vector(3, 2) / 2", 3),
        ("rep_matrix(3, 1, 1)[1, 1] / 2", 1.5),
    ],
)
def test_division_truncates_only_where_stan_has_integers(half, value):
    density = density_of(f"parameters {{ real a; }} model {{ target += a * ({half}); }}")
    assert density(np.zeros((1, 1)))[1].item() == value


def test_a_branch_that_is_not_taken_spoils_no_gradient():
    density = density_of("parameters { real a; } model { target += a > 0 ? sqrt(a) : 3 * a; }")
    np.testing.assert_allclose(density(np.array([[-1.0], [4.0]]))[1], [[3], [0.25]])


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("a ~ von_mises(0, 1);", "`von_mises_lpdf` is not supported"),
        ("target += ode_rk45(again, a);", "`ode_rk45` is not supported"),
        ("target += eval(a);", "`eval` is not supported"),
        ("while (a > 0) ;", "depends on a parameter"),
        ("target += floor(a);", "`floor` of a parameter"),
        ("target += [a, a] + [a, a, a];", "do its sizes match"),
        ("target += (a > 0) / 2;", "an integer depends on a parameter"),
        ("if (a > 0) 1 ~ normal(a, 1); else 1 ~ cauchy(a, 1);", "other constants"),
        ("if (a > 0) 1 ~ normal(a, 1); else 1 ~ normal(a, 2);", "other constants"),
        ("matrix[100000, 100000] m;", "limit of 10,000,000 numbers"),
        ("target += rep_vector(1, 9000) * rep_row_vector(1, 9000);", "limit of 10,000,000 numbers"),
        ("target += rep_matrix(a, 3000, 3000) * rep_matrix(1, 3000, 2);", "10,000,000 steps"),
    ],
)
def test_what_cannot_be_evaluated_names_its_line(statement, cause):
    functions = "functions { real again(real x) { return x; } }"
    with pytest.raises(NotUnderstoodError) as caught:
        density_of(f"{functions}\nparameters {{ real a; }}\nmodel {{\n{statement}\n}}")
    assert cause in caught.value.cause
    assert caught.value.line == 4


def test_endless_recursion_is_not_understood():
    functions = "functions { real f(real x) { return f(x); } }"
    with pytest.raises(NotUnderstoodError):
        density_of(f"{functions} parameters {{ real a; }} model {{ target += f(a); }}")


@pytest.mark.parametrize("index", [0, 3])
def test_an_index_out_of_range_is_an_error_and_never_wraps_around(index):
    text = "data { array[2] int g; } parameters { vector[2] a; }\nmodel { target += a[g]; }"
    with pytest.raises(ReadError, match=f"line 2: index {index} is outside 1 to 2"):
        density_of(text, g=[1, index])


def test_branches_that_leave_out_the_same_constants_are_understood():
    model = "if (a > 0) 1 ~ normal(a, 1); else 1 ~ normal(-2 * a, 1);"
    values, _ = density_of(f"parameters {{ real a; }} model {{ {model} }}")(np.c_[[3.0, -1]])
    assert values[0] - values[1] == pytest.approx(-2 + 0.5)


@pytest.mark.parametrize(
    "statement",
    ["-1 ~ exponential(2);", "2 ~ normal(a, 1) T[, 1];", "target += uniform_lpdf(2 | 0, 1);"],
)
def test_data_that_stan_rejects_leave_no_density(statement):
    density = density_of(f"parameters {{ real a; }} model {{ a ~ normal(0, 1); {statement} }}")
    assert not np.isfinite(density(np.ones((1, 1)))[0])


def test_a_ternary_takes_the_type_of_a_recursive_call_without_making_it():
    functions = "functions { real f(int n) { return (n < 1 ? 3 : f(n - 1)) / 2; } }"
    density = density_of(f"{functions} parameters {{ real a; }} model {{ target += a * f(1); }}")
    assert density(np.zeros((1, 1)))[1].item() == 0.75


def test_memory_is_limited_by_what_is_held_and_not_by_what_was_freed(monkeypatch):
    monkeypatch.setattr(_memory, "MAX_HELD", 100_000)
    program = "transformed data {{ {} }} parameters {{ real a; }}".format
    assert density_of(program("for (i in 1:20) { vector[30000] v; v += 1; }")).tape.inputs == 1
    with pytest.raises(NotUnderstoodError, match="limit of 100,000 numbers"):
        density_of(program("vector[30000] u, v, w, x;"))
