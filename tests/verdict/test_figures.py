"""The kernels behind the verdict's newer rules, against plain NumPy."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

import mixwell
from mixwell import _core
from mixwell._verdict import joint
from support import verdict_twins as twins
from support.chains import ar1
from support.criteria import criteria

joint_kernel = partial(_core.joint_figures, few_chains=16, least_moves=200)


def figure(name, x, **changes):
    return _core.statistics(x[:, :, None], [(name, 0, 0)], 1, criteria(**changes))[0, 0]


def variables(seed):
    rng = np.random.default_rng(seed)
    for shape in [(4, 1000), (1, 201), (7, 30)]:
        yield (x := ar1(rng, 0.5, shape))
        yield x + 8 * 0.9 ** np.arange(shape[1])
        yield rng.standard_cauchy(shape)
        yield np.maximum(x - 1.5, 0)
        for place, value in [(0, 50), (-1, -1e4), (shape[1] // 2, 1e3)]:
            (wild := x.copy())[-1, place] = value
            yield wild


@pytest.mark.parametrize(
    "name", ["start_effect", "end_effect", "lone_effect", "start_rarity", "end_rarity"]
)
def test_figures_of_the_edges_match_their_twins(name, instruction_set):
    for x in variables(0):
        assert figure(name, x) == pytest.approx(getattr(twins, name)(x), rel=1e-6, abs=1e-9)


def test_figures_of_scores_and_lone_draws_match_their_twins():
    for x in variables(1):
        assert figure("lone_rarity", x, lone_floor=0.05) == pytest.approx(
            twins.lone_rarity(x, 0.05)
        )
        if x.shape[1] % 2 == 0:
            scores = mixwell.rank_normalize(x)
            expected = twins.start_chi_square(x, scores, figure("time_bulk", x))
            assert figure("start_chi_square", x) == pytest.approx(
                expected * twins.start_is_outside(x)
            )
            assert figure("step_time", x) == pytest.approx(twins.step_time(scores))
            means = _core.statistics(x[:, :, None], joint.batch_means(len(x)), 1)
            np.testing.assert_allclose(means.reshape(-1, 10), twins.batch_means(scores), atol=1e-9)


@pytest.mark.parametrize("length", [2, 8, 32])
def test_a_start_is_measured_at_each_power_of_two(length):
    x = np.random.default_rng(0).normal(size=(4, 1000))
    x[:, :length] += 6
    expected = twins.start_chi_square(x, mixwell.rank_normalize(x), figure("time_bulk", x))
    assert figure("start_chi_square", x) == pytest.approx(expected)


def test_the_statistic_of_shape_is_a_likelihood_ratio_with_twice_williams_correction():
    # The chains take turns, except that the six lowest draws are all in the first.
    x = np.array([np.r_[-6:0, 1:68:2], np.r_[0:68:2, np.arange(6) * 10 + 6.5]])
    table = [[6, 34], [0, 40]]
    ratio = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert figure("peak_chi_square", x) == pytest.approx(ratio / (1 + 1 / (3 * 3)))


def test_figures_of_repeated_values_match_their_twins():
    x = np.random.default_rng(2).poisson(1, (3, 100)).astype(float)
    x[1] = 0
    assert figure("stuck_value_share", x) == pytest.approx(twins.stuck_value_share(x))
    for chain in (np.arange(100) % 5, np.arange(100) % 6, x[0]):
        assert figure("cycle_length", 1.0 * chain[None]) == twins.cycle_length(chain[None])


def joint_figures(x, threads=1):
    table, loadings = joint_kernel(x, np.arange(x.shape[2])[None], True, threads)
    return dict(zip(joint.Joint._fields, table[0], strict=False)), loadings[0]


def batches(x):
    """(chain, half, batch, draw, variable)"""
    length = x.shape[1] // 11
    kept = np.hstack([x[:, : 5 * length], x[:, -5 * length :]])
    return kept.reshape(len(x), 2, 5, length, -1)


def leading(rows):
    left, sizes, right = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return left[:, 0] * sizes[0], right[0]


def after_six_power_steps(rows):
    rows = rows - rows.mean(axis=0)
    direction = rows[np.square(rows).sum(axis=1).argmax()]
    direction = np.linalg.matrix_power(rows.T @ rows, 5) @ direction
    direction /= np.linalg.norm(direction)
    return rows @ direction, direction


def whitened_pieces(x):
    pieces = batches((x - x.mean(axis=(0, 1))) / x.std(axis=(0, 1)))
    flat = pieces.reshape(-1, x.shape[2])
    factor = np.linalg.cholesky(flat.T @ flat / len(flat) + 1e-6 * np.eye(x.shape[2]))
    return pieces, pieces @ np.linalg.inv(factor).T


def shift_t(means, leading=leading):
    results = []
    for half in (0, 1):
        weights, direction = leading(means[:, half].mean(axis=1))
        series = means @ direction
        variances = series.var(axis=2, ddof=1)
        variance = max(weights**2 @ variances[:, 1 - half], variances.mean() * weights @ weights)
        results.append(weights @ series[:, 1 - half].mean(axis=1) / np.sqrt(variance / 5))
    return np.mean(results)


def test_held_out_directions_match_numpy(instruction_set):
    rng = np.random.default_rng(3)
    x = ar1(rng, 0.3, (4, 333, 13))
    x[..., 0] = 0.3 * x[..., 0] + [[2], [0], [-1], [0]]
    x = x @ rng.normal(size=(13, 13))
    pieces, white = whitened_pieces(x)
    sizes = []
    for half in (0, 1):
        series = white[:, 1 - half] @ leading(white[:, half].mean(axis=2).reshape(20, 13))[1]
        sizes.append(40 * series.var(axis=2).mean() / series.mean(axis=2).var(ddof=1))
    figures, _ = joint_figures(x)
    # The ridge counts as variance within batches, which adds up to 1e-6 / 1e-3 of it.
    assert figures["slow_ess"] == pytest.approx(max(sizes), rel=2e-2)
    # Six power steps leave (second / first eigenvalue)^5 of the next direction, under 1e-4 here.
    assert figures["shift_t"] == pytest.approx(shift_t(white.mean(axis=3)), rel=1e-4)
    means = pieces.mean(axis=3)
    (spread_t,), _ = _core.spread_shift(means.reshape(4, 10, 13), np.arange(13)[None], 1)
    assert spread_t == pytest.approx(shift_t(means), rel=1e-4)


@pytest.mark.parametrize("width", [2, 7, 8, 9, 33])
def test_with_no_clear_direction_and_a_near_copy_the_figure_is_still_that_of_numpy(width):
    x = np.random.default_rng(width).normal(size=(5, 180, width))
    x[..., 1] = x[..., 0] + 1e-3 * x[..., 1]
    expected = shift_t(whitened_pieces(x)[1].mean(axis=3), after_six_power_steps)
    assert joint_figures(x)[0]["shift_t"] == pytest.approx(expected, rel=1e-6)


def test_the_odd_correlation_is_that_of_numpy():
    x = np.random.default_rng(4).normal(size=(4, 330, 9))
    x[2, :, 7] += 2 * x[2, :, 3]
    figures, _ = joint_figures(x)
    assert [figures[name] for name in ("first", "second", "chain")] == [3, 7, 2]
    halves = [np.corrcoef(half[:, 3], half[:, 7])[0, 1] for half in (x[2, :150], x[2, -150:])]
    assert np.isclose(figures["own"], halves).any()


def test_lockstep_is_the_mean_agreement_of_steps():
    rng = np.random.default_rng(5)
    x = rng.normal(size=(3, 201, 2)) + rng.normal(size=(201, 2))
    a, b, c = np.sign(np.diff(x, axis=1))
    assert joint_figures(x)[0]["lockstep"] == pytest.approx(np.mean([a * b, a * c, b * c]))


@pytest.mark.parametrize("noise", ["normal", "standard_cauchy"])
def test_held_out_tests_keep_to_their_level(noise):
    fits, width = 400, 6
    x = getattr(np.random.default_rng(6), noise)(size=(4, 176, fits * width))
    table, _ = joint_kernel(x, np.arange(fits * width).reshape(fits, width), True, 1)
    for name in ("shift_t", "correlation_t"):
        rejected = np.sum(table[:, joint.Joint._fields.index(name)] > stats.t.isf(0.05, 32))
        assert rejected <= stats.binom.isf(0.001, fits, 0.05)


def test_joint_figures_are_the_same_bits_for_any_threads_layout_and_build():
    x = np.random.default_rng(7).normal(size=(4, 200, 300))
    columns, results, first = np.arange(300).reshape(30, 10), [], _core.instruction_set()
    for build in _core.instruction_sets():
        _core.use_instruction_set(build)
        results += [joint_kernel(x, columns, True, 1)]
        results += [joint_kernel(np.asfortranarray(x), columns, True, 3)]
    _core.use_instruction_set(first)
    assert len({table.tobytes() + loadings.tobytes() for table, loadings in results}) == 1


@pytest.mark.parametrize("chains", [16, 17])
def test_beyond_sixteen_chains_only_neighbours_count_for_lockstep(chains):
    x = np.random.default_rng(8).normal(size=(chains, 201, 1))
    signs = np.sign(np.diff(x[:, :, 0])).reshape(chains, 10, 20)
    pairs = [(a, b) for b in range(chains) for a in range(b) if chains == 16 or a == b - 1]
    groups = np.mean([signs[a] * signs[b] for a, b in pairs], axis=(0, 2))
    assert joint_figures(x)[0]["lockstep_t"] == pytest.approx(
        stats.ttest_1samp(groups, 0).statistic
    )


def test_lockstep_needs_200_moves():
    x = np.random.default_rng(9).normal(size=(2, 201, 1))
    assert [np.isnan(joint_figures(x[:, :n])[0]["lockstep"]) for n in (200, 201)] == [True, False]


@pytest.mark.parametrize("draws", [24, 203, 4000])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_echo_is_that_of_numpy(draws, dtype, instruction_set):
    x = ar1(np.random.default_rng(10), 0.9, (3, draws, 4)).swapaxes(0, 1).reshape(1, -1, 4)
    x = (x[:, :draws] * [1, 1e30, 1e-30, 1]).astype(dtype)
    columns = np.array([[2, 1], [-1, 3], [-1, -1]])
    bulks = np.quantile(x[0].astype(float), [0.05, 0.95], axis=0).T
    found = _core.echoes(x, columns, bulks[columns], 2, rounds=8)
    for (rise, lag), own in zip(found, [[2, 1], [3]], strict=False):
        assert (rise, lag) == pytest.approx(twins.echo(x[0][:, own].astype(float), *bulks[own].T))
    assert np.isnan(found[2, 0])


@pytest.mark.parametrize("shape", [(5, 19), (4, 20), (1, 79), (1, 80)])
def test_chains_have_edges_from_20_draws_each_and_80_in_all(shape):
    x = np.random.default_rng(11).normal(size=shape)
    assert np.isnan(figure("start_effect", x)) != twins.has_edges(x)


def test_a_chain_is_varied_from_eleven_values():
    chains = [np.arange(100.0)[None] % count for count in (10, 11)]
    assert [figure("has_varied_chain", x) for x in chains] == [0, 1]


@pytest.mark.parametrize("phi", [0, 0.7, 0.999])
def test_the_time_within_chains_matches_its_twin(phi):
    x = ar1(np.random.default_rng(12), phi, (4, 60)) + (phi > 0.9) * np.arange(60)
    assert figure("time_bulk", x) == pytest.approx(twins.within_time(mixwell.rank_normalize(x)))
