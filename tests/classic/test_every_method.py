"""What holds for every per-variable method: threads, layout, neighbours, forms and refusals."""

import pickle
from dataclasses import fields, is_dataclass
from functools import partial

import numpy as np
import pytest

from mixwell import InputError, _core, classic, warmup
from support.chains import ar1

# Each with the fewest draws that it takes.
METHODS = {
    "gelman_rubin": (classic.gelman_rubin, 4),
    "evolution": (classic.gelman_rubin_evolution, 51),
    "effective_size": (classic.effective_size, 12),
    "spectrum": (classic.spectrum_at_zero, 12),
    "geweke": (classic.geweke, 82),
    "geweke_scan": (classic.geweke_scan, 164),
    "heidelberger_welch": (classic.heidelberger_welch, 20),
    "raftery_lewis": (partial(classic.raftery_lewis, prob=0.25, accuracy=0.05), 289),
    "batch_means": (classic.batch_means, 12),
    "overlapping": (partial(classic.batch_means, overlapping=True, batch_size="mcmcse"), 12),
    "hellinger": (classic.hellinger, 12),
    "hellinger_thinned": (partial(classic.hellinger, thin=2), 24),
    "hellinger_batches": (classic.hellinger_batches, 120),
    "mser": (warmup.mser, 50),
    "autocovariance_rule": (warmup.autocovariance_rule, 24),
}
pytestmark = pytest.mark.parametrize(("method", "least"), METHODS.values(), ids=METHODS)
VARIABLES = 19


@pytest.fixture
def x():
    return ar1(np.random.default_rng(4), 0.6, (9, 301, VARIABLES))


def figures(result, columns=slice(None)):
    """Every per-variable array of a result."""
    values = [getattr(result, f.name) for f in fields(result)] if is_dataclass(result) else [result]
    return [value[..., columns] for value in values if np.shape(value)[-1:] == (VARIABLES,)]


def assert_same(actual, expected):
    assert len(actual) == len(expected) > 0
    for left, right in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(left, right)


def test_threads_layout_and_instruction_set_change_no_bit(method, least, x, instruction_set):
    x = x.astype(np.float32)
    actual = figures(method(np.ascontiguousarray(x.T), chain_axis=2, threads=3))
    _core.use_instruction_set("portable")
    assert_same(actual, figures(method(x.astype(np.float64), threads=1)))


@pytest.mark.parametrize("bad", [np.nan, -np.inf, "constant"])
def test_a_bad_variable_spoils_no_other(method, least, x, bad):
    expected = figures(method(x), slice(1, None))
    if bad == "constant":
        x[:, :, 0] = 0.1
    else:
        x[2, 200, 0] = bad
    result = method(x)
    assert_same(figures(result, slice(1, None)), expected)
    assert bad == "constant" or any(np.isnan(figure).any() for figure in figures(result, 0))
    assert repr(result)


@pytest.mark.parametrize("place", [0, 1, 150, 300])
def test_a_bad_draw_shows_wherever_it_lies(method, least, x, place):
    x[2, place, 0] = np.nan
    assert any(np.isnan(figure).any() for figure in figures(method(x), 0))


def test_too_short_a_chain_is_told_how_many_draws_it_needs(method, least, x):
    method(x[:, :least])
    with pytest.raises(InputError, match=f"{least - 1} per chain; .* at least {least}$"):
        method(x[:, : least - 1])


def test_results_take_the_form_of_a_dict_print_safely_and_pickle(method, least, x):
    result = method({"a\x1b[2J": x[:2, :, 0], "b": x[:2, :, 1:3]})
    assert "\x1b" not in repr(result)
    assert "'b'" in repr(result) or result.names == ("a\x1b[2J", "b[0]", "b[1]")
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
