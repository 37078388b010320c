"""The manual's blocks that need a sampler run as they stand, on the eight-schools model."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import blackjax
import cmdstanpy
import jax
import numpy as np
import numpyro
import nutpie
import pymc
import pytest
from jax.scipy.stats import norm

import mixwell
from mixwell import interop
from support.command import EXAMPLES, run

DOCS = Path(__file__).parents[2] / "docs"
Y = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
SIGMA = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
# Of mu, by quadrature over mu and tau with the schools' effects integrated out.
MU, TAU = np.meshgrid(np.linspace(-20, 30, 501), np.linspace(0.025, 29.975, 600), indexing="ij")
SPREAD = np.hypot(TAU[..., None], SIGMA)
LIKELIHOOD = np.prod(np.exp(-(((Y - MU[..., None]) / SPREAD) ** 2) / 2) / SPREAD, axis=-1)
TRUE_MEAN = np.average(MU, weights=LIKELIHOOD * np.exp(-(MU**2 + TAU**2) / 50))


def blocks(page, heading, language="py"):
    """Give the code under a heading of the manual, up to the next heading."""
    text = (DOCS / page).read_text("utf-8").partition(f"# {heading}\n")[2]
    section = re.split(r"^#+ ", text, flags=re.MULTILINE)[0]
    found = re.findall(rf"^```{language}\n(.*?)^```", section, re.DOTALL | re.MULTILINE)
    assert found
    return found


def executed(code, **names):
    libraries = blackjax, cmdstanpy, jax, mixwell, numpyro, nutpie, pymc
    names |= {each.__name__: each for each in libraries} | {"np": np, "interop": interop}
    exec(code, names)
    return names


def assert_right(x):
    """These samplers have no seed, and may diverge once in a while, so the verdict is not asked."""
    draws = mixwell.read(x)
    row = mixwell.summary(draws).row("mu")
    assert abs(row["mean"] - TRUE_MEAN) < 5 * row["mcse_mean"] < 1
    assert (draws.n_chains, draws.stats["divergent"].mean() < 0.02) == (4, True)


def numpyro_model(y=Y):
    normal = numpyro.distributions.Normal
    mu = numpyro.sample("mu", normal(0, 5))
    tau = numpyro.sample("tau", numpyro.distributions.HalfNormal(5))
    numpyro.sample("y", normal(mu + tau * numpyro.sample("z", normal().expand([8])), SIGMA), obs=y)


def log_density(point):
    mu, tau, z = point["mu"], jax.numpy.exp(point["log_tau"]), point["z"]
    prior = norm.logpdf(mu, 0, 5) + norm.logpdf(tau, 0, 5) + point["log_tau"]
    return prior + (norm.logpdf(z) + norm.logpdf(Y, mu + tau * z, SIGMA)).sum()


STARTS = {"mu": np.arange(4.0), "log_tau": np.linspace(-1, 1, 4), "z": np.zeros((4, 8))}


@pytest.fixture(scope="module")
def pymc_model():
    with pymc.Model() as model:
        effects = pymc.HalfNormal("tau", 5) * pymc.Normal("z", shape=8)
        pymc.Normal("y", pymc.Normal("mu", 0, 5) + effects, SIGMA, observed=Y)
    return model


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_cmdstan_and_cmdstanpy():
    shutil.copy(EXAMPLES / "calibration" / "schools.stan", "model.stan")
    cmdstanpy.CmdStanModel(stan_file="model.stan", cpp_options={"O": 1})
    data = {"J": 8, "y": Y.tolist(), "sigma": SIGMA.tolist(), "centered": 0}
    Path("data.json").write_text(json.dumps(data))
    [commands], [code] = blocks("recipes.md", "CmdStan", "sh"), blocks("recipes.md", "CmdStan")
    shell = subprocess.run(["sh", "-e"], input=commands, text=True, capture_output=True)
    assert f"{mixwell.diagnose('fit').headline()}" in shell.stdout
    assert_right("fit")
    fit = executed(code)["fit"]
    assert_right(fit)
    np.testing.assert_array_equal(mixwell.read(fit)["theta"].reshape(-1, 8), fit.theta)
    assert mixwell.diagnose(fit).hmc.divergences.tolist() == list(fit.divergences)


def test_pymc_and_nutpie(pymc_model):
    for code in blocks("recipes.md", "PyMC and nutpie"):
        assert_right(executed(code, model=pymc_model)["fit"])
    assert_right("fit.nc")


def test_numpyro():
    [code] = blocks("recipes.md", "NumPyro")
    mcmc = executed(code, model=numpyro_model)["mcmc"]
    assert_right(mcmc)
    assert_right("draws.npz")
    assert run("check", "draws.npz").status == (not mixwell.diagnose(mcmc))


def test_blackjax():
    [code] = blocks("recipes.md", "BlackJAX")
    names = executed(code, log_density=log_density, starts=STARTS)
    assert_right((names["states"], names["info"]))


@pytest.mark.filterwarnings("ignore:Gave up")
def test_the_helpers(pymc_model):
    given = {"model": numpyro_model, "y": Y, "pymc_model": pymc_model}
    for code in blocks("stopping.md", "Stopping a sampler"):
        stopped = executed(code, log_density=log_density, starts=STARTS, **given)["run"]
        assert_right(stopped.draws)
        assert stopped.report.least_ess[0] >= 2000 or stopped.report.lasting_failure


def test_the_loop_inside_compiled_code():
    [code] = blocks("stopping.md", "Inside compiled JAX code")
    # Independent draws in four chains reach an ESS of 2,000 a little after 500 each.
    assert 500 <= executed(code)["length"] <= 800


@pytest.mark.filterwarnings("ignore:Gave up")
def test_tuning_mclmc():
    def normal(x):
        return -(x**2).sum() / 2

    keys = jax.random.split(jax.random.key(0), 4)
    starts = jax.random.normal(keys[0], (4, 10))
    states = jax.vmap(blackjax.mclmc(normal, L=4.0, step_size=1).init)(starts, keys)
    [code] = blocks("gradients.md", "Tuning the step of MCLMC")
    names = executed(code, log_density=normal, states=states)
    assert names["run"].ok
    assert names["step_size"] < 16
    assert np.abs(names["run"].fit.std(axis=(0, 1)) - 1).max() < 0.1
