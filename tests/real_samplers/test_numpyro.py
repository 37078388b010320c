"""NumPyro's runs, read and stopped."""

import arviz
import jax
import numpy as np
import numpyro
import pytest
from numpyro.infer import MCMC, NUTS, HMCGibbs

import mixwell
from mixwell import interop
from support.recipes import SIGMA, Y, assert_right, assert_stops_as_in_the_manual, executed
from support.runs import assert_judged_alike, assert_stopped_in_time


def test_a_run_is_read_with_its_statistics():
    kernel = NUTS(potential_fn=lambda p: (p["z"] ** 2).sum(), max_tree_depth=2, step_size=0.01)
    mcmc = MCMC(kernel, num_warmup=0, num_samples=20, progress_bar=False)
    mcmc.run(jax.random.key(0), init_params={"z": np.ones(2)}, extra_fields=["num_steps"])
    samples, draws = mcmc.get_samples(group_by_chain=True), mixwell.read(mcmc)
    assert draws.names == ("z[0]", "z[1]")
    np.testing.assert_array_equal(draws.to_numpy(), samples["z"])
    np.testing.assert_array_equal(mixwell.read(samples).to_numpy(), samples["z"])
    assert not draws.stats["divergent"].any()
    assert ((draws.stats["tree_depth"] == 2) == (draws.stats["n_steps"] > 1)).all()
    assert draws.provenance.max_tree_depth == 2


@pytest.mark.parametrize("fields", [("z_grad",), ("z_grad", "z.rate")])
def test_stored_gradients_are_paired_with_the_unconstrained_draws(fields):
    def model():
        numpyro.sample("rate", numpyro.distributions.Gamma(5, 2))

    mcmc = MCMC(NUTS(model), num_warmup=100, num_samples=300, progress_bar=False)
    mcmc.run(jax.random.key(0), extra_fields=fields)
    draws = mixwell.read(mcmc)
    gradients = draws.load_gradients()
    [(positions, values)] = gradients.blocks()
    # With its Jacobian, the log density of u = log(rate) is 5 u - 2 exp(u).
    np.testing.assert_allclose(positions[..., 0], np.log(draws["rate"]), atol=1e-5)
    np.testing.assert_allclose(gradients.sign * values[..., 0], 5 - 2 * draws["rate"], atol=1e-4)


def test_gradients_of_draws_that_were_changed_afterwards_are_not_used():
    kernel = NUTS(potential_fn=lambda z: z**2 / 2)
    mcmc = MCMC(
        kernel, num_warmup=50, num_samples=300, postprocess_fn=jax.numpy.exp, progress_bar=False
    )
    mcmc.run(jax.random.key(0), init_params=0.0, extra_fields=("z_grad",))
    report = mixwell.diagnose(mcmc)
    assert report.bias is None
    assert any("postprocess_fn has changed the draws" in note for note in report.notes)


def test_the_chains_are_continued_and_the_object_holds_what_was_judged():
    def model(scale):
        numpyro.sample("theta", numpyro.distributions.Normal(0, scale).expand([2]))
        numpyro.sample("rate", numpyro.distributions.Gamma(5, 5))

    settings = {"num_warmup": 200, "num_samples": 500, "num_chains": 4, "progress_bar": False}
    mcmc = MCMC(NUTS(model), chain_method="vectorized", **settings)
    run = interop.run_numpyro(mcmc, jax.random.key(1), (3.0,), ess=2000, burnin=100)
    assert_stopped_in_time(run, 2000)
    assert_judged_alike(run, mcmc)
    theta, length = run.fit["theta"], run.draws.n_draws
    np.testing.assert_array_equal(theta, run.draws["theta"])
    assert np.isin(theta[:, 410:], theta[:, :400]).mean() < 0.01
    assert run.report.hmc.ebfmi.shape == run.report.hmc.divergences.shape == (4,)
    # Gradients that were paired with the constrained draws would show a gross error.
    assert sorted(run.report.bias.names) == ["rate", "theta[0]", "theta[1]"]
    assert np.abs(run.report.bias.sd_ratio - 1).max() < 0.1
    assert mcmc.post_warmup_state is None
    assert mcmc.get_samples()["theta"].shape == (4 * length, 2)
    assert arviz.from_numpyro(mcmc)["sample_stats"]["diverging"].shape == (4, length)


@pytest.mark.parametrize("kind", ["HMCGibbs", "Gibbs"])
def test_the_divergences_of_a_block_are_counted(kind):
    def model():
        for name in "ab":
            numpyro.sample(name, numpyro.distributions.Normal())
        numpyro.factor("wall", -1e9 * jax.nn.relu(numpyro.sample("c", normal) - 1))

    def update(rng_key, gibbs_sites, hmc_sites):
        return {"a": jax.random.normal(rng_key)}

    normal, nuts = numpyro.distributions.Normal(), NUTS(model)
    if kind == "HMCGibbs":
        kernel = HMCGibbs(nuts, update, ["a"])
    else:
        kernel = numpyro.infer.Gibbs([(NUTS(model), ["a", "b"]), (nuts, None)])
    mcmc = MCMC(kernel, num_warmup=200, num_samples=500, progress_bar=False)
    with pytest.warns(UserWarning, match="Gave up"):
        run = interop.run_numpyro(mcmc, jax.random.key(1), max_draws=500)
    assert run.report.lasting_failure.code == "divergences"
    assert_judged_alike(run, mcmc)


def schools(y=Y):
    normal = numpyro.distributions.Normal
    mu = numpyro.sample("mu", normal(0, 5))
    tau = numpyro.sample("tau", numpyro.distributions.HalfNormal(5))
    numpyro.sample("y", normal(mu + tau * numpyro.sample("z", normal().expand([8])), SIGMA), obs=y)


def test_the_recipe():
    mcmc = executed("recipes.md", "NumPyro", "MCMC", model=schools, jax=jax)["mcmc"]
    assert_right(mcmc)
    assert_right("draws.npz")
    assert mixwell.diagnose("draws.npz").ok == mixwell.diagnose(mcmc).ok


def test_the_helper_as_in_the_manual():
    assert_stops_as_in_the_manual("run_numpyro", model=schools, y=Y, numpyro=numpyro, jax=jax)
