"""The kernel Stein discrepancy, against a case by hand, a NumPy twin and stein-thinning."""

import numpy as np
import pytest

from mixwell import InputError
from mixwell.multivariate import stein_discrepancy


def twin(x, g, scale):
    x, g = (each.reshape(-1, each.shape[2]).astype(float) for each in (x, g))
    gaps = (x[:, None] - x) / scale
    base = 1 + (gaps**2).sum(axis=2)
    slope = -gaps / scale * base[..., None] ** -1.5
    trace = (x.shape[1] * base**-1.5 - 3 * (base - 1) * base**-2.5) / scale**2
    return np.sqrt(np.mean(g @ g.T * base**-0.5 + ((g - g[:, None]) * slope).sum(axis=2) + trace))


def test_two_points_by_hand():
    x = np.array([[0.0, 1.0]])
    across = -3 * 2**-2.5
    assert stein_discrepancy(x, -x, scale=1) == pytest.approx(np.sqrt(3 + 2 * across) / 2, 1e-12)


def test_variables_are_chosen_with_their_gradients():
    x, g = np.random.default_rng(0).normal(size=(2, 2, 30, 3))
    draws, slopes = ({"a": each[..., 0], "b": each[..., 1:]} for each in (x, g))
    found = stein_discrepancy(draws, slopes, scale=1, variables="b", exclude="b[0]", burnin=5)
    assert found == pytest.approx(twin(x[:, 5:, 2:], g[:, 5:, 2:], 1))


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 8, 3), (3, 11, 1), (2, 101, 17)])
def test_every_build_matches_the_twin(instruction_set, shape):
    x, g = np.random.default_rng(0).normal(size=(2, *shape))
    x = x.astype(np.float32) + 1000
    assert stein_discrepancy(x, g, scale=1.7) == pytest.approx(twin(x, g, 1.7), rel=1e-12)


def test_threads_change_nothing():
    x = np.random.default_rng(0).normal(size=(4, 300, 5))
    assert stein_discrepancy(x, -x, scale=1, threads=1) == stein_discrepancy(x, -x, scale=1)


@pytest.mark.slow
def test_the_default_scale_is_the_median_of_stein_thinning():
    kernel = pytest.importorskip("stein_thinning.kernel")
    stein = pytest.importorskip("stein_thinning.stein")
    x = np.random.default_rng(0).normal(size=(1100, 4))
    g, between = -1.2 * x, kernel.make_imq(x, "med")
    expected = stein.ksd(lambda i, j: between(x[i], x[j], g[i], g[j]), len(x))[-1]
    assert stein_discrepancy(x[None], g[None]) == pytest.approx(expected, rel=1e-10)


def test_bad_calls_say_what_is_wrong():
    x = np.random.default_rng(0).normal(size=(2, 30, 3))
    g = -x
    g[1, 4, 2] = np.inf
    with pytest.raises(InputError, match=r"gradients is inf for x\[2\] at chain 2, draw 5"):
        stein_discrepancy(x, g)
    with pytest.raises(InputError, match="holds no gradients"):
        stein_discrepancy(x)
    with pytest.raises(InputError, match="give scale"):
        stein_discrepancy(0 * x, x)
