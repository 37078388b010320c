"""PyMC and nutpie, run to a target, and ArviZ on the draws that go back to it."""

import arviz
import matplotlib
import numpy as np
import nutpie
import pymc
import pytest

import mixwell
from mixwell import InputError, interop
from support.recipes import SIGMA, Y, assert_right, assert_stops_as_in_the_manual, executed
from support.runs import assert_judged_alike, assert_stopped_in_time

QUIET = {"tune": 300, "random_seed": 1, "progressbar": False}


@pytest.fixture(scope="module")
def model():
    with pymc.Model() as model:
        mu = pymc.Normal("mu", shape=2)
        pymc.Gamma("scale", 5, 5)
        pymc.Normal("y", mu, 1, observed=[0.3, -0.5])
    return model


def test_pymc_keeps_every_chain_and_honours_its_options(model, tmp_path):
    room = set()
    options = {
        "idata_kwargs": {"log_likelihood": True},
        "callback": lambda trace, draw: room.add(len(trace.samples["mu"])),
    }
    run = interop.run_pymc(model, QUIET | options, ess=2500, burnin=50)
    assert_stopped_in_time(run, 2500)
    assert_judged_alike(run, run.fit)
    assert run.fit["log_likelihood"]["y"].shape == (4, run.draws.n_draws, 2)
    assert (run.fit["sample_stats"]["step_size"].std("draw") < 1e-12).all()
    assert run.report.provenance.warmup_length == 300
    # The traces grew, and none made room for the 100,000 draws that the run was allowed.
    assert min(room) < max(room) < 20_000
    run.fit.to_netcdf(tmp_path / "fit.nc")
    assert mixwell.diagnose(tmp_path / "fit.nc").findings == run.report.findings


def test_pymc_stores_only_the_variables_asked_for(model):
    run = interop.run_pymc(model, QUIET | {"var_names": ["scale"], "chains": 2})
    assert (run.draws.names, run.draws.n_chains) == (("scale",), 2)
    assert run.draws["scale"].min() > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"draws": 10}, "options sets draws"),
        ({"cores": 1}, "options sets cores"),
        ({"return_inferencedata": False}, "options sets return_inferencedata"),
        ({"discard_tuned_samples": False}, "options sets discard_tuned_samples"),
        ({"idata_kwargs": {"save_warmup": True}}, "idata_kwargs sets save_warmup"),
    ],
)
def test_pymc_refuses_an_option_that_it_cannot_honour(model, options, message):
    with pytest.raises(InputError, match=message):
        interop.run_pymc(model, options)


def test_pymc_refuses_a_step_that_never_calls_back(model):
    with pytest.raises(InputError, match="DEMetropolis, which PyMC cannot stop"):
        interop.run_pymc(model, {"step": pymc.DEMetropolis(model=model)})


def test_nutpie_gives_the_same_run_for_the_same_seed(model):
    compiled, options = nutpie.compile_pymc_model(model), {"seed": 1, "progress_bar": False}
    run = interop.run_nutpie(compiled, options, ess=5000, burnin=50)
    assert_stopped_in_time(run, 5000)
    assert_judged_alike(run, run.fit)
    again = interop.run_nutpie(
        compiled, options, ess=5000, burnin=50, max_draws=run.draws.n_draws + 50
    )
    np.testing.assert_array_equal(again.draws.to_numpy(), run.draws.to_numpy())
    with pytest.raises(InputError, match="options sets save_warmup"):
        interop.run_nutpie(compiled, {"save_warmup": True})


def for_arviz(draws):
    tree = draws.to_xarray()
    return arviz.from_datatree(tree) if arviz.__version__.startswith("0.") else tree


@pytest.mark.parametrize("plot", ["trace", "rank", "forest", "energy", "pair", "autocorr"])
def test_arviz_plots_a_fit_that_mixwell_read(plot):
    matplotlib.use("agg")
    tree = for_arviz(mixwell.read(mixwell.example("eight_schools_centered")))
    chosen = {} if plot == "energy" else {"var_names": ["mu", "tau"]}
    getattr(arviz, f"plot_{plot}")(tree, **chosen)
    assert any(ax.has_data() for ax in matplotlib.pyplot.gcf().axes)


def test_arviz_finds_the_same_figures_in_it():
    draws = mixwell.read(mixwell.example("eight_schools_centered"))
    tree = for_arviz(draws)
    assert mixwell.diagnose(tree).findings == mixwell.diagnose(draws).findings
    np.testing.assert_allclose(arviz.rhat(tree)["theta"], mixwell.rhat(draws["theta"]), rtol=1e-10)


@pytest.fixture(scope="module")
def schools():
    with pymc.Model() as model:
        effects = pymc.HalfNormal("tau", 5) * pymc.Normal("z", shape=8)
        pymc.Normal("y", pymc.Normal("mu", 0, 5) + effects, SIGMA, observed=Y)
    return model


def test_the_recipes(schools):
    for call in ("pymc.sample", "nutpie.sample"):
        names = executed(
            "recipes.md", "PyMC and nutpie", call, model=schools, pymc=pymc, nutpie=nutpie
        )
        assert_right(names["fit"])
    assert_right("fit.nc")


@pytest.mark.parametrize("helper", ["run_pymc", "run_nutpie"])
def test_the_helpers_as_in_the_manual(helper, schools):
    assert_stops_as_in_the_manual(helper, pymc_model=schools, nutpie=nutpie)
