import numpy as np
import pytest
from scipy import stats

from mixwell import _core
from mixwell._diagnostics import tails
from mixwell._verdict import chance


@pytest.mark.parametrize("degrees", [1, 3, 7, 127, 4095])
@pytest.mark.parametrize("level", [0.9, 0.5, 0.01, 1e-6, 1e-10])
def test_chi_square_tail_is_accurate_far_out(degrees, level):
    tolerance = 0.25 if degrees == 1 else 0.06
    value = stats.chi2.isf(level, degrees)
    assert tails.chi_square_tail(value, degrees) == pytest.approx(level, rel=tolerance)
    assert tails.chi_square_tail(degrees, degrees) == pytest.approx(
        stats.chi2.sf(degrees, degrees), rel=tolerance
    )


# 95% points of S (R-hat-infinity^2 - 1), from 6,000 or more shuffles of the chain labels.
@pytest.mark.parametrize(
    ("chains", "size", "shuffled"),
    [(2, 1000, 10.3), (2, 16_000, 11.4), (4, 4000, 17.0), (4, 16_000, 17.4)],
)
def test_peak_limit_agrees_with_shuffles(chains, size, shuffled):
    assert tails.peak_limit(0.05, chains - 1, size) == pytest.approx(shuffled, rel=0.03)


@pytest.mark.parametrize("chains", [2, 4, 16, 64])
def test_the_peak_statistic_keeps_to_its_limit_on_shuffled_draws(chains):
    shuffles = np.random.default_rng(0).random((chains, 1024 // chains, 10_000))
    (statistic,) = _core.statistics(shuffles, [("peak_chi_square", 0, 0)], 1)
    assert 0.001 < np.mean(statistic > tails.peak_limit(0.01, chains - 1, 1024)) < 0.013


def test_discounting_turns_an_f_ratio_into_a_chi_square():
    degrees, time, size = 7, 4.0, 4000
    ratio = degrees * stats.f.isf(1e-6, degrees, size / time / 6)
    actual = tails.discounted(np.array(ratio * time), np.array(time), degrees, size)
    assert actual == pytest.approx(stats.chi2.isf(1e-6, degrees), rel=0.01)


@pytest.mark.parametrize("degrees", [8, 32, 1000])
@pytest.mark.parametrize("level", [0.01, 7e-4, 1e-5])
def test_the_limit_of_t_is_that_of_scipy(degrees, level):
    assert chance.t_limit(level, degrees) == pytest.approx(stats.t.isf(level, degrees), rel=0.03)
    assert chance.normal_limit(level) == pytest.approx(stats.norm.isf(level), rel=1e-5)


@pytest.mark.parametrize(("chains", "draws"), [(1, 100), (4, 1000), (64, 5000)])
def test_the_chance_of_a_high_rhat_is_that_of_scipy(chains, draws):
    half, degrees = draws // 2, 2 * chains - 1
    threshold = degrees * (half * 1.01**2 - half + 1)
    times = threshold / stats.chi2.isf([0.9, 0.5, 0.1, 0.01, 1e-4], degrees)
    times = times[times >= 1]
    expected = stats.chi2.sf(threshold / times, degrees)
    assert chance.rhat_tails(1.01, times, chains, draws) == pytest.approx(expected, rel=0.1)
