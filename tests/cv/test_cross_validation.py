import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mixwell
from mixwell import cv
from support import twins
from support.chains import ar1
from support.monte_carlo import assert_rate


def twin(x, size):
    f = np.exp(x)
    batches = f[:, : x.shape[1] // size * size].reshape(-1, size, x.shape[2]).mean(axis=1)
    single, long_run = f.var(axis=(0, 1), ddof=1), size * batches.var(axis=0, ddof=1)
    draws, squared_mean = size * len(batches), batches.mean(axis=0) ** 2
    return {
        "value": np.log(f.mean(axis=(0, 1))).sum(),
        "mcse": np.sqrt((long_run / squared_mean).sum() / draws),
        "ess": draws * (single / squared_mean).sum() / (long_run / squared_mean).sum(),
        "fold_ess": draws * single / long_run,
    }


def test_score_and_rhat_max_match_their_definitions(instruction_set):
    x = ar1(np.random.default_rng(1), 0.5, (3, 233, 7))
    result = cv.score(x, batch_size=20)
    for name, expected in twin(x, 20).items():
        np.testing.assert_allclose(getattr(result, name), expected, rtol=1e-12)
    expected = [twins.plain_rhat(x[:, :, fold]) for fold in range(7)]
    np.testing.assert_allclose(cv.rhat_max(x).fold_rhat, expected, rtol=1e-13)
    assert cv.rhat_max(x).value == pytest.approx(max(expected))


@pytest.mark.slow
@settings(max_examples=30)
@given(st.sets(st.integers(1, 202), max_size=12), st.sampled_from([None, 30, 203]))
def test_chunks_change_nothing(cuts, planned):
    x = ar1(np.random.default_rng(2), 0.5, (3, 203, 4))
    whole, online = cv.Accumulator(draws=planned).update(x), cv.Accumulator(draws=planned)
    for chunk in np.split(x, sorted(cuts), axis=1):
        online = pickle.loads(pickle.dumps(online.update(chunk)))
    assert (online.score().value, online.score().mcse) == (cv.score(x).value, cv.score(x).mcse)
    np.testing.assert_array_equal(online.rhat_max().benchmark, whole.rhat_max().benchmark)
    np.testing.assert_allclose(online.rhat_max().fold_rhat, cv.rhat_max(x).fold_rhat, rtol=1e-13)


def test_memory_does_not_grow_and_divergences_are_counted():
    x, sums = np.random.default_rng(3).normal(size=(2, 300, 3)), cv.Accumulator()
    size = len(pickle.dumps(sums.update(x)))
    for _ in range(20):
        sums.update(x, divergent=x > 2)
    assert len(pickle.dumps(sums)) <= size + 8
    np.testing.assert_array_equal(sums.score().divergences, 20 * (x > 2).sum(axis=(0, 1)))


def test_an_offset_moves_only_the_score():
    x = ar1(np.random.default_rng(4), 0.5, (4, 200, 3))
    moved = x + np.array([0, -1e5, 3e4])
    assert cv.score(moved).value == pytest.approx(cv.score(x).value - 7e4, abs=1e-8)
    assert cv.score(moved).mcse == pytest.approx(cv.score(x).mcse, rel=1e-9)
    assert cv.rhat_max(moved).value == pytest.approx(cv.rhat_max(x).value, rel=1e-9)


def test_nearly_constant_densities_keep_their_digits():
    noise = np.random.default_rng(5).normal(size=(4, 500, 1))
    assert cv.score(1e-9 * noise).ess == pytest.approx(cv.score(1e-5 * noise).ess, rel=1e-3)


@pytest.mark.parametrize(("phi", "mcse"), [(0, 0.060), (0.5, 0.099), (0.9, 0.23)])
def test_mcse_allows_for_autocorrelation(phi, mcse):
    result = cv.score(0.5 * ar1(np.random.default_rng(6), phi, (4, 1000, 50)))
    assert result.mcse == pytest.approx(mcse, rel=0.07)
    assert ("Batches are short" in repr(result)) == (phi == 0.9)


@pytest.mark.slow
def test_permuted_blocks_keep_the_level_and_replacement_does_not():
    rng = np.random.default_rng(7)
    fits = [ar1(rng, 0.5, (4, 250, 20)) for _ in range(300)]
    permuted, replaced = (
        [cv.rhat_max(x, replace=replace, replicates=99).outcome == "fail" for x in fits]
        for replace in (False, True)
    )
    assert_rate(permuted, 0.05)
    assert np.mean(replaced) > 0.05 + 3 * np.sqrt(0.05 * 0.95 / len(fits))


def test_one_shifted_or_frozen_chain_among_200_fails():
    x = ar1(np.random.default_rng(8), 0.5, (4, 1000, 50))
    shifted, frozen = x.copy(), x.copy()
    shifted[1, :, 17] += 0.5
    frozen[2, :, 9] = 0.01
    assert [cv.rhat_max(each).outcome for each in (x, shifted, frozen)] == ["pass", "fail", "fail"]
    assert "fold 17" in repr(cv.rhat_max(shifted))
    assert cv.rhat_max(frozen).frozen == ((9, 2),)


def test_the_benchmark_does_not_depend_on_threads():
    x = np.random.default_rng(9).normal(size=(4, 50, 30))
    one, three = cv.rhat_max(x, threads=1), cv.rhat_max(x, threads=3)
    np.testing.assert_array_equal(one.benchmark, three.benchmark)


def test_zero_densities_count_for_the_score_and_leave_rhat_undefined():
    x = np.random.default_rng(10).normal(size=(4, 100, 3))
    x[0, :, 1] = x[1, 0, 1] = -np.inf
    assert cv.score(x).value == pytest.approx(twin(x, 50)["value"])
    result = cv.rhat_max(x)
    assert (result.outcome, result.undefined_folds) == ("inconclusive", (1,))
    assert np.isnan(result.value)
    x[:, :, 1], x[3, 3, 2] = -np.inf, np.nan
    np.testing.assert_array_equal(cv.score(x).fold_scores[1:], [-np.inf, np.nan])


def test_too_few_blocks_to_fail_is_no_pass():
    x = np.random.default_rng(11).normal(size=(2, 500, 3))
    x[0] += 1
    assert cv.rhat_max(x, blocks=5).outcome == "inconclusive"
    assert cv.rhat_max(x).outcome == "fail"


def test_comparison_matches_its_definition():
    a, b = np.random.default_rng(12).normal(size=(2, 4, 200, 9))
    result = cv.compare(cv.score(a), cv.score(b))
    gaps = np.log(np.exp(a).mean(axis=(0, 1)) / np.exp(b).mean(axis=(0, 1)))
    both = twin(np.concatenate([a, b], axis=2), 50)
    assert result.se == pytest.approx(3 * gaps.std(ddof=1))
    assert result.probability == pytest.approx(stats.norm.cdf(gaps.sum() / result.se))
    assert (result.mcse, result.ess) == pytest.approx((both["mcse"], both["ess"]))
    assert "needs more draws" in repr(result)


def test_starting_points_are_whole_distinct_draws():
    ids = np.arange(40.0).reshape(4, 10)
    starts = cv.starting_points({"id": ids, "v": ids[..., None] * [1, -1]}, folds=6, chains=3)
    assert len(np.unique(starts["id"])) == 18
    np.testing.assert_array_equal(starts["v"], starts["id"].reshape(6, 3, 1) * [1, -1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cv.score(np.eye(4, 40)), "too few draws, 40 per chain"),
        (lambda: cv.Accumulator().rhat_max(), "too few draws or chains"),
        (lambda: cv.Accumulator().update(np.ones((2, 3, 4))).update(np.ones((2, 4))), "even for"),
        (lambda: cv.Accumulator().update(np.eye(3), divergent=[1]), "divergent has shape"),
        (lambda: cv.compare(np.eye(3), np.eye(3)), "result of cv.score"),
        (lambda: cv.rhat_max(np.eye(9), blocks=1), "blocks is 1"),
    ],
)
def test_bad_calls_name_their_cause(call, message):
    with pytest.raises(mixwell.InputError, match=message):
        call()
