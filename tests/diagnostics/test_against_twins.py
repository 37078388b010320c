"""The kernels against plain NumPy, over shapes, distributions and scales."""

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import mixwell
from mixwell import _core
from support import twins
from support.chains import ar1
from support.criteria import criteria

pytestmark = [
    pytest.mark.usefixtures("instruction_set"),
    pytest.mark.filterwarnings("ignore::mixwell.AxisOrderWarning"),
]
on_each_build = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def with_outlier(z):
    z.flat[z.size // 3] = 1e30
    return z


def with_rejections(z):
    """Repeat draws in runs of random length, as a random walk does."""
    moves = np.roll(z, 11, axis=1) > 0.3
    latest = np.maximum.accumulate(moves * np.arange(z.shape[1]), axis=1)
    return np.take_along_axis(z, latest, axis=1)


# Each strains another part of the sort: its key, its recursion, or its ties.
DISTRIBUTIONS = {
    "normal": lambda z: z,
    "cauchy": lambda z: z / np.roll(z, z.size // 2 + 1),
    "log-uniform": lambda z: np.exp(30 * z),
    "rounded": lambda z: np.round(z, 1),
    "three values": lambda z: np.sign(np.round(z)),
    "rare event": lambda z: 1.0 * (z >= np.quantile(z, 0.98)),
    "repeats": lambda z: np.repeat(z, 4, axis=1)[:, : z.shape[1]],
    "rejections": with_rejections,
    "rejections, some nearly tied": lambda z: with_rejections(
        np.where(np.roll(z, 3) > 2, 1 + 1e-12 * z, z)
    ),
    "finely rounded": lambda z: np.round(1000 * z),
    "sorted": lambda z: np.sort(z, axis=None).reshape(z.shape),
    "outlier": with_outlier,
    "far clusters": lambda z: z + 1e9 * (np.roll(z, 7) > 0),
    "nested clusters": lambda z: 1e-7 * z + np.round(np.roll(z, 5)) + 1e7 * np.round(np.roll(z, 9)),
    "zero-inflated": lambda z: np.maximum(z, 0) * np.sign(np.roll(z, 3)),
    "shifted chain": lambda z: z + 2.0 * (np.arange(len(z)) == 0)[:, None],
}


def assert_summary_matches_twin(x):
    actual = mixwell.summary(x).row("x")
    for name, expected in twins.summary(x).items():
        slack = 1e-13 * np.abs(x).max() if name == "mean" else 0
        np.testing.assert_allclose(actual[name], expected, rtol=1e-10, atol=slack, err_msg=name)


@pytest.mark.slow
@settings(on_each_build, max_examples=150)
@given(
    chains=st.integers(1, 11),
    draws=st.integers(4, 70) | st.integers(71, 1300),
    phi=st.sampled_from([-0.8, 0, 0.5, 0.9, 0.995]),
    distribution=st.sampled_from(sorted(DISTRIBUTIONS)),
    seed=st.integers(0, 999),
)
@example(chains=1024, draws=16, phi=0.5, distribution="normal", seed=0)
@example(chains=1, draws=20_000, phi=0.995, distribution="normal", seed=0)
@example(chains=2, draws=40_001, phi=0.9, distribution="shifted chain", seed=0)
def test_summary_matches_its_twin(chains, draws, phi, distribution, seed):
    x = DISTRIBUTIONS[distribution](ar1(np.random.default_rng(seed), phi, (chains, draws)))
    if np.ptp(x) > 0:
        assert_summary_matches_twin(x)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize("size", [63, 64, 65, 4096, 4097, 16_384, 16_385, 70_000])
def test_ranks_are_exact_on_either_side_of_each_size_limit(distribution, size):
    x = DISTRIBUTIONS[distribution](np.random.default_rng(size).normal(size=(1, size)))
    for fold, values in ((False, x), (True, twins.fold(x))):
        expected = twins.normal_scores(values)
        np.testing.assert_allclose(mixwell.rank_normalize(x, fold=fold), expected, atol=1e-11)


@pytest.mark.parametrize("distribution", ["normal", "rounded", "sorted", "shifted chain"])
@pytest.mark.parametrize(
    "shape",
    [(3, 126), (3, 129), (3, 130), (12, 49), (13, 98), (16, 16), (2, 129)]
    + [pytest.param(shape, marks=pytest.mark.slow) for shape in ((2048, 5), (2049, 4))],
)
def test_summary_matches_its_twin_where_chains_straddle_words_and_batches(distribution, shape):
    z = ar1(np.random.default_rng(shape), 0.5, shape)
    assert_summary_matches_twin(DISTRIBUTIONS[distribution](z))


LANES_ACROSS_CHAINS = [(3, 13), (4, 110), (4, 257), (4, 258), (5, 40), (7, 31)]
SETS_OF_CHAINS = [(35, 18), (36, 19), (65, 12), (129, 65), (132, 66)]
COUNTS_IN_ONE_WORD = [(2, 512), (4, 256), (8, 128), (9, 113), (16, 15), (17, 8), (21, 7), (22, 4)]


@pytest.mark.parametrize("distribution", ["normal", "three values", "sorted"])
@pytest.mark.parametrize("shape", LANES_ACROSS_CHAINS + SETS_OF_CHAINS + COUNTS_IN_ONE_WORD)
def test_summary_of_short_chains_matches_its_twin_beside_each_limit(distribution, shape):
    z = ar1(np.random.default_rng(shape), 0.8, shape)
    assert_summary_matches_twin(DISTRIBUTIONS[distribution](z))


@pytest.mark.parametrize("prob", [0.3, 0.5, 0.7])
def test_the_ess_of_any_quantile_of_many_short_chains_matches_its_twin(prob):
    x = ar1(np.random.default_rng(0), 0.6, (131, 21))
    expected, _ = twins.plain_ess(twins.split(1.0 * twins.below_quantile(x, prob)))
    np.testing.assert_allclose(mixwell.ess_quantile(x, prob), expected, rtol=1e-10)


@pytest.mark.parametrize("size", [20, 4096, 20_000])
@pytest.mark.parametrize("crowd", [0, 1, 3, 17])
def test_a_lone_tie_is_found_among_values_that_share_its_key(size, crowd):
    rng = np.random.default_rng(size + crowd)
    for _ in range(5):
        x = rng.normal(size=(1, size))
        x[0, rng.choice(size, crowd + 2, replace=False)] = 0.5 + 1e-13 * np.r_[0, : crowd + 1]
        np.testing.assert_allclose(mixwell.rank_normalize(x), twins.normal_scores(x), atol=1e-11)


@pytest.mark.slow
@pytest.mark.parametrize("distribution", ["cauchy", "rounded", "zero-inflated"])
def test_ranks_are_exact_where_threads_share_a_variable(distribution):
    x = DISTRIBUTIONS[distribution](np.random.default_rng(0).normal(size=(1, 300_000)))
    for fold, values in ((False, x), (True, twins.fold(x))):
        actual = mixwell.rank_normalize(x, fold=fold, threads=2)
        np.testing.assert_allclose(actual, twins.normal_scores(values), atol=1e-10)


@pytest.mark.slow
@on_each_build
@given(
    arrays(
        float,
        st.tuples(st.integers(2, 4), st.integers(4, 80)),
        elements=st.floats(allow_nan=False, allow_infinity=False)
        | st.sampled_from([0.0, -0.0, 5e-324, -5e-324, 1.7e308, -1.7e308]),
    )
)
def test_ranks_are_exact_for_any_finite_floats(x):
    np.testing.assert_allclose(mixwell.rank_normalize(x), twins.normal_scores(x), atol=1e-12)
    table = mixwell.summary(x).row("x")
    assert x.min() <= table["median"] <= x.max()
    if x.min() < x.max():
        assert table["rhat_inf"] == pytest.approx(twins.rhat_inf(x), rel=1e-12)
        assert np.isfinite(table["mean"])


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_hdi_and_mad_equal_their_twins(distribution):
    for size in (1, 2, 3, 10, 37, 1000):
        x = DISTRIBUTIONS[distribution](np.random.default_rng(size).normal(size=(1, size)))
        for prob in (0, 0.3, 0.89, 1):
            wanted = [(name, prob, 0) for name in ("hdi_lower", "hdi_upper", "mad")]
            actual = _core.statistics(x[:, :, None], wanted, 1)[:, 0]
            assert tuple(actual) == (*twins.hdi(x, prob), twins.mad(x))


def test_an_interval_that_holds_no_draw_has_no_ess():
    x = np.random.default_rng(0).normal(size=(2, 100, 1))
    wanted = [("ess_interval", 0.7, 0.3), ("ess_interval", 0.5, 0.5)]
    assert np.isnan(_core.statistics(x, wanted, 1)).all()


def test_values_that_defeat_every_key_are_still_sorted():
    x = np.random.default_rng(0).permutation(20_000).reshape(2, -1) * 5e-324
    np.testing.assert_allclose(mixwell.rank_normalize(x), twins.normal_scores(x), atol=1e-11)


@on_each_build
@given(chains=st.integers(1, 6), draws=st.integers(1, 1500), share=st.floats(0, 1))
def test_autocovariance_matches_its_twin_by_either_method(chains, draws, share):
    x = ar1(np.random.default_rng(draws), 0.7, (chains, draws))
    max_lag = int(share * (draws - 1))
    expected = twins.autocovariance(x)[:, : max_lag + 1]
    np.testing.assert_allclose(mixwell.autocovariance(x, max_lag=max_lag), expected, atol=1e-13)


@pytest.mark.parametrize("power", [0.01, 1, 8, 60])
def test_pareto_k_matches_its_twin_from_light_to_absurd_tails(power):
    x = np.random.default_rng(3).random((4, 1000)) ** -power
    length = int(np.ceil(3 * np.sqrt(x.size / (mixwell.ess_tail(x) / x.size))))
    expected = twins.pareto_right(x, length)
    assert mixwell.pareto_khat(x, tail="right") == pytest.approx(expected, rel=1e-10)
    assert mixwell.pareto_khat(-x, tail="left") == pytest.approx(expected, rel=1e-10)


def test_a_floor_spares_only_pareto_fits_that_lie_below_it():
    rng = np.random.default_rng(0)
    x = rng.standard_t(np.geomspace(1, 30, 200), (4, 1000, 200))
    x[0, :, ::3] += 3
    x[1, 5, ::7] = 1e30
    exact, floored = (
        _core.statistics(x, [("pareto_both", 0, 0)], 1, criteria(pareto_floor=floor))[0]
        for floor in (0, 0.5)
    )
    np.testing.assert_array_equal(floored[exact >= 0.45], exact[exact >= 0.45])
    assert not (floored[exact < 0.5] >= 0.5).any()
    assert np.isnan(floored[exact < 0]).all()


@pytest.mark.parametrize("exponent", [-1040, -600, -70, 600, 1000])
def test_scaling_by_a_power_of_two_changes_only_the_units(exponent):
    x = np.round(ar1(np.random.default_rng(1), 0.5, (4, 201)) * 2**10)
    plain, scaled = (mixwell.summary(values).row("x") for values in (x, np.ldexp(x, exponent)))
    for name in ("rhat", "rhat_inf", "ess_bulk", "ess_tail"):
        assert scaled[name] == plain[name]
    for name in ("mean", "sd", "median", "mcse_mean"):
        assert scaled[name] == np.ldexp(plain[name], exponent)


@pytest.mark.parametrize("phi", [-0.7, 0.3, 0.99])
@pytest.mark.parametrize("shape", [(1, 12, 50), (3, 101, 50), (4, 1000, 20), (2, 100_000, 1)])
def test_the_mcse_of_a_quantile_spans_the_ranks_that_scipys_beta_law_gives(shape, phi):
    x, size = ar1(np.random.default_rng(0), phi, shape), shape[0] * shape[1]
    ordered = np.sort(x.reshape(size, -1), axis=0)
    for prob in (0, 0.001, 0.05, 0.5, 0.77, 0.999, 1):
        # It is NaN where the only draw beyond the quantile is one that the split leaves out.
        ess = mixwell.ess_quantile(x, prob)
        law = stats.beta(*(np.outer([prob, 1 - prob], np.nan_to_num(ess)) + 1))
        ranks = np.array([np.floor(size * law.ppf(0.1586553)), np.ceil(size * law.ppf(0.8413447))])
        lower, upper = np.take_along_axis(ordered, ranks.clip(1, size).astype(int) - 1, axis=0)
        expected = np.where(np.isnan(ess), np.nan, upper / 2 - lower / 2)
        np.testing.assert_array_equal(mixwell.mcse_quantile(x, prob), expected)
