"""R's own files. tests/data/r/make.R wrote them."""

import gzip

import numpy as np
import pytest

import mixwell
from mixwell.io import _limits
from support.reading import DATA, assert_holds, refusal, written

FOLDER = DATA / "r"
VALUES = np.arange(1, 121).reshape(3, 2, 20).transpose(1, 2, 0) / 8


@pytest.mark.parametrize(
    "name",
    [
        "array.rds",
        "matrix.rds",
        "df.rds",
        "list.rds",
        "rstan_array.rds",
        "frame.rds",
        "workspace.RData",
    ],
)
def test_every_form_holds_the_same_draws_and_divergences(name):
    draws = mixwell.read(FOLDER / name)
    assert_holds(draws, VALUES, ["mu", "b[1]", "b[2]"])
    assert np.argwhere(draws.stats["divergent"]).tolist() == [[1, 2], [1, 6]]


def test_weights():
    weights = np.exp(mixwell.read(FOLDER / "weighted.rds").log_weights)
    np.testing.assert_allclose(weights.ravel(), np.arange(1, 41) / 40, rtol=1e-14)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("brmsfit_shell.rds", "rstan::get_sampler_params(fit$fit, inc_warmup = FALSE)"),
        ("rvars.rds", 'saveRDS(posterior::as_draws_array(fit), "draws.rds")'),
        ("two_fits.RData", "2 fits (draws, chains)"),
    ],
)
def test_a_refusal_says_what_to_do_in_r(name, cause):
    assert cause in refusal(FOLDER / name).cause


@pytest.mark.parametrize("name", ["array.rds", "matrix.rds", "df.rds", "list.rds"])
def test_a_file_cut_short_is_refused(tmp_path, name):
    content = (FOLDER / name).read_bytes()
    assert "cut short" in refusal(written(tmp_path / name, content[:-60])).cause


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(_limits, "UNCHECKED_EXPANSION_BYTES", 1000)
    content = gzip.compress(b"X\n" + bytes(10_000_000))
    assert "unpacks" in refusal(written(tmp_path / "a.rds", content)).cause
