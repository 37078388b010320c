"""`mixwell loo`."""

import gzip
from pathlib import Path

import numpy as np
import pytest

import mixwell
from mixwell.importance import loo
from support.command import EXAMPLES, run
from support.stan_files import write_fit

# A line through 25 points, of which the seventh is an outlier.
FITS = Path(__file__).parents[1] / "data" / "stan" / "log_lik"
STUDENT, NORMAL = (sorted(FITS.glob(f"{model}_*")) for model in ("student", "normal"))


def test_a_reliable_total_is_that_of_log_lik():
    outcome = run("loo", *STUDENT)
    expected = loo(mixwell.read(STUDENT).select("log_lik").to_numpy())
    assert (outcome.status, outcome.out) == (0, f"{expected}\n")


@pytest.mark.parametrize("paths", [[FITS], NORMAL + STUDENT], ids=["folder", "files"])
def test_fits_are_told_apart_and_ranked_and_the_outlier_is_named(paths):
    outcome = run("loo", *paths, "--format", "json")
    best, worse = outcome.json()["fits"]
    assert (outcome.status, outcome.json()["reliable"]) == (1, False)
    assert (best["paths"], best["outcome"]) == ([path.as_posix() for path in STUDENT], "pass")
    assert worse["high_k"] == ["log_lik[7]"]
    assert worse["difference"] == pytest.approx(worse["elpd"] - best["elpd"])
    assert "log_lik[7]" in run("loo", *paths).out


def test_a_note_says_when_the_headers_name_different_data(tmp_path):
    for path in NORMAL:
        text = gzip.decompress(path.read_bytes()).replace(b"d1000.json", b"d4.json")
        (tmp_path / path.stem).write_bytes(text)
    assert "d4.json, d1000.json hold the same" in run("loo", FITS).out
    assert run("loo", tmp_path, *STUDENT, "--format", "json").json()["notes"] == []


def test_a_fit_that_fails_its_verdict_has_no_reliable_total(tmp_path):
    values = np.random.default_rng(1).normal(size=(4, 500, 3)) / 10
    values[0, :, 0] += 1
    write_fit(tmp_path, values, names=["mu", "ll.1", "ll.2"])
    outcome = run("loo", tmp_path, "--log-lik", "ll")
    assert (outcome.status, outcome.out.split(" (")[0]) == (1, "FAIL: do not rely on this elpd")
    assert "The fit itself fails" in outcome.out
    assert run("loo", tmp_path, "--log-lik", "ll", "--exclude", "mu").status == 0


def test_the_group_of_a_netcdf_file_is_read_in_blocks_after_the_burnin(tmp_path):
    arviz_base = pytest.importorskip("arviz_base")
    values = np.random.default_rng(1).normal(size=(4, 300, 40)) / 10
    groups = {"posterior": {"mu": values[:, :, 0]}, "log_likelihood": {"y": values}}
    arviz_base.from_dict(groups).to_netcdf(path := tmp_path / "fit.nc")
    outcome = run("loo", path, "--memory", "200kB", "--burnin", 20, "--format", "json")
    (fit,) = outcome.json()["fits"]
    assert fit["pointwise"]["elpd"] == loo(values[:, 20:]).pointwise.tolist()


def test_bad_input_names_the_fit_and_the_cause(tmp_path):
    write_fit(tmp_path, np.random.default_rng(1).normal(size=(4, 50, 1)), names=["log_lik.1"])
    for paths, message in (
        ([EXAMPLES / "eight_schools"], "eight_schools: the fit has no log_lik"),
        ([tmp_path, *STUDENT], "has 1 observation and"),
        ([*STUDENT, *NORMAL, FITS / "absent.csv"], "absent.csv"),
    ):
        outcome = run("loo", *paths)
        assert (outcome.status, outcome.out) == (2, "")
        assert message in outcome.err
