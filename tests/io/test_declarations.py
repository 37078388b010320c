"""What a format declares about its rows: temperature, scales, warm-up and summaries."""

import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import mixwell
from support.reading import DATA, assert_holds, normal, refusal, whole_chain, written

HOT = DATA / "repeat_counts/cobaya_hot"


def lines(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("names", [["run.1.txt.gz", "run.updated.yaml"], ["run.1.txt.gz"]])
def test_a_tempered_run_of_cobaya_gives_the_posterior(tmp_path, names):
    for name in names:
        shutil.copy(HOT / name, tmp_path)
    # The posterior is a standard normal, so at temperature 4 the chain has an sd of 2.
    count, _, a = np.loadtxt(HOT / "run.1.txt.gz", usecols=range(3)).T
    weights = count * np.exp(-(a**2) / 2 * (1 - 1 / 4))
    row = mixwell.summary(tmp_path).row("a")
    assert row["mean"] == pytest.approx(np.average(a, weights=weights), rel=1e-5)
    assert row["sd"] == pytest.approx(1, abs=0.1)
    as_sampled = mixwell.read(tmp_path, log_weights="none")
    assert as_sampled["a"].std() == pytest.approx(2, abs=0.2)
    assert "not those of the posterior" in as_sampled.provenance.notes[-1]


@pytest.mark.parametrize(
    ("name", "settings", "factor"),
    [
        ("run.updated.yaml", "sampler:\n  mcmc:\n    temperature: 4\n", -3),
        ("run.properties.ini", "temperature=2.5\r\n", -1.5),
        ("run.updated.yaml", "sampler:\n  mcmc:\n    temperature: 1\n", None),
        ("run.updated.yaml", "sampler:\n  mcmc:\n    temperature: 4\npost:\n  skip: 0\n", None),
        ("run.updated.yaml", "params:\n  temperature: 4\nsampler:\n  mcmc: null\n", None),
    ],
)
def test_a_temperature_is_taken_from_the_samplers_settings(tmp_path, name, settings, factor):
    written(tmp_path / name, settings)
    path = written(tmp_path / "run.1.txt", "# weight minuslogpost a\n2 0.5 7\n1 3 8\n")
    found = mixwell.read(path).log_weights
    assert (
        (found is None) if factor is None else found.tolist() == [[factor / 2] * 2 + [factor * 3]]
    )


def test_tempered_chains_may_be_laid_end_to_end(tmp_path):
    written(tmp_path / "run.properties.ini", "temperature=2\n")
    path = written(
        tmp_path / "run.txt", "# weight minuslogpost a\n" + lines([1, at, 5] for at in range(4))
    )
    assert mixwell.read(path, split=2).log_weights.tolist() == [[0, -1], [-2, -3]]


def montepython(folder, rows):
    written(folder / "2026-01-01_9_.paramnames", "omega_b \t b\n100theta_s \t t\nH0 \t H\n")
    return written(folder / "2026-01-01_9__1.txt", rows)


def test_montepythons_rows_count_from_the_last_update_of_its_proposal(tmp_path):
    update = "# After 1 accepted steps: update proposal with max(R-1) = 0.9 \n"
    other = "# After 3 accepted steps: stop adapting the jumping factor at a value of 2.4\n"
    rows = f"1 9 9 9 9\n{update}3 8 8 8 8\n{update}2 1 2 3 4\n{other}1 5 6 7 8\n"
    draws = mixwell.read(montepython(tmp_path, rows))
    assert_holds(draws, [[[1, 2, 3, 4], [1, 2, 3, 4], [5, 6, 7, 8]]])
    assert (draws.provenance.warmup_dropped, draws.provenance.warmup_unmarked) == (2, False)
    assert "no draws after the last update" in refusal(montepython(tmp_path, rows + update)).cause


def test_montepythons_scales_are_applied(tmp_path):
    path = montepython(tmp_path, "1 5 2.25 4 70\n1 6 2.5 8 71\n")
    assert "no log.param" in mixwell.read(path).provenance.notes[0]
    settings = """data.parameters['omega_b']  = [2.249, -1, -1, 0.016, 0.01, 'cosmo']
data.parameters['100*theta_s'] = [1, None, None, 0.1, 1e3, 'cosmo']
#data.parameters['H0'] = [0, None, None, 0, 7, 'derived']
data.parameters['H0'] = [0, None, None, 0, 1, 'derived']
"""
    written(tmp_path / "log.param", settings)
    assert_holds(mixwell.read(path), [[[5, 2.25 * 0.01, 4000, 70], [6, 2.5 * 0.01, 8000, 71]]])
    written(tmp_path / "log.param", settings.replace("1e3", "10**3"))
    assert "the scale of 100*theta_s is '10**3'" in refusal(path).cause


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize("starts_again", [False, True])
def test_rows_that_a_column_marks_as_warm_up_are_dropped(tmp_path, as_file, starts_again):
    values, step = normal(2, 30), np.tile(np.arange(30), (2, 1))
    is_warmup = step < [[10], [12]]
    columns = {
        "chain": [[1], [2]] + 0 * step,
        "iter": np.where(is_warmup | (not starts_again), step, step - 10),
    }
    columns |= {"warmup": is_warmup, "mu": values, "divergent__": is_warmup * 1}
    table = pd.DataFrame({name: each.T.ravel() for name, each in columns.items()})
    draws = mixwell.read(
        written(tmp_path / "a.csv", table.to_csv(index=False)) if as_file else table
    )
    np.testing.assert_array_equal(whole_chain(draws, 0)[:, 0], values[0, 10:])
    assert_holds(draws.take([0]), [values[0, 10:28], values[1, 12:]], ["mu"])
    assert not draws.stats["divergent"].any()
    assert (draws.provenance.warmup_dropped, draws.provenance.warmup_unmarked) == (12, False)


@pytest.mark.parametrize("flags", [[1, 0, 1, 0], [2, 1, 0, 0], [1, np.nan, 0, 0]])
def test_a_column_named_warmup_that_marks_no_start_is_a_variable(flags):
    draws = mixwell.read(pd.DataFrame({"mu": normal(4), "warmup": flags}))
    assert (draws.names, draws.n_draws) == (("mu", "warmup"), 4)


def test_a_chain_of_nothing_but_warm_up_is_refused():
    table = pd.DataFrame({"chain": [1, 1, 2, 2], "warmup": [1, 0, 1, 1], "mu": normal(4)})
    with pytest.raises(mixwell.InputError, match="no draws after warm-up"):
        mixwell.read(table)


def nonmem(objective="MCMCOBJ", names="ITERATION THETA1 SIGMA(1,1)"):
    steps = [*range(-4, 31), -1_000_000_000, -1_000_000_001, -1_000_000_004]
    values = normal(len(steps), 3)
    rows = lines([f"{step:13}", *row] for step, row in zip(steps, values, strict=True))
    return f"TABLE NO.     1: MCMC Bayesian Analysis\n {names} {objective}\n{rows}", values[5:35]


def test_nonmems_burn_in_and_summaries_are_no_draws(tmp_path):
    text, values = nonmem()
    draws = mixwell.read(written(tmp_path / "run.ext", text))
    assert_holds(draws, [values], ["THETA1", "SIGMA(1,1)", "MCMCOBJ"])
    assert (draws.provenance.warmup_dropped, draws.provenance.stopped_short) == (5, ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (nonmem("SAEMOBJ")[0] + nonmem()[0], "search for an estimate"),
        (nonmem()[0] + nonmem("OBJ")[0], "a second table"),
        (nonmem("c", "iteration a b")[0], "run backwards"),
    ],
    ids=["estimation first", "estimation last", "other names"],
)
def test_rows_that_are_no_draws_are_never_judged(tmp_path, text, cause):
    assert cause in refusal(written(tmp_path / "run.ext", text)).cause


def test_statas_rows_count_as_often_as_their_frequency(tmp_path):
    text = (
        "_chain,_index,_logposterior,b,_frequency\n1,1,-1,5,2\n1,3,-2,6,1\n2,1,-3,7,1\n2,2,-4,8,2\n"
    )
    draws = mixwell.read(written(tmp_path / "a.csv", text))
    assert (draws.names, draws["b"].tolist()) == (("_logposterior", "b"), [[5, 5, 6], [7, 8, 8]])


def test_thinned_iterations_count_towards_the_cost():
    folder = DATA / "stan/warmup_thin"
    saved = mixwell.read(folder).stats["n_steps"].sum()
    assert mixwell.diagnose(folder).efficiency.gradients == 3 * saved


def test_nutpies_weights_for_mclmc_are_applied_only_on_request():
    path = DATA / "samplers/nutpie_mclmc.nc"
    draws = mixwell.read(path)
    assert draws.log_weights is None
    assert "log_weight was not applied" in draws.provenance.notes[-1]
    with xr.open_dataset(path, group="sample_stats") as stats:
        asked = mixwell.read(path, log_weights="log_weight")
        np.testing.assert_array_equal(asked.log_weights, stats["energy_change"])
