"""Chains that hold each accepted point once, with a weight."""

import gzip
import shutil

import numpy as np
import pandas as pd
import pytest

import mixwell
from mixwell.io._source import identify, side_files
from support.reading import DATA, assert_holds, normal, refusal, whole_chain, written

ROWS = "2  0.5\t1.5\t-1\t\n# update proposal\n1  0.25\t2.5\t-2\t\n3  0.75\t3.5\t-3\t\n"
EXPANDED = [[[0.5, 1.5, -1]] * 2 + [[0.25, 2.5, -2]] + [[0.75, 3.5, -3]] * 3]
HEADER = "#  weight  minuslogpost  a  b\n"


@pytest.mark.parametrize("memory", [None, "20kB"])
@pytest.mark.parametrize("folder", ["cobaya", "getdist"])
def test_a_real_run_gives_the_weighted_moments_that_getdist_gives(folder, memory):
    draws = mixwell.read(DATA / "repeat_counts" / folder, memory=memory)
    assert draws.provenance.chain_lengths == (1052, 1069)
    assert draws.names[:4] == ("minuslogpost", "a", "b", "total")
    assert draws.log_weights is None
    a = [whole_chain(draws.select("a"), chain)[:, 0] for chain in range(2)]
    # From GetDist 1.7.7's getMeans and getVars.
    assert [each.mean() for each in a] == pytest.approx([-0.127381866329848, 0.2029644686459307])
    assert [each.var() for each in a] == pytest.approx([0.9799808672376396, 1.3131373586537638])


def test_the_unequal_lengths_of_a_finished_run_are_only_noted():
    report = mixwell.diagnose(DATA / "repeat_counts" / "cobaya", strict=True)
    assert "unequal_chains" not in {finding.code for finding in report.findings}
    assert any("1052, 1069 draws" in note for note in report.notes)


@pytest.mark.parametrize(
    ("chain", "names_file"),
    [
        ("root_1.txt", "root.paramnames"),
        ("root.1.txt", "root.paramnames"),
        ("run_2.txt", "run_2.paramnames"),
        ("2020-01-01_1500__1.txt", "2020-01-01_1500_.paramnames"),
    ],
)
def test_names_come_from_the_file_beside_it(tmp_path, chain, names_file):
    written(tmp_path / names_file, "omega_b \t \\omega_b # baryons\nH0*\tH_0\n\n")
    path = written(tmp_path / chain, ROWS)
    assert_holds(mixwell.read(tmp_path), EXPANDED, ["minuslogpost", "omega_b", "H0"])
    assert_holds(mixwell.read(tmp_path.iterdir()), EXPANDED)
    assert side_files(*identify(str(path))[:2]) == (str(tmp_path / names_file),)
    written(tmp_path / names_file, "omega_b\n")
    assert "1 parameter" in refusal(path).cause


def test_montepython_is_known_by_its_file_name(tmp_path):
    draws = mixwell.read(written(tmp_path / "2020-01-01_1500__1.txt", ROWS))
    assert_holds(draws, EXPANDED, ["minuslogpost", "var_2", "var_3"])


def test_a_sampler_that_sticks_in_the_tails_fails():
    x = normal(2000)
    frame = pd.DataFrame({"chain": np.repeat(range(4), 500), "x": x})
    assert mixwell.diagnose(frame).ok
    sticky = mixwell.read(frame.assign(weight=np.where(np.abs(x) > 2.5, 150, 1)), counts="weight")
    assert "low_ess" in [finding.code for finding in mixwell.diagnose(sticky).findings]


def test_counts_without_any_sign_are_refused_but_a_discrete_parameter_is_not(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "chain.txt"
    np.savetxt(path, np.c_[rng.geometric(0.3, 500), normal(500, 2)])
    assert ".paramnames" in refusal(path).cause
    np.savetxt(path, np.c_[rng.integers(1, 6, 500), normal(500, 2)])
    assert mixwell.read(path).shape == (1, 500, 3)


def test_a_row_that_is_being_written_is_no_draw(tmp_path):
    draws = mixwell.read(written(tmp_path / "run.1.txt", HEADER + ROWS + "4  0."))
    assert_holds(draws, EXPANDED)
    assert draws.provenance.incomplete


def test_cobayas_optimum_is_no_chain(tmp_path):
    shutil.copytree(DATA / "repeat_counts/cobaya", tmp_path, dirs_exist_ok=True)
    lines = gzip.decompress((tmp_path / "run.1.txt.gz").read_bytes()).splitlines(keepends=True)
    path = written(tmp_path / "run.minimum.txt", b"".join(lines[:2]))
    assert mixwell.read(tmp_path).n_chains == 2
    assert "optimum" in refusal(path).cause


@pytest.mark.parametrize("count", ["20000000", "1e308"])
def test_counts_beyond_the_limit_are_refused(tmp_path, count):
    path = written(tmp_path / "run.1.txt", f"{HEADER}{count} 1 2 3\n{count} 4 5 6\n")
    assert "the limit is 6,250,000; raise --memory" in refusal(path, memory="400MB").cause


def test_the_limit_covers_the_whole_fit_and_follows_the_memory(tmp_path):
    for chain in range(4):
        written(tmp_path / f"run.{chain}.txt", f"{HEADER}250000 1 2 3\n250000 4 5 6\n")
    assert "2e+06 draws, and the limit is 1,000,000" in refusal(tmp_path, memory="64MB").cause
    assert mixwell.read(tmp_path, memory="128MB").shape == (4, 500_000, 3)


@pytest.mark.parametrize(
    ("header", "weights"),
    [
        ("weight minuslogpost a", [0.5, 2.25, 1]),
        ("weight minuslogpost a", [0, 2, 1]),
        ("weights b a", [0.5, 0.2, 0.3]),
        ("", [0.5, 0.2, 0.3]),
    ],
)
def test_other_weights_are_importance_weights(tmp_path, header, weights):
    np.savetxt(tmp_path / "run.txt", np.c_[weights, normal(3, 2)], header=header)
    draws = mixwell.read(tmp_path / "run.txt")
    assert draws.shape == (1, 3, 2)
    np.testing.assert_allclose(np.exp(draws.log_weights), [weights])
    with pytest.raises(mixwell.InputError, match="weights"):
        mixwell.rhat(draws)


def test_posteriors_log_weights(tmp_path):
    draws = mixwell.read(written(tmp_path / "t.csv", "x,.log_weight\n1.5,-1\n2.5,-3\n"))
    assert (draws.names, draws.log_weights.tolist()) == (("x",), [[-1, -3]])


@pytest.mark.parametrize("mean", [0, 70])
def test_a_coefficient_named_weight_is_a_variable(tmp_path, mean):
    values = normal(1, 100, 2) + mean
    pd.DataFrame(values[0], columns=["weight", "height"]).to_csv(tmp_path / "t.csv", index=False)
    draws = mixwell.read(tmp_path / "t.csv")
    assert_holds(draws, values, ["weight", "height"])
    # Positive values could be weights.
    assert bool(draws.provenance.notes) == bool(mean)
