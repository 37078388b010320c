"""Batch means against R's mcmcse 1.5-1, a plain twin and theory."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from mixwell.classic import batch_means
from support.chains import ar1
from support.reference import core_cases


@pytest.mark.parametrize(
    ("options", "size", "mcse"),
    [
        ({"batch_size": "sqrt", "lugsail": False}, 70, 0.04366822603516),
        ({"batch_size": "sqrt"}, 70, 0.04612208119631),
        ({"batch_size": "mcmcse", "lugsail": False}, 48, 0.0444723903087),
        ({"batch_size": "mcmcse"}, 48, 0.04996920717628),
        ({"batch_size": "sqrt", "lugsail": False, "overlapping": True}, 70, 0.04488986897773),
    ],
)
def test_it_matches_mcmcse(options, size, mcse, instruction_set):
    result = batch_means(core_cases()["long"][0], **options)
    assert (result.batch_size, result.mcse) == (size, pytest.approx(mcse, rel=1e-11))


@pytest.mark.parametrize("chains", [1, 3, 6])
@pytest.mark.parametrize("size", [2, 7, 50])
def test_chains_are_batched_apart_and_centred_together(chains, size):
    x = np.random.default_rng(size).normal(size=(chains, 103)) + np.arange(chains)[:, None]
    windows = sliding_window_view(x, size, axis=1).mean(axis=2) - x.mean()
    batches = windows[:, ::size]
    for overlapping, variance in (
        (False, size * (batches**2).sum() / (batches.size - 1)),
        (True, size * (windows**2).sum() / x.size),
    ):
        result = batch_means(x, batch_size=size, lugsail=False, overlapping=overlapping)
        assert result.mcse == pytest.approx(np.sqrt(variance / x.size), rel=1e-12)
        assert (result.mean, result.sd) == pytest.approx((x.mean(), x.std(ddof=1)), rel=1e-12)


def test_batches_of_one_give_the_error_of_independent_draws():
    x = core_cases()["base"]
    assert batch_means(x, batch_size=1).mcse == pytest.approx(x.std(ddof=1) / np.sqrt(x.size))


@pytest.mark.parametrize(
    ("case", "scale"), [("offset_1e9", 1), ("scale_2m66", 2.0**-66), ("scale_2p664", 2.0**664)]
)
def test_offset_and_scale_cost_no_digits(case, scale):
    expected = batch_means(core_cases()["base"]).mcse * scale
    assert batch_means(core_cases()[case]).mcse == pytest.approx(expected, rel=1e-11, abs=0)


def test_the_default_size_finds_a_slow_part_under_noise_that_the_others_miss():
    rng = np.random.default_rng(0)
    x = 0.3 * ar1(rng, 0.99, (4, 10_000, 30)) + rng.normal(size=(4, 10_000, 30))
    truth = np.sqrt((0.09 * 199 + 1) / 40_000)
    ratio = {
        size: np.median(batch_means(x, batch_size=size).mcse) / truth for size in ("auto", "mcmcse")
    }
    assert 0.9 < ratio["auto"] < 1.2
    assert ratio["mcmcse"] < 0.5


def test_chains_that_disagree_get_a_small_ess():
    assert batch_means(core_cases()["shifted_chain"]).ess < 100


def test_the_mcmcse_size_of_a_long_chain_comes_from_its_last_draws():
    rng = np.random.default_rng(1)
    x = np.hstack([rng.normal(size=(2, 50_000)), ar1(rng, 0.9, (2, 50_000))])
    best = (100_000 * (2 * 0.9 / (1 - 0.81)) ** 2) ** (1 / 3)
    assert batch_means(x, batch_size="mcmcse").batch_size == pytest.approx(best, rel=0.05)
