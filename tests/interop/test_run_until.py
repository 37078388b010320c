"""Stopping samplers at a target. The tests of the larger libraries are in tests/real_samplers."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import mixwell
from mixwell import InputError, interop, stopping
from support.chains import ar1
from support.runs import assert_judged_alike, assert_stopped_in_time, least_ess

CHAINS = ar1(np.random.default_rng(1), 0.8, (4, 20_000, 2))


class Recorded:
    def __init__(self, chains):
        self.chains, self.lengths = chains, []

    def __call__(self, length):
        self.lengths.append(length)
        return self.chains[:, :length]


def test_it_stops_at_the_first_check_that_meets_the_target():
    grow = Recorded(CHAINS)
    run = interop.run_until(grow, ess=2000)
    assert_stopped_in_time(run, 2000)
    assert run.fit.shape[1] == grow.lengths[-1]
    assert least_ess(CHAINS[:, : grow.lengths[-2]]) < 2000
    assert len(grow.lengths) <= 6


def test_the_verdict_and_a_rule_must_hold_too():
    assert interop.run_until(Recorded(CHAINS), ess=50).report.least_ess[0] >= 400
    rule = partial(stopping.fixed_width, epsilon=0.04)
    assert rule(interop.run_until(Recorded(CHAINS), rule=rule).fit)


def test_a_rule_may_be_a_plain_function():
    chains = np.random.default_rng(1).normal(size=(4, 3000))
    run = interop.run_until(lambda length: chains[:, :length], rule=lambda x: x.n_draws > 1000)
    assert (run.ok, run.draws.n_draws) == (True, 1125)


def test_chains_that_disagree_run_to_the_limit_and_warn_at_the_callers_line():
    grow = Recorded(CHAINS + np.arange(4)[:, None, None])
    with pytest.warns(UserWarning, match="Gave up at 3,000 draws") as caught:
        run = interop.run_until(grow, max_draws=3000)
    assert (bool(run), run.outcome, grow.lengths[-1]) == (False, "fail", 3000)
    assert caught[0].filename == __file__


def test_a_sampler_that_stops_growing_ends_the_run():
    with pytest.warns(UserWarning, match="Gave up at 100 draws"):
        assert not interop.run_until(lambda length: CHAINS[:, :100])


def test_a_divergence_ends_the_run_at_once():
    def grow(length):
        divergent = np.broadcast_to(np.arange(length) % 10 == 0, (4, length))
        return mixwell.Draws(CHAINS[:, :length], stats={"divergent": divergent})

    with pytest.warns(UserWarning, match="500 draws per chain: more draws cannot undo divergences"):
        assert not interop.run_until(grow)


def test_only_the_chosen_draws_are_judged():
    chains = CHAINS.copy()
    chains[:, :1000, 0] += 50
    chains[0, :, 1] += 50
    run = interop.run_until(Recorded(chains), variables="x[0]", burnin=1000)
    assert run.met
    assert run.draws.shape == (4, run.fit.shape[1] - 1000, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ess": -1}, "ess is -1"),
        ({"min_esss": 4}, "no limit 'min_esss'"),
        ({"burnin": "half"}, "burnin is 'half'"),
        ({"burnin": "100%"}, "leaves nothing"),
        ({"variables": 3}, "variables is 3"),
        ({"burnin": 500, "max_draws": 500}, "max_draws is 500"),
        ({"rule": 0.05}, "rule is 0.05"),
    ],
)
def test_a_bad_argument_is_refused_before_any_sampling(options, message):
    grow = Recorded(CHAINS)
    with pytest.raises(InputError, match=message):
        interop.run_until(grow, **options)
    assert grow.lengths == []


@pytest.mark.slow
def test_emcee_is_judged_without_its_start():
    emcee = pytest.importorskip("emcee")
    sampler = emcee.EnsembleSampler(32, 2, lambda x: -(x**2).sum(axis=1) / 2, vectorize=True)
    sampler.random_state = np.random.RandomState(1).get_state()
    run = interop.run_emcee(sampler, np.random.default_rng(1).normal(20, 0.1, (32, 2)), ess=1000)
    assert_stopped_in_time(run, 1000)
    assert run.draws.n_draws == sampler.iteration - sampler.iteration // 2
    assert_judged_alike(run, run.fit)
    assert (np.abs(run.report.summary["mean"]) < 4 * run.report.summary["mcse_mean"]).all()


def test_the_copy_of_an_emcee_sampler_is_whole_and_leaves_the_original_alone():
    emcee = pytest.importorskip("emcee")
    pool = SimpleNamespace(map=map)
    sampler = emcee.EnsembleSampler(8, 1, lambda x: (-(x[0] ** 2) / 2, 3 * x[0]), pool=pool)
    start = np.random.default_rng(1).normal(size=(8, 1))
    sampler.run_mcmc(start, 30)
    before = sampler.backend.accepted.copy()
    with pytest.warns(UserWarning, match="Gave up at 70 draws"):
        fit = interop.run_emcee(sampler, burnin=30, max_draws=100).fit
    assert (sampler.iteration, fit.iteration, sampler.pool) == (100, 70, pool)
    np.testing.assert_array_equal(fit.get_blobs(), 3 * fit.get_chain()[:, :, 0])
    np.testing.assert_array_equal(fit.get_log_prob(), sampler.get_log_prob(discard=30))
    np.testing.assert_array_equal(fit.acceptance_fraction, (sampler.backend.accepted - before) / 70)
    fit.run_mcmc(None, 5)
    assert (sampler.iteration, fit.iteration) == (100, 75)
