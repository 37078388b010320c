"""Multivariate ESS against R's mcmcse 1.5-1 and theory, and the refusals it shares with MPSRF."""

import numpy as np
import pytest

from mixwell import InputError
from mixwell.multivariate._joint_ess import ess_precision, min_ess, multi_ess
from mixwell.multivariate._scale_reduction import mpsrf
from support.chains import ar1
from support.reference import core_cases

both = pytest.mark.parametrize("method", [mpsrf, multi_ess])


@pytest.fixture
def x():
    return core_cases()["mv_shifted"].copy()


@pytest.mark.parametrize(
    ("size", "lugsail", "expected"),
    [
        ("sqrt", False, 680.8788962189),
        ("sqrt", True, 672.5770083544),
        ("mcmcse", False, 659.8592072222),
        ("mcmcse", True, 612.9562304797),
        (58, True, 612.9562304797),
    ],
)
def test_multi_ess_matches_mcmcse(size, lugsail, expected):
    value = multi_ess(core_cases()["mv_one_chain"], batch_size=size, lugsail=lugsail)
    assert value == pytest.approx(expected, rel=1e-11)


def test_min_ess_matches_mcmcse():
    assert [min_ess(count) for count in (1, 2, 3, 5, 10)] == [6146, 7529, 8123, 8605, 8831]
    assert ess_precision(10_000, 5) == pytest.approx(0.04638133743, rel=1e-9)
    assert min_ess(10**7) == pytest.approx(2 * np.pi * np.e / 0.05**2, rel=1e-3)


def test_the_default_is_not_flattered_by_many_variables():
    x, truth = ar1(np.random.default_rng(0), 0.9, (4, 1000, 50)), 4000 / 19
    assert 0.8 < multi_ess(x) / truth < 1.05
    assert multi_ess(x, batch_size="sqrt") / truth > 1.25


def test_mpsrf_sees_a_shift_that_no_single_variable_shows():
    rng = np.random.default_rng(1)
    common, gap = rng.normal(size=(2, 4, 1000))
    gap[0] += 3
    x = np.stack([common + 0.01 * gap, common], axis=2)
    assert max(mpsrf(x[:, :, 0]), mpsrf(x[:, :, 1])) < 1.01
    assert mpsrf(x) == pytest.approx(mpsrf(gap), rel=1e-3)


@both
def test_units_do_not_matter_and_the_input_is_untouched(method, x):
    scaled = (x + np.array([0, 1e6, 0, 0, 0])) * 2.0 ** np.array([-700, 0, 700, 3, 0])
    before = scaled.copy()
    assert method(scaled) == pytest.approx(method(x), rel=1e-8)
    np.testing.assert_array_equal(scaled, before)


@both
def test_a_singular_covariance_names_the_variables_at_fault(method, x):
    x[:, :, 4] = 1 - x[:, :, 0] - 1e-3 * x[:, :, 3]
    with pytest.raises(InputError, match=r": x\[0\], x\[3\], x\[4\] are .* leave out 1 of"):
        method(x)
    x[:, :, 2] = 0.1
    with pytest.raises(InputError, match=r"no variation in x\[2\];"):
        method(x)


def test_mpsrf_names_a_variable_that_is_stuck_in_every_chain(x):
    x[:, :, 1] = [[0.1], [0.7], [1.3]]
    with pytest.raises(InputError, match=r"no variation in x\[1\];"):
        mpsrf(x)


@both
def test_a_non_finite_draw_is_named(method, x):
    x[1, 2, 3] = np.inf
    with pytest.raises(InputError, match=r"infinite draws in x\[3\]"):
        method(x)


def test_too_few_draws_for_the_variables_are_told_how_many_it_takes():
    x = np.random.default_rng(2).normal(size=(2, 20, 50))
    with pytest.raises(InputError, match=r"at least 26$"):
        mpsrf(x)
    with pytest.raises(InputError, match=r"at least 50$"):
        multi_ess(x)
    with pytest.raises(InputError, match=r"more batches than variables.* 30 draws"):
        multi_ess(x[:, :, :10], batch_size=5)
