"""BlackJAX's kernels, run to a target."""

import blackjax
import jax
import numpy as np
import pytest

from mixwell import interop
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
