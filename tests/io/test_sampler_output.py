"""Real samplers' files give the figures that R's posterior gives."""

import json
import pickle

import numpy as np
import pytest

import mixwell
from support.reading import DATA, assert_holds, refusal

OWN_SETS = sorted(str(path.parent.relative_to(DATA)) for path in DATA.glob("*/*/expected.json"))
# An infinite draw voids every diagnostic here, while posterior ranks it like a number.
INFINITE = {"some_inf[1]", "some_neg_inf[1]"}


def check_against(expected_path, draws):
    expected = json.loads(expected_path.read_text())
    assert draws.shape[:2] == (expected["chains"], expected["draws"])
    assert set(draws.names) - {"lp__"} == set(expected["variables"])
    summary = mixwell.summary(draws)
    for name, figures in expected["variables"].items():
        for figure, value in figures.items():
            if value is not None and name not in INFINITE:
                found = summary[figure][draws.names.index(name)]
                assert found == pytest.approx(value, rel=1e-8, abs=0), (expected_path, name, figure)

    # The reference counted only the rows that all chains have.
    sampler, checks = expected.get("sampler", {}), mixwell.hmc_checks(draws.replace(surplus={}))
    if sampler.get("divergences") is None:
        assert checks.divergences is None
    else:
        assert checks.divergences.tolist() == sampler["divergences"]
    if hits := sampler.get("max_treedepth_hits"):
        assert (draws.stats["tree_depth"] >= draws.provenance.max_tree_depth).sum(
            1
        ).tolist() == hits
    if sampler.get("ebfmi") and None not in sampler["ebfmi"]:
        np.testing.assert_allclose(checks.ebfmi, sampler["ebfmi"], rtol=1e-8)
    if "warmup_rows_dropped" in expected:
        assert draws.provenance.warmup_dropped == expected["warmup_rows_dropped"]


def check_set(folder, memory):
    draws = mixwell.read(folder, memory=memory)
    check_against(folder / "expected.json", draws)
    assert bool(draws.provenance.incomplete) == (folder.name == "killed_mid_line")
    for path in folder.glob("expected_burnin*.json"):
        check_against(path, draws.drop_burnin(path.stem.removeprefix("expected_burnin") + "%"))


@pytest.mark.parametrize("memory", [None, "30kB"])
@pytest.mark.parametrize("name", OWN_SETS)
def test_set_matches_posterior(name, memory):
    check_set(DATA / name, memory)


@pytest.mark.slow
@pytest.mark.parametrize("memory", [None, "200kB"])
def test_every_external_set_matches_posterior(shared_data, instruction_set, memory):
    folders = [path.parent for path in shared_data.glob("*/*/expected.json")]
    assert len(folders) > 30
    for folder in folders:
        if folder.name == "mixed_thin":
            assert "beta has 100 draws per chain, but alpha has 600" in refusal(folder).cause
        else:
            check_set(folder, memory)


@pytest.mark.parametrize("method", ["laplace", "optimize", "pathfinder", "variational"])
def test_other_methods_are_refused_by_name(method):
    assert f"{method} method, not MCMC" in refusal(DATA / "stan/not_mcmc" / f"{method}.csv").cause


@pytest.mark.parametrize("name", ["stan/containers", "zarr/pymc_v3", "trace_logs/beast1"])
def test_draws_can_be_sent_to_another_process(name):
    draws = mixwell.read(DATA / name)
    assert_holds(pickle.loads(pickle.dumps(draws)), draws.to_numpy(), draws.names)


def test_a_run_killed_in_warmup_is_refused():
    assert "no draws after warmup" in refusal(DATA / "stan/killed_in_warmup").cause


def test_a_killed_run_names_the_file_and_row():
    provenance = mixwell.read(DATA / "stan/killed_mid_line").provenance
    assert provenance.chain_lengths == (400, 400, 315, 400)
    (where,) = provenance.incomplete
    assert "chain_3.csv" in where
    assert "row 316 of 400" in where


def test_a_pattern_that_catches_side_files_reads_only_the_chains():
    files = sorted((DATA / "stan/with_side_files").iterdir())
    draws = mixwell.read(files)
    assert draws.shape == (2, 150, 19)
    assert "left out" in draws.provenance.notes[0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("latent_1.csv", "diagnostic_file"),
        ("summary.csv", "stansummary"),
        ("fit_config.json", "JSON"),
    ],
)
def test_a_side_file_alone_is_refused(name, cause):
    assert cause in refusal(DATA / "stan/with_side_files" / name).cause
