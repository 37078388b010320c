from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mixwell
from mixwell import _core
from mixwell.ecdf import bands
from support import reference

CASES = reference.load("ecdf_bands")


def at_gamma(case):
    return bands(case["N"], chains=case.get("L", 1), points=case["K"], gamma=case["gamma"])


@pytest.mark.parametrize("case", CASES["one_sample"] + CASES["two_chains"])
def test_limits_and_coverage_match_the_authors_at_their_gamma(case, instruction_set):
    result = at_gamma(case)
    differs = (result.lower != case["lower"]) | (result.upper != case["upper"])
    # The authors round a pooled count down by one at this point.
    has_rounding_fault = (case["N"], case["K"], case.get("L")) == (100, 50, 2)
    assert np.flatnonzero(differs).tolist() == ([29] if has_rounding_fault else [])
    assert result.coverage == pytest.approx(case["coverage"], abs=4e-4 if differs.any() else 1e-12)


@pytest.mark.parametrize("case", CASES["many_chains_simulated"])
def test_simulated_bands_match_the_authors(case):
    result = at_gamma(case)
    # Their gamma is itself a tail, so rounding decides a limit at one point and its mirror image.
    assert np.abs([result.lower - case["lower"], result.upper - case["upper"]]).sum() <= 2
    ours = bands(case["N"], chains=case["L"], points=case["K"], replicates=20_000)
    assert ours.gamma == pytest.approx(case["gamma"], rel=0.15)


@pytest.mark.parametrize("case", CASES["one_sample"] + CASES["two_chains"])
def test_the_search_finds_the_narrowest_band_that_keeps_the_level(case):
    size = {"draws": case["N"], "chains": case.get("L", 1), "points": case["K"]}
    found = bands(**size, alpha=case["alpha"])
    assert (
        found.coverage >= 1 - case["alpha"] > bands(**size, gamma=found.gamma * 1.000001).coverage
    )
    assert (found.gamma >= case["gamma"]) == (case["coverage"] >= 1 - case["alpha"])


@settings(max_examples=40)
@given(st.integers(1, 9), st.integers(2, 3000), st.integers(2, 40), st.floats(2, 20))
def test_limits_are_quantiles_of_the_counts(chains, draws, points, depth):
    gamma = np.exp(-depth) * 0.987654321
    result = bands(draws, chains=chains, points=points, gamma=gamma, replicates=1)
    pooled = np.arange(1, points) * chains * draws // points
    law = stats.hypergeom(chains * draws, draws, pooled)
    law = stats.binom(draws, result.z[1:-1]) if chains == 1 else law
    lower, upper = result.lower[1:-1], result.upper[1:-1]
    assert np.all((law.cdf(lower - 1) < gamma / 2) & (law.cdf(lower) >= gamma / 2))
    assert np.all((law.sf(upper) < gamma / 2) & (law.sf(upper - 1) >= gamma / 2))


def test_coverage_of_two_chains_matches_a_count_of_all_orderings():
    result = bands(7, chains=2, points=5, alpha=0.3)
    cuts = np.arange(6) * 14 // 5
    counts = np.array([np.searchsorted(ranks, cuts) for ranks in combinations(range(14), 7)])
    inside = ((counts >= result.lower) & (counts <= result.upper)).all(axis=1)
    assert result.coverage == pytest.approx(inside.mean(), rel=1e-13)
    assert result.coverage < 1


@pytest.mark.parametrize("chains", [1, 2])
def test_simulation_agrees_with_the_recursion_on_any_threads(chains, instruction_set):
    options = {"chains": chains, "method": "simulate", "replicates": 20_000}
    simulated = bands(150, **options, threads=1)
    assert simulated.gamma == bands(150, **options, threads=3).gamma
    assert bands(150, chains=chains, gamma=simulated.gamma).coverage == pytest.approx(
        0.95, abs=0.006
    )


@pytest.mark.parametrize(
    ("chains", "draws", "points"), [(1, 10_001, 500), (2, 5001, 100), (2, 100_000, 20)]
)
def test_bridges_stand_in_for_long_chains(chains, draws, points):
    size = {"draws": draws, "chains": chains, "points": points}
    gamma = bands(**size, method="simulate", replicates=10_000).gamma
    assert 0.945 < bands(**size, gamma=gamma).coverage < 0.962


@pytest.mark.parametrize(("chains", "points", "least"), [(4, 50, 0.75), (100, 20, 0.35)])
def test_bridges_continue_cautiously_where_shuffles_stop(chains, points, least):
    longest = 10_000 // chains
    shuffled, bridged = (bands(n, chains=chains, points=points) for n in (longest, longest + 1))
    assert least < bridged.gamma / shuffled.gamma < 1.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"draws": 1}, "draws is 1"),
        ({"draws": 50, "chains": 3, "method": "optimize"}, "1 or 2 chains"),
        ({"draws": 50, "method": "guess"}, "method is 'guess'"),
        ({"draws": 50, "chains": 3, "replicates": 5}, "20 replicates"),
        ({"draws": 10**6, "points": 10**6}, "give at most"),
        ({"draws": 50, "gamma": 2}, "gamma is 2"),
    ],
)
def test_bad_calls_name_their_cause(options, message):
    with pytest.raises(mixwell.InputError, match=message):
        bands(**options)


def test_a_band_is_simulated_once_for_each_law_and_seed(monkeypatch):
    runs, simulate = [], _core.ecdf_simulate
    monkeypatch.setattr(_core, "ecdf_simulate", lambda *a: runs.append(a) or simulate(*a))
    first = bands(37, chains=3, seed=91)
    expected = first.upper.copy()
    first.upper[:] = 0
    np.testing.assert_array_equal(bands(37, chains=3, seed=91).upper, expected)
    assert len(runs) == 1
    for other in ({"seed": 92}, {"points": 9}, {"alpha": 0.2}, {"chains": 4}, {"replicates": 99}):
        bands(37, **{"chains": 3, "seed": 91} | other)
    assert len(runs) == 6
