"""A result depends on the variable's values alone, down to the last bit."""

import numpy as np
import pytest

import mixwell
from mixwell import _core
from support.chains import ar1
from support.criteria import criteria

PHIS = np.linspace(-0.5, 0.995, 150)


@pytest.fixture(scope="module")
def draws():
    rng = np.random.default_rng(11)
    x = np.stack([ar1(rng, phi, (3, 401)) for phi in PHIS], axis=2)
    x[:, :, ::5] = np.round(x[:, :, ::5])
    x[1, 7, 3], x[:, :, 4] = np.nan, 2.5
    return x.astype(np.float32).astype(np.float64)


def figures(x, **options):
    table = mixwell.summary(x, **options)
    others = (mixwell.pareto_khat, mixwell.mcse_sd, mixwell.mcse_median, mixwell.rhat_basic)
    return np.array(
        [*(table[column] for column in table), *(f(x, **options).ravel() for f in others)]
    )


def unaligned(x):
    copy = np.empty(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    copy[:] = x
    return copy


LAYOUTS = {
    "fortran": np.asfortranarray,
    "variable-major": lambda x: np.moveaxis(np.moveaxis(x, 2, 0).copy(), 0, 2),
    "negative strides": lambda x: np.flip(np.flip(x).copy()),
    "every other": lambda x: np.repeat(x, 2, axis=2)[:, :, ::2],
    "unaligned": unaligned,
    "float32": lambda x: x.astype(np.float32),
    "big-endian": lambda x: x.astype(">f8"),
    "long double": lambda x: x.astype(np.longdouble),
    "two variable axes": lambda x: x.reshape(3, 401, 10, 15),
    "two variable axes, fortran": lambda x: np.asfortranarray(x.reshape(3, 401, 10, 15)),
    "nested lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_does_not_matter(draws, layout):
    np.testing.assert_array_equal(figures(LAYOUTS[layout](draws)), figures(draws))


@pytest.mark.parametrize("threads", [2, 3, 16])
def test_thread_count_does_not_matter(draws, threads):
    np.testing.assert_array_equal(figures(draws, threads=threads), figures(draws, threads=1))


@pytest.mark.slow
@pytest.mark.parametrize("decimals", [0, 4, 15])
def test_threads_that_share_one_long_variable_do_not_matter(decimals, instruction_set):
    x = ar1(np.random.default_rng(decimals), 0.9, (3, 180_001)).round(decimals)
    x[0] += 1
    shared = mixwell.summary(x, threads=3).row("x")
    _core.use_instruction_set("portable")
    assert shared == mixwell.summary(x, threads=1).row("x")


def test_other_requests_do_not_matter(draws):
    names = ("time_folded", "peak_time", "mcse_sd", "ess_mean", "ess_unsplit", "batch_mean")
    others = ("time_bulk", "ess_is_capped", "start_chi_square", "pareto_both", "lone_effect")
    wanted = [(name, 0, 0) for name in (*names, *others)]
    alone = [_core.statistics(draws, [request], 1, criteria())[0] for request in wanted]
    np.testing.assert_array_equal(_core.statistics(draws, wanted, 1, criteria()), alone)


def test_instruction_set_does_not_matter(draws, instruction_set):
    ours = figures(draws), mixwell.autocorrelation(draws), mixwell.diagnose(draws).concern
    _core.use_instruction_set("portable")
    portable = figures(draws), mixwell.autocorrelation(draws), mixwell.diagnose(draws).concern
    for actual, expected in zip(ours, portable, strict=True):
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.filterwarnings("ignore::mixwell.AxisOrderWarning")
@pytest.mark.parametrize("shape", [(3, 13), (4, 110), (7, 31), (129, 65), (900, 18)])
def test_short_chains_give_the_same_bits_alone_and_in_every_build(shape, instruction_set):
    x = ar1(np.random.default_rng(shape), 0.5, (*shape, 9))
    together = figures(x, threads=1)[:, 8:]
    _core.use_instruction_set("portable")
    np.testing.assert_array_equal(figures(x[:, :, 8:].copy()), together)


def test_neighbouring_variables_do_not_matter(draws):
    alone = np.hstack([figures(draws[:, :, [column]]) for column in range(len(PHIS))])
    np.testing.assert_array_equal(alone, figures(draws))


def test_named_axes_do_not_matter(draws):
    moved = draws.transpose(2, 1, 0).copy()
    np.testing.assert_array_equal(figures(moved, chain_axis=-1, draw_axis=1), figures(draws))


@pytest.mark.parametrize("name", ["rhat", "rhat_inf", "ess_bulk", "ess_tail", "mcse_mean"])
def test_a_function_gives_the_same_as_the_tables(draws, name):
    alone = getattr(mixwell, name)(draws)
    np.testing.assert_array_equal(mixwell.summary(draws)[name], alone)
    np.testing.assert_array_equal(mixwell.diagnose(draws).summary[name], alone)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint16, np.int64, np.float16])
def test_other_real_dtypes_count_as_their_values(dtype):
    x = np.random.default_rng(2).poisson(1, (4, 60, 5)).astype(dtype)
    np.testing.assert_array_equal(figures(x), figures(x.astype(float)))


def test_a_broadcast_variable_axis_is_read_in_place(draws):
    repeated = np.broadcast_to(draws[:, :, 1:2], (3, 401, 20))
    np.testing.assert_array_equal(mixwell.rhat(repeated), np.full(20, mixwell.rhat(draws)[1]))


def test_the_input_is_left_alone(draws):
    before = draws.copy()
    figures(draws), mixwell.autocovariance(draws), mixwell.rank_normalize(draws)
    np.testing.assert_array_equal(draws, before)
