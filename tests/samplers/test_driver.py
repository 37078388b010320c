"""Streams, stopping, progress, and what the verdict hears from the sampler."""

import sys
from functools import partial
from io import StringIO

import numpy as np
import pytest

import mixwell
from mixwell.samplers import GaussianGibbs, Gibbs, RandomWalk, probit, random_walk, ridge, sample
from support.monte_carlo import standard_normal

INIT = np.array([[-2.0], [-1], [1], [2]])


def walk(init=INIT, **options):
    return random_walk(standard_normal, init, **{"warmup": 200, "seed": 1} | options)


def test_the_result_has_the_asked_size_and_names_and_the_start_is_left_alone():
    init = np.ones((3, 2))
    fit = walk(init, draws=50, names=["a", "b"])
    assert (fit.shape, fit.names) == ((3, 50, 2), ("a", "b"))
    np.testing.assert_array_equal(fit.stats["accepted"][:, 1:], np.diff(fit["a"]) != 0)
    assert np.all(init == 1)


@pytest.mark.parametrize(
    "run",
    [
        walk,
        partial(probit, [[1], [1]], [0, 1], prior_precision=1),
        partial(ridge, [[1], [2], [4]], [0, 1, 1], penalty=1),
    ],
)
def test_the_seed_alone_decides_the_draws(run):
    first, again, other = (run(draws=20, warmup=5, seed=seed).to_numpy() for seed in (7, 7, 8))
    np.testing.assert_array_equal(first, again)
    assert not np.isin(first, other).all()


def test_a_chain_does_not_depend_on_the_others_or_on_vectorising():
    np.testing.assert_array_equal(walk(INIT[:2])["x[0]"], walk(vectorized=True)["x[0]"][:2])


def test_chains_from_one_start_are_uncorrelated():
    x = sample(GaussianGibbs(1), np.zeros((6, 1)), draws=2500, warmup=0, seed=1)["x[0]"]
    assert np.abs(np.corrcoef(x) - np.eye(6)).max() < 4 / np.sqrt(2500)


def test_an_update_keeps_nothing_from_an_earlier_run():
    update = RandomWalk(standard_normal)
    first, second = (sample(update, INIT, draws=20, warmup=100, seed=1) for _ in range(2))
    np.testing.assert_array_equal(first.to_numpy(), second.to_numpy())


def test_a_density_that_changes_its_argument_does_not_move_the_chain():
    def in_place(x):
        x **= 2
        return -x / 2

    expected = walk(draws=50)["x[0]"]
    found = random_walk(in_place, INIT, warmup=200, draws=50, seed=1)["x[0]"]
    np.testing.assert_array_equal(found, expected)


def test_the_density_is_evaluated_once_per_proposal():
    calls = []

    def counted(points):
        calls.append(len(points))
        return standard_normal(points)

    sweep = [RandomWalk(counted, block=i, vectorized=True) for i in range(2)]
    sample(sweep, np.zeros((4, 2)), draws=30, warmup=20, seed=1)
    assert calls == [4] * (1 + 2 * 50)


def test_a_run_goes_on_until_its_stopping_rule_holds():
    rule, asked = partial(mixwell.stopping.fixed_width, epsilon=0.04), []

    def recorded(draws):
        asked.append((draws.n_draws, rule(draws)))
        return asked[-1][1]

    fit = walk(draws=100, until=recorded, vectorized=True)
    lengths, decisions = zip(*asked, strict=True)
    assert [bool(decision) for decision in decisions] == [False] * (len(asked) - 1) + [True]
    assert list(lengths[1:]) == [decision.next_check for decision in decisions[:-1]]
    assert 1.96 * mixwell.mcse_mean(fit["x[0]"]) <= 0.04 < decisions[-2].half_width[0]
    np.testing.assert_array_equal(fit["x[0]"], walk(draws=fit.n_draws, vectorized=True)["x[0]"])


def test_any_true_or_false_function_can_stop_a_run():
    fit = walk(draws=100, until=lambda draws: draws.n_draws >= 200)
    assert fit.n_draws == 225


def test_an_ess_brings_in_the_whole_target():
    fit = walk(draws=100, ess=600, until=lambda draws: draws.n_draws > 150, vectorized=True)
    chains = walk(draws=2 * fit.n_draws, vectorized=True)["x[0]"]
    run = mixwell.interop.run_until(lambda length: chains[:, :length], ess=600, first_check=100)
    assert run.ok
    np.testing.assert_array_equal(fit["x[0]"], run.fit)


def test_a_failure_that_more_draws_cannot_undo_ends_the_run():
    shared = np.repeat(np.random.default_rng(1).normal(size=100), len(INIT)).tolist()
    copied = Gibbs(lambda x, rng: shared.pop(), block=0)
    with pytest.warns(UserWarning, match="gave up at 100 draws: more draws cannot undo identical"):
        assert not mixwell.diagnose(sample(copied, INIT, draws=100, warmup=0, ess=400))


def test_a_run_that_never_meets_its_rule_warns_and_fails_the_verdict():
    with pytest.warns(UserWarning, match="not met within max_draws=1,200"):
        fit = walk(until=lambda draws: False, max_draws=1200)
    assert fit.n_draws == 1200
    assert [finding.code for finding in mixwell.diagnose(fit).findings] == ["incomplete"]


@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress_shows_on_a_terminal_only(monkeypatch, on_terminal):
    screen = StringIO()
    screen.isatty = lambda: on_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr("mixwell._base.progress._PATIENCE_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    walk(draws=20)
    assert ("Sampling" in screen.getvalue()) == on_terminal


def acceptance_advice(fit):
    findings = mixwell.diagnose(fit).findings
    return [(f.severity, f.advice.split(",")[0]) for f in findings if "acceptance" in f.code]


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        (0.3, [("warn", "Make the step larger")]),
        (2.4, []),
        (40, [("warn", "Make the step smaller")]),
    ],
)
def test_the_verdict_says_which_way_to_move_the_step(step, advice):
    assert acceptance_advice(walk(step=step, tune=False)) == advice


def test_a_step_too_small_in_one_block_and_too_large_in_another_do_not_cancel():
    steps = {0: 0.3, 1: 40}
    sweep = [RandomWalk(standard_normal, block=i, step=steps[i], tune=False) for i in steps]
    fit = sample(sweep, np.zeros((4, 2)), warmup=0, seed=1)
    assert acceptance_advice(fit) == [("warn", "Make the step larger")]
