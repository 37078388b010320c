"""Advice comes in the names that each sampler's own documentation gives."""

import numpy as np
import pytest

import mixwell
from mixwell import Draws, Provenance
from mixwell._verdict.settings import Changes, as_keywords
from mixwell.io._settings import with_settings
from support.chains import ar1
from support.stan_files import write_fit

ALL = Changes(init=0.5, warmup=1000, target_accept=0.99, depth=12, draws=2000)
PYMC = {"tune": 1000, "target_accept": 0.99, "draws": 2000}


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        (
            {"inference_library": "cmdstan"},
            {
                "init": 0.5,
                "num_warmup": 1000,
                "adapt_delta": 0.99,
                "max_depth": 12,
                "num_samples": 2000,
            },
        ),
        (
            {"inference_library": "cmdstanpy"},
            {
                "inits": 0.5,
                "iter_warmup": 1000,
                "adapt_delta": 0.99,
                "max_treedepth": 12,
                "iter_sampling": 2000,
            },
        ),
        ({"inference_library": "pymc", "tuning_steps": 9}, PYMC | {"max_treedepth": 12}),
        ({"inference_library": "nutpie"}, PYMC | {"maxdepth": 12}),
        (
            {"inference_library": "numpyro"},
            {
                "num_warmup": 1000,
                "target_accept_prob": 0.99,
                "max_tree_depth": 12,
                "num_samples": 2000,
            },
        ),
        (
            {"inference_library": "numpyro", "tuning_steps": 9},
            PYMC | {"nuts_sampler_kwargs": {"nuts_kwargs": {"max_tree_depth": 12}}},
        ),
        ({"inference_library": "emcee"}, {}),
    ],
)
def test_each_library_gets_its_own_keywords(attributes, expected):
    source = with_settings(Provenance(), attributes, records_depth_limit=False)
    assert as_keywords(ALL, source) == expected


def stan_fit(folder, x, settings):
    for path in write_fit(folder, x):
        path.write_text(settings + path.read_text())
    return mixwell.read(folder)


def test_a_thinned_run_is_told_iterations_and_not_saved_draws(tmp_path):
    x = ar1(np.random.default_rng(9), 0.9, (4, 300, 1))
    report = mixwell.diagnose(stan_fit(tmp_path, x, "# thin = 5\n# num_samples = 1500\n"))
    assert report.suggested_settings["num_samples"] == 5 * report.suggested_draws


def test_nobody_is_told_to_raise_a_target_that_was_not_in_use(tmp_path):
    rng = np.random.default_rng(9)
    draws = stan_fit(tmp_path, rng.normal(size=(4, 1000, 1)), "# engaged = false\n")
    draws.stats["divergent"][:, ::100] = True
    advice = mixwell.diagnose(draws).findings[0].advice
    assert advice.startswith("Switch adaptation on")
    assert "adapt_delta" not in advice


def test_a_pass_has_nothing_to_set():
    source = Provenance(sampler="stan", warmup_length=50)
    x = np.random.default_rng(0).normal(size=(4, 1000))
    assert mixwell.diagnose(Draws(x, provenance=source)).suggested_settings == {}


def test_an_rhat_never_seems_to_equal_the_limit_that_it_breaks():
    x = np.random.default_rng(0).normal(size=(4, 1000)) + np.array([[0], [0], [0], [1]])
    limit = float(f"{mixwell.rhat(x):.4g}")
    while mixwell.rhat(x) <= limit:
        x[3] += 1e-4
    assert (
        f"reaches just over {limit:g};" in mixwell.diagnose(x, rhat_fail=limit).findings[0].message
    )
