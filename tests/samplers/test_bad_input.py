"""Each bad call raises an error that says what is wrong, and where."""

import re

import numpy as np
import pytest

from mixwell import InputError
from mixwell.samplers import (
    GaussianGibbs,
    Gibbs,
    JointUpdate,
    MetropolisHastings,
    NormalApproximation,
    RandomWalk,
    iwls,
    lasso,
    logit,
    probit,
    random_walk,
    ridge,
    sample,
)
from support.monte_carlo import standard_normal

INIT = [[1, 2], [-3, 4.5]]
FIRST, SECOND = "in chain 1 at [1, 2]", "in chain 2 at [-3, 4.5]"
DESIGN = [[1, -1], [1, 0], [1, 1], [1, 2]]


def raises(message):
    return pytest.raises(InputError, match=re.escape(message))


def left_of_zero(value):
    return lambda x: value if x[0] < 0 else 0


def unit(x):
    return -x, np.eye(2)


def hastings(**options):
    defaults = {"propose": lambda x, rng: x + 1, "log_proposal": None}
    return MetropolisHastings(standard_normal, **defaults | options)


def joint(**options):
    defaults = {"hyperparameter": 1, "conditional": lambda x: ([0], [[1]])}
    return JointUpdate(standard_normal, **defaults | options)


UPDATES = [
    (RandomWalk(left_of_zero(-np.inf)), f"the density is zero {SECOND}"),
    (RandomWalk(left_of_zero(np.nan)), f"log_density is NaN {SECOND}"),
    (RandomWalk(left_of_zero(np.inf)), f"log_density is +inf {SECOND}"),
    (RandomWalk(lambda x: x), "log_density must return one number for each point"),
    (RandomWalk(lambda x: None), "log_density must return one number for each point"),
    (RandomWalk(lambda x: x.sum(), vectorized=True), "gave the shape () for all chains"),
    (RandomWalk(standard_normal, lower=0), f"the point is out of bounds {SECOND}"),
    (RandomWalk(standard_normal, lower=9, upper=-9), "put lower below upper"),
    (RandomWalk(standard_normal, lower=[0, 0, 0]), "give one number, or 2 of them"),
    (RandomWalk(standard_normal, covariance=[[1, 2], [2, 1]]), f"not positive definite {FIRST}"),
    (RandomWalk(standard_normal, covariance=[[1, np.nan], [0, 1]]), "not positive definite"),
    (RandomWalk(standard_normal, covariance=[[1, 0.5], [0, 1]]), "covariance is not symmetric"),
    (RandomWalk(standard_normal, covariance=np.eye(3)), "give the shape (2, 2)"),
    (RandomWalk(standard_normal, step=0), "step is 0"),
    (RandomWalk(standard_normal, proposal="gauss"), "give one of 'normal', 'uniform'"),
    (RandomWalk(standard_normal, block=2), "block is 2; give distinct positions from 0 to 1"),
    (RandomWalk(standard_normal, block=[0, 0]), "block is [0, 0]"),
    (RandomWalk(standard_normal, block=[True, False]), "block is [True, False]"),
    (GaussianGibbs([[1, 2], [2, 1]], block=0), f"precision is not positive definite {FIRST}"),
    (Gibbs(lambda x, rng: left_of_zero(np.nan)(x), block=0), f"NaN or infinity {SECOND}"),
    (Gibbs(lambda x, rng: 0), "draw must return numbers of shape (2,)"),
    (hastings(log_proposal=lambda to, start: np.nan), "log_proposal is not finite in chain 1"),
    (NormalApproximation(left_of_zero(-np.inf), derivatives=unit), f"is zero {SECOND}"),
    (
        NormalApproximation(standard_normal, derivatives=lambda x: (-x, x[0] * np.eye(2))),
        f"the negative Hessian is not positive definite {SECOND}",
    ),
    (joint(hyperparameter=0), f"the hyperparameter is not positive {SECOND}"),
    (joint(field=[0, 1]), "give one position, and a field of others"),
    (joint(conditional=lambda x: np.eye(1)), "conditional must return a pair"),
    (joint(factor=1), "factor is 1"),
    (standard_normal, "give one or more, such as RandomWalk"),
    ([], "updates is []"),
]


@pytest.mark.parametrize(("update", "message"), UPDATES, ids=[message for _, message in UPDATES])
def test_a_bad_update_is_refused(update, message):
    with raises(message):
        sample(update, INIT, seed=1)


def test_a_nan_met_while_sampling_names_the_proposed_point():
    with pytest.raises(InputError, match=r"NaN in chain \d at \[-\d"):
        random_walk(lambda x: np.nan if x[0] < 0 else -x[0], [[1], [2]], seed=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"init": [1, 2]}, "init has shape (2,); give the shape (chain, dim)"),
        ({"init": [[0, 1], [2, np.nan]]}, "init[1, 1] is nan"),
        ({"init": np.empty((0, 2))}, "init has shape (0, 2)"),
        ({"draws": 0}, "draws is 0"),
        ({"draws": 1e3}, "draws is 1000.0"),
        ({"init": np.zeros((3, 1)), "draws": 10**9}, "a variable can have"),
        ({"warmup": -1}, "warmup is -1"),
        ({"seed": -1}, "seed is -1"),
        ({"names": ["a"]}, "names has 1 entries for 2 variables"),
        ({"until": 400}, "until is 400"),
        ({"until": bool, "max_draws": 10}, "max_draws is 10"),
    ],
)
def test_a_bad_run_is_refused(options, message):
    with raises(message):
        random_walk(standard_normal, **{"init": INIT} | options)


@pytest.mark.parametrize(
    ("sampler", "y", "options", "message"),
    [
        (probit, [1, -1, 1, 1], {"prior_precision": 1}, "y[1] is -1; give 0 or 1"),
        (logit, [1, 0, 1], {"prior_precision": 1}, "design has 4 rows and y has 3"),
        (logit, [1, 0, 1, 0], {"prior_precision": -1}, "no negative eigenvalue"),
        (logit, [1, 0, 1, 0], {"prior_precision": 1, "chains": 0}, "chains is 0"),
        (logit, [0, 0, 1, 1], {"prior_precision": 0}, "the posterior is improper"),
        (probit, [1, 1, 1, 1], {"prior_precision": [0, 1]}, "the posterior is improper"),
        (iwls, [0, 0, 0, 3], {"family": "poisson", "prior_precision": 0}, "is improper"),
        (iwls, [0, 1.5, 0, 3], {"family": "poisson", "prior_precision": 1}, "give counts"),
        (iwls, [0, 1, 0, 1], {"family": "normal", "prior_precision": 1}, "family is 'normal'"),
        (ridge, [2, 2, 2, 2], {"penalty": 1}, "y is always 2"),
        (ridge, [1, 2, np.nan, 2], {"penalty": 1}, "y[2] is nan"),
        (ridge, [1, 2, 3, 2], {"penalty": 0}, "penalty is 0"),
        (lasso, [1, 2, 3, 2], {}, "give either penalty, or penalty_prior"),
        (lasso, [1, 2, 3, 2], {"penalty": 1, "penalty_prior": (1, 1)}, "give either"),
    ],
)
def test_a_bad_regression_is_refused(sampler, y, options, message):
    with raises(message):
        sampler(DESIGN, y, **options)


def test_collinear_columns_need_a_proper_prior():
    design, y = np.ones((4, 2)), [0, 1, 0, 1]
    with raises("the posterior is improper"):
        probit(design, y, prior_precision=0)
    assert probit(design, y, prior_precision=[0, 1], draws=5, warmup=0).shape == (4, 5, 2)
