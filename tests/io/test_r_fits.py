"""Fits of R's packages. tests/data/r_fits/make.R made them, and recorded what R says of them."""

import gzip
import json

import numpy as np
import pytest

import mixwell
from mixwell._verdict.settings import Changes, as_keywords, as_sentence
from support import r_files as r
from support.reading import DATA, assert_holds, normal, refusal, written

FOLDER = DATA / "r_fits"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_fit_gives_the_figures_of_posterior_and_its_packages_counts(name):
    want, draws = EXPECTED[name], mixwell.read(FOLDER / f"{name}.rds")
    assert draws.shape == (want["chains"], want["draws"], len(want["variables"]))
    summary = mixwell.summary(draws)
    for variable, figures in want["variables"].items():
        row = summary.row(variable)
        assert {key: row[key] for key in figures} == pytest.approx(figures, rel=1e-10)
    assert not draws.provenance.set_aside
    hmc = mixwell.diagnose(draws).hmc
    if "divergences" in want:
        assert hmc.divergences.sum() == want["divergences"]
        assert hmc.max_treedepth_hits.sum() == want["max_treedepth_hits"]
        assert np.isfinite(hmc.ebfmi).all()


@pytest.mark.parametrize(
    ("name", "interface", "warmup", "dropped", "thin", "target", "depth"),
    [
        ("stanfit", "rstan", 100, 34, 3, 0.7, 4),
        ("brmsfit", "brms", 150, 75, 2, 0.6, 10),
        ("stanreg", "rstanarm", 150, 0, 2, 0.6, 15),
        ("cmdstanr", "cmdstanr", 100, 0, 3, 0.7, 4),
        ("r2jags", "r2jags", 100, 0, 4, None, None),
        ("jags_samples", None, None, 0, 2, None, None),
        ("mcmcglmm_chains", None, 100, 0, 10, None, None),
    ],
)
def test_the_settings_are_those_of_the_call(name, interface, warmup, dropped, thin, target, depth):
    source = mixwell.read(FOLDER / f"{name}.rds").provenance
    assert (source.interface, source.warmup_length, source.thin) == (interface, warmup, thin)
    assert (source.warmup_dropped, source.warmup_unmarked) == (dropped, warmup is None)
    assert (source.target_accept, source.max_tree_depth) == (target, depth)


@pytest.mark.parametrize("name", ["stanfit", "cmdstanr"])
def test_stans_parameters_and_log_likelihood_are_found(name):
    draws = mixwell.read(FOLDER / f"{name}.rds")
    assert draws.provenance.parameters == ("mu", "tau", "theta[1]", "theta[2]", "theta[3]")
    scale, error = np.array([15, 10, 16]), [28, 8, -3] - draws["theta"]
    by_hand = -0.5 * (error / scale) ** 2 - np.log(scale * np.sqrt(2 * np.pi))
    found = mixwell.importance.loo(FOLDER / f"{name}.rds")
    assert found.elpd == pytest.approx(mixwell.importance.loo(by_hand).elpd, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("extract", "shuffled"),
        ("extract_frame", "and shuffled"),
        ("sims_list", "shuffled"),
        ("sims_matrix", "and shuffled"),
        ("stan_matrix", "several chains"),
        ("stan_summary", "table of summaries"),
        ("stanfit_vb", "variational method"),
        ("cmdstanr_unread", 'fit$save_object("fit.rds")'),
    ],
)
def test_what_would_mislead_is_refused(name, cause):
    assert cause in refusal(FOLDER / f"{name}.rds").cause


def test_chains_laid_end_to_end_are_read_once_they_are_counted():
    whole = mixwell.read(FOLDER / "stanfit.rds")["mu"]
    assert_holds(mixwell.read(FOLDER / "stan_matrix.rds", split=4), whole)


def test_a_fit_of_cmdstanr_under_two_names_is_one_fit(tmp_path):
    header, fit = np.split(
        np.frombuffer(gzip.decompress((FOLDER / "cmdstanr.rds").read_bytes()), "u1"), [23]
    )
    first_reference = r.integers(1 << 8 | 255)
    twice = written(tmp_path / "a.rds", header.tobytes() + r.item([fit.tobytes(), first_reference]))
    assert mixwell.read(twice).shape == mixwell.read(FOLDER / "cmdstanr.rds").shape


def test_the_samples_hold_no_compiled_model_and_no_path():
    for path in FOLDER.glob("*.rds"):
        content = gzip.decompress(path.read_bytes())
        assert not any(sign in content for sign in (b"\x7fELF", b"#include", b"/tmp", b"/home"))


def coda(values):
    return r.item(
        [r.matrix(each, ["a", "b"], class_="mcmc") for each in values], class_="mcmc.list"
    )


@pytest.mark.parametrize(
    ("kind", "parts"),
    [
        ("jagsUI", lambda chains: {"samples": chains, "mcmc.info": {"n.burnin": 70, "n.thin": 5}}),
        ("runjags", lambda chains: {"mcmc": chains, "burnin": 70, "thin": 5}),
    ],
)
def test_wrappers_of_jags_as_their_sources_lay_them_out(tmp_path, kind, parts):
    values = normal(3, 40, 2)
    fit = r.item({"sims.list": {"deviance": normal(120)}} | parts(coda(values)), class_=kind)
    draws = mixwell.read(r.write_rds(tmp_path / "fit.rds", fit))
    assert_holds(draws, values, "ab")
    assert (draws.provenance.warmup_length, draws.provenance.thin) == (70, 5)


@pytest.mark.parametrize(("ids", "is_whole"), [((1, 2, 4), False), ((5, 6, 7), True)])
def test_a_chain_that_rstan_left_out_is_missed(tmp_path, ids, is_whole):
    values = normal(3, 1000, 1)
    fit = r.stanfit(values, ["a"], {"divergent__": np.zeros((3, 1000))}, ids=ids)
    assert mixwell.diagnose(r.write_rds(tmp_path / "fit.rds", fit)).ok == is_whole


def test_nimbles_second_monitors_are_judged_or_named(tmp_path):
    values = normal(40, 3)

    def read(rows):
        second = r.matrix(values[rows, 1:], ["b", "c"])
        result = {"samples": r.matrix(values[:, :2], ["a", "b"]), "samples2": second}
        return mixwell.read(r.write_rds(tmp_path / "fit.rds", result))

    assert_holds(read(slice(None)), [values], "abc")
    assert "not judged: b, c" in read(slice(None, None, 2)).provenance.notes[0]


def test_an_effect_and_a_variance_of_mcmcglmm_may_share_a_name(tmp_path):
    part = r.matrix(normal(40, 1), ["x"], class_="mcmc")
    fit = r.item(
        {"Sol": part, "VCV": part, "Liab": r.item(normal(40, 2), class_="mcmc")}, class_="MCMCglmm"
    )
    names = mixwell.read(r.write_rds(tmp_path / "fit.rds", fit)).names
    assert names == ("x", "VCV:x", "Liab[1]", "Liab[2]")


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("stanfit", {"warmup": 400, "control": {"adapt_delta": 0.9}, "iter": 400 + 500 * 3}),
        ("brmsfit", {"warmup": 400, "control": {"adapt_delta": 0.9}, "iter": 400 + 500 * 2}),
        ("stanreg", {"warmup": 400, "adapt_delta": 0.9, "iter": 400 + 500 * 2}),
        ("cmdstanr", {"iter_warmup": 400, "adapt_delta": 0.9, "iter_sampling": 500 * 3}),
        ("r2jags", {"n.burnin": 400, "n.iter": 400 + 500 * 4}),
        ("mcmcglmm", {"burnin": 400, "nitt": 400 + 500 * 10}),
        ("nimble", {}),
    ],
)
def test_settings_are_suggested_as_the_package_takes_them(name, keywords):
    source = mixwell.read(FOLDER / f"{name}.rds").provenance
    assert as_keywords(Changes(warmup=400, target_accept=0.9, draws=500), source) == keywords


def test_a_total_of_iterations_keeps_the_part_that_is_not_changed():
    source = mixwell.read(FOLDER / "brmsfit.rds").provenance
    assert as_keywords(Changes(draws=500), source) == {"warmup": 150, "iter": 1150}
    assert (
        as_sentence(Changes(warmup=600), source)
        == "Raise warmup from 150 to 600, and set iter to 750"
    )
