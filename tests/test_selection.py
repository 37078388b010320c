"""Every function of a fit chooses variables and drops burn-in in the same way."""

import inspect
from functools import partial

import numpy as np
import pytest
import xarray as xr

import mixwell
from mixwell import InputError, bnn, classic, cv, discrete, sbc, stopping
from mixwell.importance import loo
from mixwell.monitor import Monitor
from support.public import PUBLIC

RNG = np.random.default_rng(3)
FIT = {
    "a": RNG.normal(size=(4, 120)),
    "b": RNG.normal(size=(4, 120, 2, 2)),
    "c": RNG.normal(size=(4, 120)),
}
# `read` gives the whole fit, and `ebfmi` takes one statistic.
TAKING_DRAWS = {
    name: function
    for name, function in PUBLIC.items()
    if inspect.isfunction(function)
    and "chain_axis" in inspect.signature(function).parameters
    and function not in (mixwell.read, mixwell.ebfmi)
}
BARE_FIGURES = [
    mixwell.rhat,
    mixwell.ess_tail,
    mixwell.mcse_median,
    mixwell.hdi,
    mixwell.rank_normalize,
    bnn.chainwise_rhat,
    classic.effective_size,
    partial(mixwell.autocorrelation, max_lag=3),
    partial(mixwell.ess_quantile, prob=[0.2, 0.7]),
    partial(mixwell.rhat_nested, superchain_ids=[0, 0, 1, 1]),
    partial(cv.starting_points, folds=3, chains=2),
]


@pytest.mark.parametrize("name", TAKING_DRAWS)
def test_each_has_the_same_three_arguments(name):
    parameters = inspect.signature(TAKING_DRAWS[name]).parameters
    assert [parameters[key].default for key in ("variables", "exclude", "burnin")] == [None, (), 0]


@pytest.mark.parametrize("function", BARE_FIGURES)
def test_a_bare_figure_of_a_dict_keeps_the_names_of_what_was_chosen(function):
    expected = function({name: FIT[name][:, 30:] for name in "ab"})
    np.testing.assert_equal(function(FIT, variables=["b", "a"], burnin="25%"), expected)
    np.testing.assert_equal(function(FIT, exclude="c", burnin=30), expected)


def test_part_of_a_container_is_flat_and_a_dataset_gives_a_dict():
    expected = mixwell.rhat(FIT["b"])
    np.testing.assert_equal(mixwell.rhat(FIT, variables="b[*,1]"), {"b": expected[:, 1]})
    dataset = xr.Dataset(
        {"b": (("chain", "draw", "i", "j"), FIT["b"]), "c": (("chain", "draw"), FIT["c"])}
    )
    np.testing.assert_equal(mixwell.rhat(dataset, exclude="c"), {"b": expected})


def test_a_bare_figure_without_names_comes_in_the_order_asked_for():
    fit = mixwell.read(mixwell.example())
    expected = [mixwell.rhat(fit[name]) for name in ("tau", "mu")]
    np.testing.assert_array_equal(
        mixwell.rhat(mixwell.example(), variables=iter(["tau", "mu"])), expected
    )
    flat = FIT["b"].reshape(4, 120, 4)
    np.testing.assert_array_equal(mixwell.rhat(flat, exclude="x[1]"), mixwell.rhat(flat)[[0, 2, 3]])
    np.testing.assert_array_equal(mixwell.rhat(flat, burnin=20), mixwell.rhat(flat[:, 20:]))


def test_what_is_given_beside_the_draws_loses_its_burn_in_too():
    weights, visits = np.log([0.4, 0.3, 0.2, 0.1]), RNG.choice(4, (2, 900), p=[0.4, 0.3, 0.2, 0.1])
    visits[:, :300] = 3
    cut = discrete.clustering_test(visits, weights[visits], burnin=300)
    assert (
        cut.p_value == discrete.clustering_test(visits[:, 300:], weights[visits[:, 300:]]).p_value
    )
    densities, outputs = RNG.normal(size=(2, 4, 120, 5))
    np.testing.assert_array_equal(
        bnn.function_space(densities, predictions=outputs, burnin=40).rhat,
        bnn.function_space(densities[:, 40:], predictions=outputs[:, 40:]).rhat,
    )


def test_the_statistics_of_a_sampler_lose_their_burn_in():
    flags = np.broadcast_to(np.arange(120) < 10, (4, 120))
    fit = mixwell.Draws(FIT["a"], stats={"divergent": flags})
    assert mixwell.hmc_checks(fit, burnin=7).divergences.tolist() == [3] * 4


def test_loo_leaves_out_observations():
    log_lik = -0.5 * (RNG.normal(size=5) - 0.1 * RNG.normal(size=(4, 300, 1))) ** 2
    assert loo(log_lik, exclude="x[4]").elpd == loo(log_lik[:, :, :4]).elpd


def test_calibration_judges_and_ranks_only_what_was_chosen():
    truths = {name: RNG.normal(size=40) for name in "ab"}
    fits = {"a": RNG.normal(size=(40, 4, 200)), "b": np.full((40, 4, 200), np.nan)}
    expected = repr(sbc.check({"a": fits["a"]}, {"a": truths["a"]}))
    listed = [{name: fits[name][fit] for name in fits} for fit in range(40)]
    assert repr(sbc.check(fits, truths, exclude="b")) == expected
    assert repr(sbc.check(listed, truths, variables="a")) == expected
    np.testing.assert_equal(
        sbc.ranks(listed[0], {"a": 9, "b": 0}, variables="a"), {"a": 99, "b": np.nan}
    )
    with pytest.raises(InputError, match="no variable that has a truth"):
        sbc.ranks(listed[0], {"b": 0}, variables="a")


def test_a_monitor_cannot_drop_a_burn_in():
    monitor = Monitor()
    monitor.update(FIT["a"])
    with pytest.raises(InputError, match="keeps no draws"):
        stopping.ess_target(monitor, burnin=10)


def test_a_plot_shows_only_what_was_chosen():
    ax = pytest.importorskip("matplotlib.figure").Figure().gca()
    mixwell.plot.trace(FIT, exclude=["a", "b"], burnin=20, ax=ax)
    assert ax.get_title("left") == "c"
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), FIT["c"][0, 20:])
