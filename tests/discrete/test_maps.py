import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mixwell
from mixwell import classic
from mixwell.discrete import MetropolisHastings, lanfear, nearest_neighbour
from mixwell.discrete._tour import best_cut
from support import reference, scenarios
from support.chains import ar1

CASES = reference.load("generalized")
HOPS = MetropolisHastings(scenarios.three_modes_log_density, scenarios.mirrored_log_proposal)


def together(labels):
    return labels[:, None] == labels


@pytest.mark.parametrize("name", CASES)
def test_maps_match_the_reference(name, instruction_set):
    case = CASES[name]
    mapped = lanfear(case["draws"], case["distance"], reference=case["reference"])
    np.testing.assert_allclose(mapped.values, case["lanfear"], rtol=1e-13)
    assert classic.gelman_rubin(mapped.values).point == pytest.approx(case["lanfear_psrf"], 1e-12)
    toured = nearest_neighbour(case["draws"], case["distance"], thin=1, ties="first")
    np.testing.assert_allclose(toured.values, case["nearest_neighbour_intended"], atol=1e-12)
    assert toured.rhat == mixwell.rhat(toured.values)


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("euclidean", lambda a, b: np.linalg.norm(a - b)),
        ("hamming", lambda a, b: np.sum(a != b)),
        ("ordered_partition", lambda a, b: np.abs(a - b).sum()),
        ("partition", lambda a, b: np.sum(together(a) != together(b))),
    ],
)
@pytest.mark.parametrize("size", [2, 7, 150])
def test_built_in_distances_match_user_functions(name, twin, size, instruction_set):
    x = np.random.default_rng(1).integers(-2, 4, (2, 30, size))
    np.testing.assert_allclose(lanfear(x, name).values, lanfear(x, twin).values, rtol=1e-14)


@settings(max_examples=50)
@given(st.integers(1, 12), st.integers(0, 999))
def test_the_cut_gives_the_least_travel(size, seed):
    rng = np.random.default_rng(seed)
    edges, stops = rng.integers(1, 4, size).astype(float), rng.integers(size, size=(2, 9))
    along = np.cumsum(edges) - edges
    travel = [np.abs(np.diff((along - start)[stops] % edges.sum())).sum() for start in along]
    assert best_cut(stops, edges) == np.argmin(travel)


def test_any_objects_serve_as_states():
    graphs = [[{1, 2}, {1}, {1, 2}, {3}], [set(), {1}, {1, 2, 3}, {2}]]
    mapped = lanfear(graphs, lambda a, b: len(a ^ b), reference={1})
    assert mapped.values.tolist() == [[1, 0, 1, 2], [1, 0, 2, 2]]
    words = [["a", "bb"], ["a", "bb"], ["cccc", "a"], ["a", "a"]]
    toured = nearest_neighbour(
        words, lambda a, b: abs(len(a) - len(b)), ties="first", chain_axis=1, draw_axis=0
    )
    assert (toured.values.tolist(), toured.states) == ([[0, 0, 3, 0], [1, 1, 0, 0]], 3)


def test_long_integers_stay_distinct():
    mapped = lanfear(2**60 + np.eye(2, 4, dtype=np.int64), "hamming", reference=2**60)
    np.testing.assert_array_equal(mapped.values, np.eye(2, 4))


def test_metropolis_hastings_distance_worked_by_hand():
    proposal = np.log([[0.2, 0.6, 0.2], [0.25, 0.25, 0.5], [0.1, 0.8, 0.1]])
    sampler = MetropolisHastings(lambda s: np.log([1, 2, 8])[s], lambda to, s: proposal[s, to])
    # From 1 to 0: 1/2 * 0.25/0.5. From 2 to 0: 1/8 * 0.1/0.8. The moves back are easier.
    for vectorized in (False, True):
        mapped = lanfear([[0, 1, 2, 0]], sampler, reference=0, vectorized=vectorized)
        np.testing.assert_allclose(mapped.values, [[0, 1 - 1 / 4, 1 - 1 / 64, 0]])


@pytest.mark.parametrize(("first", "is_stuck"), [(0, True), (3, False)])
def test_maps_find_a_chain_in_a_mode_with_the_same_mean(first, is_stuck):
    x = scenarios.three_modes(np.random.default_rng(2), [first, 3, -3, 3, -3, 3, -3], 300)
    assert mixwell.rhat_basic(x, split=False) < 1.01
    toured = nearest_neighbour(x, HOPS, thin=1, ties="first", vectorized=True)
    mapped = lanfear(x, HOPS, reference=x[0, 0], vectorized=True)
    for result, least in ((toured, 1.5), (mapped, 1.2)):
        rhat = mixwell.rhat_basic(result.values, split=False)
        assert rhat > least if is_stuck else rhat < 1.03


def test_several_references_part_modes_that_one_would_merge():
    x = np.random.default_rng(3).normal(0, 0.1, (2, 200)) + np.c_[[-3, 3]]
    assert lanfear(x, reference=0).rhat < 1.02
    assert lanfear(x).rhat > 1.5
    assert "do not trust" in repr(lanfear(x))


def test_thinning_stops_the_tour_from_following_converged_chains():
    rng = np.random.default_rng(4)
    fits = [ar1(rng, 0.9, (4, 1000, 20)) for _ in range(5)]
    assert nearest_neighbour(fits[0][:, :250], thin=1).rhat > 1.3
    results = [nearest_neighbour(x) for x in fits]
    assert np.median([result.rhat for result in results]) < 1.02
    assert results[0].draw_numbers[1] == results[0].thin > 10
    fits[0][0] += 2
    assert nearest_neighbour(fits[0]).rhat > 1.2


def test_random_ties_stop_the_tour_from_favouring_early_chains():
    x = np.random.default_rng(5).random((4, 500, 12)) < 0.5
    assert nearest_neighbour(x, "hamming", ties="first").rhat > 1.01
    assert nearest_neighbour(x, "hamming").rhat < 1.01


@pytest.mark.parametrize("method", [lanfear, nearest_neighbour])
def test_one_state_gives_no_diagnostics(method):
    result = method(np.ones((2, 20, 3)))
    assert not result.values.any()
    assert np.isnan([result.rhat, result.ess_bulk]).all()
    assert "nothing shows" in repr(result)


@pytest.mark.parametrize("method", [lanfear, nearest_neighbour])
@pytest.mark.parametrize(
    ("x", "distance", "message"),
    [
        (np.eye(5), lambda a, b: np.nan, r"distance gave nan between x\[0, .\] and x\[0, .\]"),
        (np.eye(5), lambda a, b: -1, "distance gave -1"),
        (np.eye(5), lambda a, b: "far", "one number from each call"),
        (np.eye(5), "cosine", "distance is 'cosine'"),
        (np.eye(3), "hamming", "too few draws"),
        (np.full((2, 5), np.nan), "hamming", r"x\[0, 0\] holds NaN"),
        ([list("abcd")] * 2, "hamming", "needs states that are arrays"),
        ([list("abcd"), ["a"]], max, r"chains of \[1, 4\] draws"),
        (np.eye(5), MetropolisHastings(lambda s: -np.inf, max), "log_density gave -inf"),
    ],
)
def test_bad_calls_name_their_cause(method, x, distance, message):
    with pytest.raises(mixwell.InputError, match=message):
        method(x, distance)
