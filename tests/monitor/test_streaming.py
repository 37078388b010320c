"""The monitor against the draws that it was fed, and against theory."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mixwell
from mixwell import InputError, _core
from mixwell.monitor import Monitor
from support.chains import ar1
from support.monte_carlo import assert_average
from support.reference import core_cases

X = ar1(np.random.default_rng(8), 0.5, (3, 700, 4))


def fed(*chunks, **options):
    monitor = Monitor()
    for chunk in chunks:
        monitor.update(chunk, **options)
    return monitor


def assert_same(monitor, other):
    np.testing.assert_equal(monitor.figures(), other.figures())
    assert monitor.draws == other.draws


@settings(max_examples=30)
@given(st.lists(st.integers(0, 700), max_size=8))
def test_chunking_changes_no_bit(cuts):
    assert_same(fed(*np.split(X, sorted(cuts), axis=1)), fed(X))


def test_nor_do_threads_layout_or_instruction_set(instruction_set):
    x = np.random.default_rng(1).normal(size=(2, 300, 513)).astype(np.float32)
    monitor = fed(np.ascontiguousarray(x.T), chain_axis=2, threads=3)
    _core.use_instruction_set("portable")
    assert_same(monitor, fed(x.astype(np.float64), threads=1))


@pytest.mark.parametrize("draws", [4, 64, 96, 512, 640])
def test_rhat_is_split_rhat_where_the_middle_is_a_boundary(draws):
    x = X[:, :draws] + 1e9 + np.linspace(0, 1, draws)[:, None]
    result = fed(x).result()
    np.testing.assert_allclose(result.rhat, mixwell.rhat_basic(x), rtol=1e-12)
    np.testing.assert_allclose(result.mean, x.mean(axis=(0, 1)), rtol=1e-14)
    np.testing.assert_allclose(result.sd, (x - 1e9).std(axis=(0, 1), ddof=1), rtol=1e-12)


@pytest.mark.parametrize("case", ["shifted_chain", "trend", "level_shift", "random_walk"])
def test_faults_show_in_rhat_and_in_ess(case):
    x = core_cases()[case]
    result = fed(x).result()
    assert result.rhat - 1 == pytest.approx(mixwell.rhat_basic(x) - 1, rel=0.15)
    assert result.ess < x.size / 40


def test_a_shift_in_the_latest_draws_lowers_the_ess():
    x = np.random.default_rng(5).normal(size=(4, 8000))
    x[:, 7000:] += 1
    assert fed(x).result().ess < 0.03 * x.size


@pytest.mark.parametrize("phi", [-0.5, 0, 0.5, 0.9])
def test_ess_is_within_15_percent_of_theory(phi):
    result = fed(ar1(np.random.default_rng(2), phi, (4, 100_000, 5))).result()
    truth = 400_000 * (1 - phi) / (1 + phi)
    np.testing.assert_allclose(result.ess, truth, rtol=0.15)
    np.testing.assert_allclose(result.mcse, truth**-0.5, rtol=0.08)


def test_a_slow_part_under_noise_is_not_missed():
    rng = np.random.default_rng(3)
    x = 0.2 * ar1(rng, 0.99, (4, 40_000, 30)) + rng.normal(size=(4, 40_000, 30))
    time = (0.04 * 199 + 1) / 1.04
    assert_average(160_000 / fed(x).result().ess, time, precision=0.04 * time)


def test_memory_is_the_same_after_1e5_and_1e7_draws():
    chunk = np.random.default_rng(4).normal(size=100_000)
    monitor = fed(chunk)
    size, stored = monitor.nbytes, len(pickle.dumps(monitor))
    tracemalloc.start()
    for _ in range(99):
        monitor.update(chunk)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (monitor.draws, monitor.nbytes, len(pickle.dumps(monitor))) == ((10**7,), size, stored)
    assert peak < 100_000


def test_pickled_monitors_of_single_chains_merge_into_the_monitor_of_all():
    parts = [pickle.loads(pickle.dumps(fed(chain[None, :300]))) for chain in X]
    merged = Monitor.merge(parts)
    merged.update(X[:, 300:])
    assert_same(merged, fed(X))
    assert parts[0].draws == (300,)


def test_merged_chains_may_differ_in_length():
    chains = [X[0, :100, 0], X[1, :, 0] + 5]
    result = Monitor.merge(map(fed, chains)).result()
    pooled = np.concatenate(chains)
    assert (result.mean, result.sd) == pytest.approx((pooled.mean(), pooled.std(ddof=1)))
    assert result.draws == (100, 700)
    assert result.rhat > 2
    assert result.ess < 20


def test_bad_variables_are_undefined_and_spoil_no_other():
    x = X.copy()
    x[:, :, 0], x[1, 5, 1], x[:, :, 2] = 0.1, np.inf, 1e-200 * x[:, :, 2]
    monitor = fed(x)
    result = monitor.result()
    assert np.isnan([result.ess[:3], result.rhat[:3], result.mcse[:3]]).all()
    assert monitor.figures()["is_constant"].tolist() == [1, 0, 0, 0]
    assert result.ess[3] == fed(X).result().ess[3]


def test_a_few_draws_give_no_ess():
    assert np.isnan(fed(X[:, :11]).result().ess).all()
    assert np.isnan(fed(X[:1, :1]).result().rhat).all()


def test_results_take_the_form_of_the_chunks():
    monitor = fed({"a": X[:, :, 0], "b": X[:, :, 1:]})
    assert monitor.result().ess["b"].shape == (3,)
    assert "b[2]" in repr(monitor)


def test_a_chunk_that_does_not_fit_is_refused_and_changes_nothing():
    a, b = X[:, :, 0], X[:, :, 1]
    monitor = fed({"a": a, "b": b})
    with pytest.raises(InputError, match="same order"):
        monitor.update({"b": b, "a": a})
    with pytest.raises(InputError, match="2 chains and 2 variables"):
        monitor.update(X[:2, :, :2])
    assert_same(monitor, fed(X[:, :, :2]))


def test_merge_refuses_what_would_mislead():
    one = fed(X)
    for monitors, message in (
        ([], "one or more"),
        ([one, one], "twice"),
        ([one, Monitor()], "no draws"),
        ([one, fed(X[:, :, :2])], "same variables"),
    ):
        with pytest.raises(InputError, match=message):
            Monitor.merge(monitors)


def test_a_monitor_saved_under_another_schema_is_refused():
    monitor = fed(X)
    monitor._schema = 0
    with pytest.raises(InputError, match="schema 0"):
        pickle.loads(pickle.dumps(monitor))


@pytest.mark.parametrize(
    ("position", "chain_axis", "chunk"),
    [
        (lambda t: X[:, t], 0, X),
        (lambda t: X[:, t].T, -1, X),
        (lambda t: X[0, t].tolist(), None, X[:1]),
        (lambda t: X[:, t, 0], 0, X[:, :, 0]),
        (lambda t: X[0, t, 0], None, X[0, :, 0]),
        (lambda t: X[:, t] > 0, 0, X > 0),
        (
            lambda t: {"a": X[:, t, 0], "b": {"c": X[:, t, 1:]}},
            0,
            {"a": X[..., 0], "b/c": X[..., 1:]},
        ),
        (lambda t: {"a": X[:, t], "diverging": np.zeros(3, bool)}, 0, {"a": X}),
    ],
)
def test_one_draw_at_a_time_changes_no_bit(position, chain_axis, chunk):
    monitor, whole = Monitor(), fed(chunk)
    for draw in range(X.shape[1]):
        monitor.add_draw(position(draw), chain_axis=chain_axis)
    assert_same(monitor, whole)
    assert monitor.names == whole.names


def test_a_draw_that_does_not_fit_is_refused_and_changes_nothing():
    monitor = Monitor()
    for draw in range(2):
        monitor.add_draw(X[0, draw], chain_axis=None)
    with pytest.raises(InputError, match="4 chains and 1 variable"):
        monitor.add_draw(X[0, 2], chain_axis=0)
    with pytest.raises(InputError, match="give one draw to add_draw"):
        monitor.update(X[0, 2])
    with pytest.raises(InputError, match="chain_axis is 1"):
        monitor.add_draw(X[0, 2], chain_axis=1)
    with pytest.raises(InputError, match="1 chain and 4 variables, but the monitor has 2"):
        Monitor.merge([monitor, fed(X[1:2])]).add_draw(X[0, 2], chain_axis=None)
    assert_same(monitor, fed(X[:1, :2]))
