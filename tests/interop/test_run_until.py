"""Stopping samplers at a target. Each library's test runs where that library is installed."""

from functools import partial

import numpy as np
import pytest

import mixwell
from mixwell import InputError, interop, stopping
from support.chains import ar1

CHAINS = ar1(np.random.default_rng(1), 0.8, (4, 20_000, 2))


class Recorded:
    def __init__(self, chains):
        self.chains, self.lengths = chains, []

    def __call__(self, length):
        self.lengths.append(length)
        return self.chains[:, :length]


def least_ess(x):
    table = mixwell.summary(x)
    return min(table["ess_bulk"].min(), table["ess_tail"].min())


def assert_stopped_in_time(run, ess):
    """The target holds, and did not at a third of the length: no step more than doubles it."""
    assert run
    assert run.report.ok
    assert least_ess(run.draws) >= ess
    assert least_ess(run.draws.to_numpy()[:, : run.draws.n_draws // 3]) < ess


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
    assert (np.abs(run.report.summary["mean"]) < 4 * run.report.summary["mcse_mean"]).all()


@pytest.mark.slow
def test_numpyro_continues_its_chains_and_keeps_their_statistics():
    numpyro, jax = pytest.importorskip("numpyro"), pytest.importorskip("jax")

    def model(scale):
        numpyro.sample("theta", numpyro.distributions.Normal(0, scale).expand([2]))

    settings = {"num_warmup": 200, "num_samples": 500, "num_chains": 4, "progress_bar": False}
    mcmc = numpyro.infer.MCMC(numpyro.infer.NUTS(model), chain_method="vectorized", **settings)
    run = interop.run_numpyro(mcmc, jax.random.key(1), (3.0,), ess=3000)
    assert_stopped_in_time(run, 3000)
    theta = run.fit["theta"]
    assert theta.shape == (4, run.draws.n_draws, 2)
    assert not np.isin(theta[:, 510:1000], theta[:, :500]).mean() > 0.01
    assert run.report.hmc.ebfmi.shape == run.report.hmc.divergences.shape == (4,)
    assert mcmc.post_warmup_state is None


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["HMCGibbs", "Gibbs"])
def test_numpyro_reports_the_divergences_of_a_block(kind):
    numpyro, jax = pytest.importorskip("numpyro"), pytest.importorskip("jax")
    infer = numpyro.infer
    if not hasattr(infer, kind):
        pytest.skip(f"this NumPyro has no {kind}")

    def model():
        for name in "ab":
            numpyro.sample(name, numpyro.distributions.Normal())
        numpyro.factor("wall", -1e9 * jax.nn.relu(numpyro.sample("c", normal) - 1))

    def update(rng_key, gibbs_sites, hmc_sites):
        return {"a": jax.random.normal(rng_key)}

    normal, nuts = numpyro.distributions.Normal(), infer.NUTS(model)
    if kind == "HMCGibbs":
        kernel = infer.HMCGibbs(nuts, update, ["a"])
    else:
        kernel = infer.Gibbs([(infer.NUTS(model), ["a", "b"]), (nuts, None)])
    mcmc = infer.MCMC(kernel, num_warmup=200, num_samples=500, progress_bar=False)
    with pytest.warns(UserWarning, match="Gave up"):
        run = interop.run_numpyro(mcmc, jax.random.key(1), max_draws=500)
    assert run.report.lasting_failure.code == "divergences"


@pytest.mark.slow
def test_blackjax_is_judged_as_its_states_and_info_would_be():
    blackjax, jax = pytest.importorskip("blackjax"), pytest.importorskip("jax")

    def log_density(point):
        return (-(point["energy"] ** 2) / 2 + 0 * jax.numpy.log(2 - point["energy"])).sum()

    kernel, keys = (
        blackjax.mclmc(log_density, L=2.0, step_size=0.5),
        jax.random.split(jax.random.key(0), 4),
    )
    states = jax.vmap(kernel.init)({"energy": np.zeros((4, 3))}, keys)
    slopes = jax.vmap(jax.vmap(jax.grad(log_density)))
    with pytest.warns(UserWarning, match="Gave up"):
        run = interop.run_blackjax(kernel.step, states, keys[0], max_draws=2000, gradients=slopes)
    assert run.report.hmc.divergences.sum() > 8
    assert run.draws.names == ("energy[0]", "energy[1]", "energy[2]", "logdensity")
    assert tuple(run.report.bias.names) == run.draws.names[:3]


@pytest.mark.slow
def test_blackjax_runs_each_chain_with_its_own_tuning():
    blackjax, jax = pytest.importorskip("blackjax"), pytest.importorskip("jax")

    def log_density(point):
        return -(point["mu"] ** 2 + (point["beta"] ** 2).sum()) / 2

    def step(key, state, **tuned):
        return blackjax.nuts(log_density, **tuned).step(key, state)

    warmup = blackjax.window_adaptation(blackjax.nuts, log_density)
    starts = {"mu": np.arange(4.0), "beta": np.ones((4, 2))}
    (states, tuned), _ = jax.vmap(warmup.run)(jax.random.split(jax.random.key(0), 4), starts)
    run = interop.run_blackjax(step, states, jax.random.key(1), tuned, ess=3000)
    assert_stopped_in_time(run, 3000)
    assert run.fit["beta"].shape == (4, run.draws.n_draws, 2)
    assert run.report.hmc.divergences.tolist() == [0] * 4


@pytest.fixture
def pymc_model():
    pymc = pytest.importorskip("pymc")
    with pymc.Model() as model:
        pymc.Normal("mu", shape=2)
        pymc.Gamma("scale", 5, 5)
    return model


@pytest.mark.slow
def test_pymc_keeps_every_chain_and_no_warmup(pymc_model):
    options = {"tune": 300, "random_seed": 1, "progressbar": False}
    run = interop.run_pymc(pymc_model, options, ess=2500)
    assert_stopped_in_time(run, 2500)
    assert run.fit["posterior"]["scale"].shape == (4, run.draws.n_draws)
    assert (run.fit["sample_stats"]["step_size"].std("draw") < 1e-12).all()
    with pytest.raises(InputError, match="options sets draws"):
        interop.run_pymc(pymc_model, {"draws": 10})


@pytest.mark.slow
def test_nutpie_gives_the_same_run_for_the_same_seed(pymc_model):
    compiled = pytest.importorskip("nutpie").compile_pymc_model(pymc_model)
    options = {"seed": 1, "progress_bar": False}
    run = interop.run_nutpie(compiled, options, ess=5000)
    assert_stopped_in_time(run, 5000)
    again = interop.run_nutpie(compiled, options, ess=5000, max_draws=run.draws.n_draws)
    np.testing.assert_array_equal(again.draws.to_numpy(), run.draws.to_numpy())
