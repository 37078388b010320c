"""The timing survey knows how to call everything that is public."""

import numpy as np
import pytest

import mixwell
from bench.survey.recipes import LEFT_OUT, RECIPES, public_calls, recipe_for


def test_every_public_function_and_command_has_a_recipe_or_a_reason():
    calls = public_calls()
    assert {"rhat", "classic.geweke", "mixwell check"} <= set(calls)
    unknown = {name for name, function in calls.items() if recipe_for(name, function) is None}
    assert unknown - set(LEFT_OUT) == set()


def test_no_recipe_or_reason_outlives_its_function():
    assert (set(RECIPES) | set(LEFT_OUT)) - set(public_calls()) == set()
    assert set(RECIPES) & set(LEFT_OUT) == set()


def test_the_peer_is_timed_on_the_same_job():
    pytest.importorskip("resource", reason="Windows does not count the CPU time of children")
    pytest.importorskip("arviz_stats")
    pytest.importorskip("matplotlib")
    from bench.arrays import for_arviz
    from bench.survey.__main__ import PEERS

    x = np.random.default_rng(0).normal(size=(4, 250, 3))
    np.testing.assert_allclose(PEERS["rhat"](for_arviz(x)), mixwell.rhat(x))
    np.testing.assert_allclose(PEERS["hdi"](for_arviz(x)), mixwell.hdi(x, prob=0.9))
