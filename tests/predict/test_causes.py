"""Faults that theory says NUTS cannot sample, each beside the cure that `predict` advises."""

import numpy as np
import pytest

from mixwell._verdict.codes import CODES
from mixwell.predict import predict
from mixwell.predict._probes import survey

pytestmark = pytest.mark.slow
RNG = np.random.default_rng(3)
X, NOISE = RNG.normal(size=(2, 20))
DATA = {"x": X, "y": X + NOISE, "two": NOISE + 8 * (X > 0) - 4, "sign": X > 0}
HEAD = "data { vector[20] x, y, two; array[20] int sign; }"
MIX = "for (v in two) target += log_mix(0.5, normal_lpdf(v | m[1], 1), normal_lpdf(v | m[2], 1));"
LOGIT, SCALE = "sign ~ bernoulli_logit(b * x);", "s ~ normal(0, 3);"
FIT = "y ~ normal(a + b + c * x, 1);"

# The cause's line, then the parameters, priors and last line with the fault, and with its cure.
FAULTS = {
    "ridge": (4, ("real a, b, c;", "", FIT), ("real a, b, c;", "b ~ normal(0, 0.3);", FIT)),
    "runaway": (2, ("real b;", "", LOGIT), ("real b;", "b ~ normal(0, 2);", LOGIT)),
    "label_switching": (
        4,
        ("vector[2] m;", "m ~ normal(0, 5);", MIX),
        ("ordered[2] m;", "m ~ normal(0, 5);", MIX),
    ),
    "funnel": (
        4,
        ("real<lower=0> s; vector[9] u;", SCALE, "u ~ normal(0, s);"),
        ("real<lower=0> s; vector<multiplier=s>[9] u;", SCALE, "u ~ normal(0, s);"),
    ),
    "separate_modes": (
        4,
        ("real a;", "a ~ normal(0, 3);", "y ~ normal(square(a) * x, 0.3);"),
        ("real<lower=0> a;", "a ~ normal(0, 3);", "y ~ normal(square(a) * x, 0.3);"),
    ),
    "divergences": (
        4,
        ("real a;", "", "a ~ exponential(1);"),
        ("real<lower=0> a;", "", "a ~ gamma(3, 1);"),
    ),
}


def guess(folder, parameters, priors, last):
    path = folder / "m.stan"
    path.write_text(f"{HEAD}\nparameters {{ {parameters} }}\nmodel {{ {priors}\n{last} }}")
    return predict(path, data=DATA)


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named_with_its_line_and_goes_with_its_cure(tmp_path, cause):
    line, faulty, cured = FAULTS[cause]
    before, after = guess(tmp_path, *faulty), guess(tmp_path, *cured)
    assert before.probability_converged < 0.4
    assert (before.blame[0].cause, before.blame[0].line) == (cause, line)
    assert cause in CODES
    assert after.probability_converged > 0.6


def test_a_program_that_cannot_start_blames_the_line_that_forbids_it(tmp_path):
    result = guess(tmp_path, "real a;", "a ~ normal(0, 1);", "y ~ lognormal(a, 1);")
    assert result.probability_converged == pytest.approx(0.01)
    assert (result.blame[0].cause, result.blame[0].line) == ("incomplete", 4)


def test_censoring_far_above_stans_starts_is_named_and_goes_with_its_cure(tmp_path):
    head = "real mu; real<lower=0> s;", "y + 100 ~ normal(mu, s);"
    before = guess(tmp_path, *head, "target += normal_lccdf(102 | mu, s);")
    assert before.probability_converged < 0.1
    assert (before.blame[0].line, "normal_lcdf(-y" in before.blame[0].cure) == (4, True)
    after = guess(tmp_path, *head, "target += normal_lcdf(-102 | -mu, s);")
    assert after.probability_converged > 0.6


@pytest.mark.parametrize("last", ["", "target += s;", "rep_vector(1, 3) ~ normal(1, s);"])
def test_a_parameter_that_runs_off_without_end_still_gives_a_figure(tmp_path, last):
    result = guess(tmp_path, "real<lower=0> s;", "", last)
    assert result.probability_converged < 0.1
    assert result.blame[0].cause == "runaway"


def test_probes_find_the_moments_of_a_narrow_and_distant_normal():
    mean, factor = np.array([300.0, -40]), np.array([[50, 0], [0.5, 0.002]])
    inverse = np.linalg.inv(factor)

    def density(points):
        z = (points - mean) @ inverse.T
        return -0.5 * np.sum(z * z, axis=1), -z @ inverse

    z = (survey(density, 2).points - mean) @ inverse.T
    for moment, expected in ((z, 0), (z * z, 1)):
        by_probe = moment.mean(axis=1)
        assert np.all(abs(by_probe.mean(axis=0) - expected) < 4 * by_probe.std(axis=0) / 15**0.5)
