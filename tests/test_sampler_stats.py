"""Which names are sampler statistics or weights."""

import numpy as np
import pytest

import mixwell
from mixwell import Draws, InputError
from support.reading import normal

A = normal(2, 20)
RAISED = A > 1


def split(names):
    # One value for each chain, 0 or 1, fits every statistic here.
    draws = mixwell.read({"a": A} | dict.fromkeys(names.split(), np.indices(A.shape)[0]))
    return " ".join(draws.names[1:]), " ".join(draws.stats)


@pytest.mark.parametrize(
    ("names", "variables", "stats"),
    [
        ("energy step_size", "energy step_size", ""),
        ("energy diverging depth", "depth", "energy divergent"),
        ("depth maxdepth_reached", "", "tree_depth reached_max_tree_depth"),
        ("energy step_size n_steps", "energy step_size n_steps", ""),
        ("lp__ energy divergent__ other__", "lp__ energy", "divergent other"),
        ("tau_log__ Diverging", "tau_log__", "divergent"),
        (
            "hmc_state.diverging adapt_state.step_size tree.depth",
            "tree.depth",
            "divergent step_size",
        ),
        ("params/energy info/energy info/is_divergent", "params/energy", "energy divergent"),
        ("posterior/energy posterior/diverging", "posterior/energy", "divergent"),
        ("energy__ diverging energy", "energy", "energy divergent"),
        ("weight", "weight", ""),
        ("weight minuslogpost", "minuslogpost", "log_weight"),
    ],
)
def test_a_plain_word_is_a_statistic_only_in_a_samplers_company(names, variables, stats):
    assert split(names) == (variables, stats)


def test_flags_are_joined_over_step_methods():
    second = A < -1
    by_name = Draws(A, stats={"sampler_0__diverging": RAISED, "sampler_1__diverging": second})
    by_axis = mixwell.read({"a": A, "diverging": np.dstack([RAISED, second])})
    for draws in (by_name, by_axis):
        np.testing.assert_array_equal(draws.stats["divergent"], RAISED | second, strict=True)


def test_a_flag_that_is_nan_counts_as_raised():
    flags = np.where(RAISED, np.nan, 0)
    np.testing.assert_array_equal(Draws(A, stats={"diverging": flags}).stats["divergent"], RAISED)


@pytest.mark.parametrize(
    ("stat", "sampler", "is_hamiltonian"),
    [
        ("divergent__", "stan", True),
        ("numerical_error", "turing", True),
        ("energy", None, True),
        ("accepted", None, False),
    ],
)
def test_spellings_show_the_sampler(stat, sampler, is_hamiltonian):
    provenance = Draws(A, stats={stat: RAISED}).provenance
    assert (provenance.sampler, provenance.is_hamiltonian) == (sampler, is_hamiltonian)


def test_a_vector_named_like_weights_is_a_variable():
    assert mixwell.read({"a": A, "log_weights": normal(2, 20, 3)}).n_variables == 4


def test_statistics_on_their_own_are_variables():
    assert mixwell.rhat({"log_weight": A}) == {"log_weight": mixwell.rhat(A)}


def test_equal_weights_are_no_weights():
    assert Draws(A, stats={"weight": np.full((2, 20), 1 / 40)}).log_weights is None


@pytest.mark.parametrize(
    ("stats", "message"),
    [({"weight": A}, "some are negative"), ({"logwt": A, "weights": A**2}, "both hold weights")],
)
def test_weights_that_make_no_sense_are_refused(stats, message):
    with pytest.raises(InputError, match=message):
        Draws(A, stats=stats)
