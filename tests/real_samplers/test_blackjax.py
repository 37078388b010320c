"""BlackJAX's kernels, run to a target."""

import blackjax
import jax
import numpy as np
import pytest
from jax.scipy.stats import norm

from mixwell import interop
from support.recipes import SIGMA, Y, assert_right, assert_stops_as_in_the_manual, executed
from support.runs import assert_stopped_in_time


def test_a_run_is_judged_as_its_states_and_info_would_be():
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


def test_each_chain_has_its_own_tuning():
    def log_density(point):
        return -(point["mu"] ** 2 + (point["beta"] ** 2).sum()) / 2

    def step(key, state, **tuned):
        return blackjax.nuts(log_density, **tuned).step(key, state)

    warmup = blackjax.window_adaptation(blackjax.nuts, log_density)
    starts = {"mu": np.arange(4.0), "beta": np.ones((4, 2))}
    (states, tuned), _ = jax.vmap(warmup.run)(jax.random.split(jax.random.key(0), 4), starts)
    run = interop.run_blackjax(step, states, jax.random.key(1), tuned, ess=3000, burnin="10%")
    assert_stopped_in_time(run, 3000)
    np.testing.assert_array_equal(run.fit["beta"], run.draws["beta"])
    assert run.report.hmc.divergences.tolist() == [0] * 4


def schools(point):
    mu, tau, z = point["mu"], jax.numpy.exp(point["log_tau"]), point["z"]
    prior = norm.logpdf(mu, 0, 5) + norm.logpdf(tau, 0, 5) + point["log_tau"]
    return prior + (norm.logpdf(z) + norm.logpdf(Y, mu + tau * z, SIGMA)).sum()


STARTS = {"mu": np.arange(4.0), "log_tau": np.linspace(-1, 1, 4), "z": np.zeros((4, 8))}
NAMES = {"log_density": schools, "starts": STARTS, "blackjax": blackjax, "jax": jax}


def test_the_recipe():
    names = executed("recipes.md", "BlackJAX", "scan", **NAMES)
    assert_right((names["states"], names["info"]))


def test_the_helper_as_in_the_manual():
    assert_stops_as_in_the_manual("run_blackjax", **NAMES)


def test_the_loop_inside_compiled_code():
    length = executed("stopping.md", "Inside compiled JAX code", "callback", jax=jax)["length"]
    # Independent draws in four chains reach an ESS of 2,000 a little after 500 each.
    assert 500 <= length <= 800


@pytest.mark.filterwarnings("ignore:Gave up")
def test_tuning_mclmc():
    def normal(x):
        return -(x**2).sum() / 2

    keys = jax.random.split(jax.random.key(0), 4)
    starts = jax.random.normal(keys[0], (4, 10))
    states = jax.vmap(blackjax.mclmc(normal, L=4.0, step_size=1).init)(starts, keys)
    given = NAMES | {"log_density": normal, "states": states}
    names = executed("gradients.md", "Tuning the step of MCLMC", "mclmc", **given)
    assert names["run"].ok
    assert names["step_size"] < 16
    assert np.abs(names["run"].fit.std(axis=(0, 1)) - 1).max() < 0.1
