import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import mixwell
from mixwell._diagnostics.nested_rhat import rhat_nested, rhat_nested_test
from support import reference, twins
from support.chains import ar1
from support.monte_carlo import assert_average, assert_rate
from support.scenarios import short_chains

CASES = reference.load("nested_rhat")
IDS = np.repeat(range(16), 128)


def twin(x, ids):
    groups = np.array([x[ids == label] for label in np.unique(ids)])
    among = groups.mean(axis=2).var(axis=1, ddof=1).mean() if groups.shape[1] > 1 else 0
    within = groups.var(axis=2, ddof=1).mean() if groups.shape[2] > 1 else 0
    return np.sqrt(1 + groups.mean(axis=(1, 2)).var(ddof=1) / (among + within))


@pytest.mark.parametrize("name", CASES)
def test_matches_posterior(name, instruction_set):
    case = CASES[name]
    value = rhat_nested(case["draws"], case["superchain_ids"])
    assert isinstance(value, float)
    assert value == pytest.approx(case["rhat_nested"], rel=1e-13)


@given(st.integers(2, 5), st.integers(2, 9), st.integers(1, 9), st.integers(0, 999))
def test_plain_and_rank_variants_match_a_twin(superchains, members, draws, seed):
    rng = np.random.default_rng(seed)
    ids = rng.permutation(np.repeat(range(superchains), members))
    x = rng.normal(size=(len(ids), draws)).round(2)
    assert rhat_nested(x, ids) == pytest.approx(twin(x, ids), rel=1e-12)
    pieces, piece_ids = (twins.split(x), np.tile(ids, 2)) if draws > 1 else (x, ids)
    expected = max(twin(twins.normal_scores(v), piece_ids) for v in (pieces, twins.fold(pieces)))
    assert rhat_nested(x, ids, rank=True) == pytest.approx(expected, rel=1e-12)


def test_rank_variant_matches_arviz():
    from arviz_stats.base import array_stats

    x, ids = np.random.default_rng(1).exponential(size=(12, 11)), np.arange(12) % 3
    assert rhat_nested(x, ids, rank=True) == pytest.approx(array_stats.rhat_nested(x, ids), 1e-12)


@pytest.mark.parametrize("rank", [False, True])
def test_results_depend_on_the_values_alone(rank, instruction_set):
    x, ids = np.random.default_rng(2).normal(size=(60, 7, 300)), np.arange(60) % 6
    expected = rhat_nested(x, ids, rank=rank, threads=1)
    np.testing.assert_array_equal(rhat_nested(np.asfortranarray(x), ids, rank=rank), expected)
    np.testing.assert_array_equal(rhat_nested(x[:, :, 3:], ids, rank=rank, threads=3), expected[3:])
    single = x.astype(np.float32)
    np.testing.assert_array_equal(
        rhat_nested(single, ids, rank=rank), rhat_nested(single.astype(float), ids, rank=rank)
    )
    np.testing.assert_array_equal(rhat_nested(x * 2.0**-900, ids, rank=rank), expected)
    np.testing.assert_array_equal(rhat_nested(x * 2.0**900, "abcdef" * 10, rank=rank), expected)


def test_a_large_offset_costs_no_digits():
    x, ids = np.random.default_rng(2).integers(100, size=(60, 7)), np.arange(60) % 6
    assert rhat_nested(x + 1e14, ids) == pytest.approx(twin(x, ids), rel=1e-13)


@pytest.mark.parametrize("rank", [False, True])
@pytest.mark.parametrize("draws", [1, 4])
def test_degenerate_variables(rank, draws):
    x, ids = np.random.default_rng(3).normal(size=(9, draws, 4)), np.repeat(range(3), 3)
    x[:, :, 0], x[2, 0, 1], x[:, :, 2] = 0.1, np.nan, 0.1 + ids[:, None] / 7
    result = rhat_nested_test(x, ids, rank=rank)
    np.testing.assert_array_equal(rhat_nested(x, ids, rank=rank)[:3], [np.nan, np.nan, np.inf])
    np.testing.assert_array_equal(result.p_value[:3], [np.nan, np.nan, 0])
    assert result.value[2] > result.limit[2]
    assert np.isfinite(result.value[3])
    assert "No test is possible for 2 variables" in repr(result)


def test_one_draw_per_chain_follows_the_f_law():
    x = np.random.default_rng(4).normal(size=(2048, 1, 1000))
    result = rhat_nested_test(x, IDS, tolerance=0)
    assert stats.kstest(128 * (result.value**2 - 1), stats.f(15, 2032).cdf).pvalue > 0.01
    np.testing.assert_allclose(result.limit, 1.0065, atol=5e-5)
    anova = stats.f_oneway(*x[:, 0, 0].reshape(16, 128))
    assert result.p_value[0] == pytest.approx(anova.pvalue, rel=1e-9)
    np.testing.assert_allclose(result.ess, 2048)
    assert np.mean(result.value > rhat_nested_test(x, IDS).rule_limit) == pytest.approx(0.44, 0.1)


@pytest.mark.parametrize("rank", [False, True])
def test_false_alarms_keep_to_the_level_with_several_correlated_draws(rank):
    result = rhat_nested_test(
        ar1(np.random.default_rng(5), 0.8, (64, 10, 2000)), IDS[::32], rank=rank
    )
    assert_rate(result.p_value <= 0.05, 0.05)
    np.testing.assert_array_equal(result.p_value < 0.05, result.value > result.limit)


def test_rare_events_do_not_inflate_the_far_tail():
    x = np.random.default_rng(6).random((256, 1, 30_000)) < 0.02
    p_values = rhat_nested_test(x, IDS[::8], rank=True).p_value
    assert np.sum(rhat_nested_test(x, IDS[::8]).p_value < 1e-4) > 20
    assert np.sum(p_values < 1e-4) <= 6


@pytest.mark.parametrize("remainder", [0.05, 0.2])
def test_it_measures_what_remains_of_the_starts_unless_they_are_unrelated(remainder):
    rng = np.random.default_rng(7)
    x = short_chains(rng, 16, 128, 200, remainder)
    expected = 1 / 128 + 9 * remainder**2 / (1 - remainder**2)
    assert np.mean(rhat_nested(x, IDS) ** 2 - 1) == pytest.approx(expected, rel=0.08)
    assert np.mean(rhat_nested_test(x, IDS).p_value <= 0.05) > 0.9
    blind = rhat_nested(x, rng.permutation(IDS))
    assert_average(blind**2 - 1, 1 / 128, precision=0.04 / 128)


@pytest.mark.parametrize(
    ("ids", "draws", "message"),
    [
        ([0, 0, 0, 1], 5, "unequal superchains, of 3, 1 chains"),
        ([0, 1], 5, r"shape \(2,\), but x has 4 chains"),
        ([7] * 4, 5, "one superchain"),
        (2, 5, "one number or string per chain"),
        (range(4), 1, "too few draws"),
        (range(4), 5, "its own superchain"),
    ],
)
def test_bad_superchains_are_refused(ids, draws, message):
    with pytest.raises(mixwell.InputError, match=message):
        rhat_nested_test(np.eye(4, draws), ids)
