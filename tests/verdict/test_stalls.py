"""A chain that stops moving for part of the run."""

from itertools import groupby

import numpy as np
import pytest

import mixwell
from mixwell import _core
from mixwell._diagnostics.statistics import Statistic
from support.criteria import criteria


def stall_messages(x):
    return [f.message for f in mixwell.diagnose(x).findings if f.code == "stalled_chain"]


@pytest.mark.parametrize("start", [0, 1, 449, 900])
def test_a_stall_that_rhat_and_ess_miss_fails_with_its_chain_and_length(start):
    x = np.random.default_rng(0).normal(size=(4, 1000))
    x[2, start : start + 100] = 0.6
    assert mixwell.rhat(x) < 1.01
    assert min(mixwell.ess_bulk(x), mixwell.ess_tail(x)) > 400
    assert stall_messages(x) == ["x stays at one value for 100 draws of chain 3."]


def test_a_stall_that_is_a_small_share_of_a_long_run_passes():
    x = np.random.default_rng(0).normal(size=(4, 10_000))
    x[2, 500:700] = 0.6
    assert stall_messages(x) == []


def test_a_long_wait_for_a_rare_event_is_no_stall():
    assert stall_messages(np.random.default_rng(0).random((4, 1000)) < 0.01) == []


@pytest.mark.parametrize("least", [2, 3, 10, 25])
def test_the_kernel_finds_the_longest_run(least):
    rng = np.random.default_rng(least)
    x = np.cumsum(rng.random((3, 61, 300)) < 0.15, axis=1) + rng.random((3, 1, 1))
    share = criteria(stall_share=(least - 0.5) / (3 * 61))
    found = _core.statistics(x, [Statistic("stall_length")], 1, share)[0]
    longest = [max(len([*run]) for c in v.T for _, run in groupby(c)) for v in x.T]
    np.testing.assert_array_equal(found, [n if n >= least else 0 for n in longest])
