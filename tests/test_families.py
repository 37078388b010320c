"""What every family does alike: outcomes, too little data, swapped axes, selecting variables."""

import inspect
import pickle
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import mixwell
from mixwell import (
    AxisOrderWarning,
    InputError,
    bnn,
    classic,
    cv,
    discrete,
    ecdf,
    multivariate,
    stopping,
    warmup,
)
from support.chains import ar1

X = np.random.default_rng(2).normal(size=(4, 600, 3))
APART = X + np.array([0, 0, 0, 3])[:, None, None]
STARTED_FAR = X + 6 * (np.arange(600) < 60)[:, None]
MODULES = (bnn, classic, cv, discrete, ecdf, multivariate, stopping, warmup)
VISITS = np.random.default_rng(1).choice(4, (4, 600), p=[0.4, 0.3, 0.2, 0.1])


def normal_density(point):
    return -point @ point / 2 - len(point) / 2 * np.log(2 * np.pi)


def clustering_test(x, **options):
    return discrete.clustering_test(x, np.zeros(X.shape[:2]), relabel=False, **options)


# Those that need more than the draws, or would take long as they are.
CALLS = {
    mixwell.ess_interval: partial(mixwell.ess_interval, lower=0.1, upper=0.6),
    mixwell.ess_quantile: partial(mixwell.ess_quantile, prob=0.3),
    mixwell.mcse_quantile: partial(mixwell.mcse_quantile, prob=0.3),
    classic.kl_divergence: partial(classic.kl_divergence, thin=20),
    classic.missed_mass: partial(classic.missed_mass, log_density=normal_density, log_normalizer=0),
    classic.raftery_lewis: partial(classic.raftery_lewis, accuracy=0.02),
    discrete.clustering_test: clustering_test,
    ecdf.compare_chains: partial(ecdf.compare_chains, points=20),
    multivariate.rhat_inf: partial(multivariate.rhat_inf, corners=50, replicates=99),
    multivariate.rstar: partial(multivariate.rstar, trees=5),
    stopping.fixed_width: partial(stopping.fixed_width, epsilon=0.1),
}
FIGURES = [
    getattr(mixwell, name)
    for name in mixwell.__all__
    if name.startswith(("ess_", "mcse_")) or name in ("rhat", "rhat_basic", "rhat_inf")
] + [mixwell.pareto_khat]
# The first two pool their chains, so that their number means nothing, and the last judges nothing.
NO_DIAGNOSTICS_OF_CHAINS = (ecdf.uniformity, multivariate.stein_discrepancy, cv.starting_points)
METHODS = [
    function
    for module in MODULES
    for function in map(partial(getattr, module), module.__all__)
    if inspect.isfunction(function)
    and "x" in inspect.signature(function).parameters
    and function not in NO_DIAGNOSTICS_OF_CHAINS
] + [mixwell.local_rhat, mixwell.rhat_inf_test]
RULES = [method for method in METHODS if method.__module__.startswith("mixwell.stopping")]
# These give a bare figure for each variable, which the caller indexes.
BARE = (bnn.chainwise_rhat, bnn.rhat_kappa, classic.effective_size)
TESTS = [
    *RULES[:2],
    classic.gelman_rubin,
    classic.geweke,
    classic.heidelberger_welch,
    classic.hellinger,
    classic.kl_divergence,
    classic.missed_mass,
    cv.rhat_max,
    discrete.lanfear,
    discrete.nearest_neighbour,
    ecdf.compare_chains,
    mixwell.local_rhat,
    mixwell.rhat_inf_test,
    multivariate.rhat_inf,
    multivariate.rstar,
    multivariate.two_step,
]
SLOW = (multivariate.rstar, multivariate.two_step, mixwell.local_rhat, classic.kl_divergence)


def faulty_for(function):
    return STARTED_FAR if function in (classic.geweke, classic.heidelberger_welch) else APART


def each(functions):
    return pytest.mark.parametrize(
        "function",
        [
            pytest.param(
                CALLS.get(function, function),
                id=f"{function.__module__.split('.')[1]}.{function.__name__}",
                marks=[pytest.mark.slow] * (function in SLOW),
            )
            for function in functions
        ],
    )


@each(TESTS)
def test_a_result_is_true_only_when_its_test_passed(function):
    healthy, faulty = function(X[:, :, :2]), function(faulty_for(function)[:, :, :2])
    assert (healthy.outcome, bool(healthy)) == ("pass", True)
    assert (faulty.outcome, bool(faulty)) == ("fail", False)
    assert pickle.loads(pickle.dumps(faulty)).outcome == "fail"


def test_so_are_those_of_the_tests_that_take_other_data():
    weights, short, ids = np.log([0.4, 0.3, 0.2, 0.1]), X.reshape(-1, 1, 3), np.arange(2400) // 300
    uniforms = np.random.default_rng(1).random((1, 200, 3))
    assert discrete.clustering_test(VISITS, weights[VISITS])
    assert not discrete.clustering_test(VISITS, 2 * weights[VISITS])
    assert mixwell.rhat_nested_test(short, ids)
    assert not mixwell.rhat_nested_test(short + ids[:, None, None], ids)
    assert ecdf.uniformity(uniforms)
    assert not ecdf.uniformity(uniforms ** [1, 1, 3])


PER_VARIABLE_TESTS = [
    classic.gelman_rubin,
    classic.geweke,
    classic.heidelberger_welch,
    classic.hellinger,
    ecdf.compare_chains,
    mixwell.rhat_inf_test,
]


@each(PER_VARIABLE_TESTS)
def test_a_constant_is_passed_over_but_a_bad_draw_forbids_a_pass(function):
    x = X.copy()
    x[:, :, 2] = 1
    assert function(x).outcome == "pass"
    assert function(x[:, :, 2:]).outcome == "inconclusive"
    x[1, 7, 2] = np.nan
    assert function(x).outcome == "inconclusive"


@each(PER_VARIABLE_TESTS)
def test_the_number_of_variables_fails_no_fit_and_hides_no_fault(function):
    x = ar1(np.random.default_rng(3), 0.3, (4, 600, 60))
    assert function(x).outcome == "pass"
    x[:, :, 7] = faulty_for(function)[:, :, 0]
    assert function(x).outcome == "fail"


def test_a_p_value_too_coarse_to_fail_among_so_many_is_no_pass():
    x = np.concatenate([APART[:, :, :1], np.tile(X, 3)], axis=2)
    assert ecdf.compare_chains(x, points=20, replicates=99).outcome == "inconclusive"


@each(FIGURES + METHODS)
def test_swapped_axes_warn_at_the_callers_line(function):
    # Most go on to refuse so few draws.
    with (
        pytest.warns(AxisOrderWarning, match="44 chains of only 4") as caught,
        suppress(InputError),
    ):
        function(X[:, :44].swapaxes(0, 1))
    assert [warning.filename for warning in caught] == [__file__]


@each(FIGURES)
def test_a_core_figure_of_too_few_draws_is_undefined(function):
    assert np.isnan(function(X[:1, :1])).all()


@each(method for method in METHODS if method not in RULES)
def test_a_method_refuses_too_few_draws_and_says_how_many_it_needs(function):
    with pytest.raises(InputError, match=r"^x has too few draws, 1 per chain; .+ at least \d+$"):
        function(X[:, :1])


@each(RULES)
def test_a_stopping_rule_is_not_yet_met_by_too_few_draws(function):
    decision = function(X[:, :1])
    assert (decision.outcome, decision.draws_needed) == ("fail", 249)


@each(method for method in METHODS if method not in BARE)
def test_variables_and_exclude_choose_as_select_does(function):
    fit = {"mu": X[:, :, 0], "broken": np.full((4, 600), np.nan), "beta": X[:, :, 1:]}
    expected = repr(function(mixwell.Draws(X[:, :, 1:2], ["beta[0]"])))
    assert repr(function(fit, variables="b*", exclude=["broken", "beta[1]"])) == expected
    with pytest.raises(InputError, match="no variable matches 'gamma'"):
        function(fit, variables="gamma")
    with pytest.raises(InputError, match="leave no variable"):
        function(fit, exclude="*")


@each(method for method in METHODS if method is not discrete.clustering_test)
def test_burnin_drops_the_start_of_each_chain(function):
    kept = X[:, :, :2]
    started_far = np.concatenate([np.full((4, 150, 2), 50.0), kept], axis=1)
    assert repr(function(started_far, burnin="20%")) == repr(function(kept))
