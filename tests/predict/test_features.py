import math

import numpy as np
import pytest

from mixwell.predict._features import ABSENT, extract
from mixwell.predict._outline import Source
from mixwell.predict._syntax import parse

# y has mean 30 and spread 10; x has mean 0 and spread 0.01.
DATA = {"N": 100, "y": [20, 40] * 50, "x": [-0.01, 0.01] * 50, "s": 5}


def features(parameters, model, after=""):
    """The parameters are on line 2, and the model starts on line 3."""
    text = (
        "data { int N; vector[N] y; vector[N] x; real s; }\n"
        f"parameters {{ {parameters} }}\nmodel {{ {model} }} {after}"
    )
    return extract(Source(parse(text), DATA))


def values(found):
    counts = {name: len(lines) for name, lines in found.motifs.items()}
    return counts | {name: ties[0].value for name, ties in found.readings.items()}


def reading(found, name):
    return found.readings[name][0].value, found.lines(name)


def test_motifs_of_one_statement_match_a_list_made_by_hand():
    found = features("real<lower=0> a;", "a ~ exponential(1);")
    paths = [
        "lower scalar > outcome > prior > exponential",
        "constant > rate > prior > exponential",
    ]
    expected = {" > ".join(path.split(" > ")[:n]): [3] for path in paths for n in (1, 2, 3, 4)}
    expected |= {"prior": [3], "prior > exponential": [3], "lower scalar > declared": [2]}
    assert found.motifs == expected


def test_measures_match_a_case_worked_by_hand():
    found = features(
        "real a; real b; real<lower=0> sigma; vector[7] unused;",
        "a ~ normal(0, 2);\n b ~ normal(0, 100);\n y ~ normal(a + b * x, sigma);",
    )
    expected = {
        "observations": (2, []),
        "parameters": (1, []),
        "outcome on a large scale": (1, [1]),
        "outcome far from zero": (math.log10(1 + 3), [1]),
        "predictor on a small scale": (2, [1]),
        "wide prior on a coefficient": (2, [4]),
        "narrow prior on a coefficient": (-math.log10(2), [3]),
        "no prior on a scale": (-2, [2]),
        "no prior": (math.log10(7 / 100), [2]),
        "data beyond the prior for their location": (math.log10(math.sqrt(1000) / (2 + 1)), [5]),
    }
    for name, (value, lines) in expected.items():
        assert reading(found, name) == (pytest.approx(value), lines), name
    assert found.vector(["parameters", "no such feature"]).tolist() == [1, ABSENT]


@pytest.mark.parametrize(
    "model",
    [
        "a ~ std_normal(); b ~ normal(0, 5); y ~ normal(a + x .* b, 1);",
        "a ~ normal(0, 1); b ~ normal(0, s); for (n in 1:N) { y[n] ~ normal(a + b * x[n], 1); }",
        "target += normal_lpdf(a | 0, 1) + normal_lupdf(b | 0, 10 / 2.0);"
        "target += normal_lpdf(y | (a) + (b * x), 1);",
        "y ~ normal_id_glm(x, a, b, 1); b ~ normal(0, 5); a ~ normal(0, 1);",
    ],
)
def test_spelling_does_not_change_the_features(model):
    plain = "a ~ normal(0, 1); b ~ normal(0, 5); y ~ normal(a + b * x, 1);"
    quantities = "generated quantities { real c = exp(a); }"
    expected = values(features("real a; real b;", plain))
    assert values(features("real a, b;", model, quantities)) == expected


@pytest.mark.parametrize(
    ("declared", "model", "form"),
    [
        ("vector[10] u;", "u ~ normal(0, tau); y ~ normal(u[1], 1);", "centred"),
        (
            "array[10] real u;",
            "for (j in 1:10) u[j] ~ cauchy(0, tau); y ~ normal(u[1], 1);",
            "centred",
        ),
        ("vector[10] u;", "u ~ std_normal(); y ~ normal(tau * u[1], 1);", "non-centred"),
        (
            "vector<multiplier=tau>[10] u;",
            "u ~ normal(0, tau); y ~ normal(u[1], 1);",
            "non-centred",
        ),
    ],
)
def test_hierarchies_are_told_apart_by_form(declared, model, form):
    found = features(f"real<lower=0> tau; {declared}", model)
    assert {name.split()[0] for name in found.readings if "hierarchy" in name} == {form}
    assert reading(found, f"{form} hierarchy with little data per group") == (-1, [3])


@pytest.mark.parametrize(
    ("declared", "scale", "faulty"),
    [
        ("real", "a", True),
        ("real", "2 * a + 1", True),
        ("real<lower=0>", "a", False),
        ("real", "exp(a)", False),
        ("real", "a ^ 2", False),
    ],
)
def test_a_scale_that_can_go_negative_is_traced_to_its_declaration(declared, scale, faulty):
    found = features(f"{declared} a;", f"real sd = {scale};\n y ~ normal(0, sd);")
    assert found.lines("no bound, yet must be positive") == [2] * faulty


def test_a_redundant_sum_is_as_long_as_its_second_widest_prior():
    model = "a ~ normal(0, 10); b ~ normal(0, 100);\n y ~ normal((a + x) + b, 1);"
    found = features("real a; real b;", model)
    assert reading(found, "only the sum of two parameters is identified") == (1, [4])


@pytest.mark.slow
@pytest.mark.parametrize(
    "location",
    ["1e999 * a", "a / 0", "exp(exp(exp(1e9 * a)))", "a * (1e999 - 1e999)", "log(0 * a)"],
)
def test_extreme_constants_give_finite_features(location):
    found = features("real a;", f"a ~ gamma(0, 0); y ~ normal({location}, 0);")
    assert np.isfinite(list(values(found).values())).all()
