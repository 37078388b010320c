"""Hellinger distance, KL divergence and missed mass against theory and direct sums."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import norm

from mixwell import InputError, classic
from support.chains import ar1
from support.reference import core_cases


@pytest.fixture
def rng():
    return np.random.default_rng(6)


def direct_hellinger(a, b, points=512):
    def bandwidth(x):
        spread = min(x.std(ddof=1), np.ptp(np.quantile(x, [0.25, 0.75])) / 1.34)
        return 0.9 * spread * len(x) ** -0.2

    margin = 3 * max(bandwidth(a), bandwidth(b))
    grid = np.linspace(min(a.min(), b.min()) - margin, max(a.max(), b.max()) + margin, points)
    f, g = (norm.pdf(grid[:, None], x, bandwidth(x)).sum(axis=1) for x in (a, b))
    return np.sqrt(1 - np.sqrt(f / f.sum() * g / g.sum()).sum())


@pytest.mark.parametrize(
    ("case", "largest"),
    [("iid", 0.063), ("ar1_0.9", 0.178), ("shifted_chain", 0.351), ("scaled_chain", 0.483)],
)
def test_hellinger_matches_a_direct_sum(case, largest, instruction_set):
    x = core_cases()[case]
    distances = np.zeros((4, 4))
    for i, j in combinations(range(4), 2):
        distances[i, j] = distances[j, i] = direct_hellinger(x[i], x[j])
    result = classic.hellinger(x)
    np.testing.assert_allclose(result.by_chain, distances.max(axis=1), atol=5e-4)
    assert result.distance == pytest.approx(largest, abs=5e-4)
    assert (result.distance > result.threshold) == case.endswith("chain")


def test_hellinger_of_shifted_normals_is_as_in_theory(rng):
    x = rng.normal(size=(2, 200_000)) + np.array([[0], [1]])
    assert classic.hellinger(x).distance == pytest.approx(np.sqrt(1 - np.exp(-1 / 8)), abs=0.004)


@pytest.mark.parametrize("outlier", [1e4, -1e30, 1e300])
def test_an_outlier_hides_no_difference_in_the_bulk(outlier):
    x = core_cases()["shifted_chain"].copy()
    x[1, 5] = outlier
    assert classic.hellinger(x).distance == pytest.approx(0.351, abs=0.005)


def test_hellinger_follows_heavy_tails_and_unequal_widths(rng):
    a, b = rng.standard_t(1.5, 200), 20 * rng.normal(size=200)
    expected = direct_hellinger(a, b, points=5000)
    assert classic.hellinger([a, b]).distance == pytest.approx(expected, abs=1e-3)


def test_a_stuck_or_distant_chain_is_as_far_as_can_be(rng):
    x = rng.normal(size=(2, 100))
    assert classic.hellinger([x[0], 0 * x[1]]).distance == 1
    assert classic.hellinger([x[0], 100 + x[1]]).distance == 1
    assert classic.hellinger([x[0], x[0]]).distance < 1e-6


def test_batches_find_where_a_chain_settles(rng):
    x = rng.normal(size=(3, 5003))
    x[0, :1000] += 3
    x[1, -500:] *= 4
    result = classic.hellinger_batches(x)
    np.testing.assert_array_equal(result.warmup, [1000, np.nan, 0])
    expected = direct_hellinger(x[0, 500:1000], x[0, 1000:1500])
    assert result.distance[0, 1] == pytest.approx(expected, abs=1e-3)


def test_kl_of_a_shift_of_one_sd_is_about_a_half(rng):
    x = rng.normal(size=(2, 1000))
    assert classic.kl_divergence(x).value < 0.02
    result = classic.kl_divergence(x + np.array([[0], [1]]))
    assert result.value == pytest.approx(0.5, abs=0.12)
    assert result.chance < 0.02


@pytest.mark.slow
def test_kl_sees_dependence_alone_and_points_at_its_variables(rng):
    x = rng.normal(size=(3, 300, 3))
    x[2, :, 1] = 0.95 * x[2, :, 0] + np.sqrt(1 - 0.95**2) * x[2, :, 1]
    result = classic.kl_divergence(x, threads=1)
    assert result.matrix[2, :2].min() > 2 * max(result.chance, result.matrix[0, 1])
    assert result.without[2] > 3 * result.without[:2].max()
    assert classic.kl_divergence(x * 2.0**600, threads=2).value == result.value


def test_kl_thins_by_the_autocorrelation_and_is_infinite_for_a_stuck_chain(rng):
    x, time = ar1(rng, 0.9, (2, 24_000)), 19
    # A sum over M lags has relative variance 2 (2M + 1) / N, and M is about three times `time`.
    error = time * np.sqrt(2 * (6 * time + 1) / x.size)
    assert classic.kl_divergence(x).thin == pytest.approx(time, abs=3 * error)
    x[0] = 0.3
    assert classic.kl_divergence(x).value == np.inf


def two_modes(point):
    return np.logaddexp(-(point[0] ** 2) / 2, -((point[0] - 10) ** 2) / 2)


def test_missed_mass_is_the_share_of_the_mode_never_seen(rng):
    one = rng.normal(size=2000)
    both = one + 10 * (rng.random(2000) < 0.5)
    result = classic.missed_mass(one, two_modes, bounds=[-10, 20])
    assert result.log_normalizer == pytest.approx(np.log(2 * np.sqrt(2 * np.pi)), abs=1e-9)
    assert result.value == pytest.approx(0.5, abs=0.03)
    assert "never have been visited" in repr(result)
    assert classic.missed_mass(both, two_modes, bounds=[-10, 20]).value < 0.05


def test_missed_mass_copes_with_correlated_variables_on_unlike_scales(rng):
    root = np.array([[1e3, 0, 0], [0.99, 0.1, 0], [0, 1e-3, 1e-3]])
    x, inverse = ar1(rng, 0.5, (4, 4000, 3)) @ root.T, np.linalg.inv(root)
    result = classic.missed_mass(
        x,
        lambda point: -np.sum((inverse @ point) ** 2) / 2,
        log_normalizer=1.5 * np.log(2 * np.pi) + np.log(np.linalg.det(root)),
    )
    assert result.value < 0.05


@pytest.mark.parametrize(
    ("log_density", "options", "message"),
    [
        (two_modes, {}, "either log_normalizer"),
        (two_modes, {"log_normalizer": np.inf}, "finite number"),
        (two_modes, {"bounds": [0, 20]}, "hold every draw"),
        (two_modes, {"bounds": [1, 2, 3]}, "for each variable"),
        (two_modes, {"bounds": [-1e5, 1e5]}, "too coarse"),
        (lambda point: np.nan, {"log_normalizer": 0}, "log_density is nan"),
        (lambda point: [1, 2], {"log_normalizer": 0}, "one number"),
    ],
)
def test_missed_mass_refuses_what_would_mislead(rng, log_density, options, message):
    with pytest.raises(InputError, match=message):
        classic.missed_mass(rng.normal(size=500), log_density, **options)


def test_joint_tools_name_the_variables_that_they_cannot_take(rng):
    x = rng.normal(size=(2, 200, 11))
    with pytest.raises(InputError, match="1 to 10 variables"):
        classic.kl_divergence(x)
    with pytest.raises(InputError, match="leave out fixed"):
        classic.kl_divergence({"free": x[:, :, 0], "fixed": np.ones((2, 200))})
    with pytest.raises(InputError, match="distinct"):
        classic.missed_mass(x[:, :, 0].round(), two_modes, log_normalizer=0)
