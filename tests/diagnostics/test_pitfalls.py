"""Arrays that have misled other tools. The expected figures are from R's posterior 1.6.1."""

import numpy as np
import pytest

import mixwell
from support.chains import lehmer_uniforms

BASE = {
    "rhat": 0.998474785606,
    "ess_bulk": 395.654741604,
    "ess_tail": 331.310306092,
    "mcse_mean": 0.0143048137457,
}


@pytest.fixture
def x():
    return lehmer_uniforms(4, 100)


def assert_figures(values, expected):
    row = mixwell.summary(values).row("x")
    assert {name: row[name] for name in expected} == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("scale", [1, 2.0**-70, 2.0**600])
def test_tiny_values_are_not_constant_and_huge_ones_do_not_overflow(x, scale):
    assert_figures(x * scale, BASE | {"mcse_mean": BASE["mcse_mean"] * scale})


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("where", [np.s_[2, 17], np.s_[:, :]])
def test_a_non_finite_draw_spoils_its_own_variable_and_no_other(x, bad, where):
    spoilt = x.copy()
    spoilt[where] = bad
    table = mixwell.summary({"good": x, "bad": spoilt})
    assert table.notes == ("", "constant" if np.isinf(spoilt).all() else "non-finite")
    for name, expected in BASE.items():
        np.testing.assert_allclose(table[name], [expected, np.nan], rtol=1e-10)


def test_a_chain_that_never_reaches_a_tail_has_a_tail_ess(x):
    x[0] = 0.2 + 0.6 * x[0]
    assert_figures(x, {"rhat": 1.05842526817, "ess_bulk": 421.834073033, "ess_tail": 340.494114287})


def test_swapped_axes_warn_and_can_be_named(x):
    x[3] += 1
    with pytest.warns(mixwell.AxisOrderWarning, match="chain_axis=1, draw_axis=0") as caught:
        mixwell.rhat(x.T)
    assert caught[0].filename == __file__
    assert mixwell.rhat(x.T, chain_axis=1, draw_axis=0) == pytest.approx(1.522, abs=5e-4)
    assert mixwell.ess_bulk(x.T, chain_axis=1, draw_axis=0) == pytest.approx(7.9, abs=0.05)


def test_a_constant_has_estimates_but_no_diagnostics():
    table = mixwell.summary(np.full((4, 100), 0.1))
    row = table.row("x")
    assert table.notes == ("constant",)
    assert (row["mean"], row["sd"], row["median"]) == (0.1, 0, 0.1)
    assert np.isnan([row[name] for name in (*BASE, "rhat_inf")]).all()


def test_chains_constant_at_their_own_values_have_infinite_rhat():
    x = np.repeat([[0.1], [0.7], [1.3], [2.9]], 101, axis=1)
    assert mixwell.rhat(x) == mixwell.rhat_basic(x) == mixwell.rhat_inf(x) == np.inf


def test_one_stuck_chain_raises_rhat(x):
    x[0] = 0.5
    assert_figures(x, {"rhat": 1.53010641657})


def test_an_odd_length_is_folded_before_it_is_split():
    assert_figures(lehmer_uniforms(4, 101), {"rhat": 0.996765928973})


def test_a_masked_draw_is_not_a_draw(x):
    assert np.isnan(mixwell.rhat(np.ma.masked_greater(x, 0.99)))
    assert mixwell.rhat(np.ma.masked_greater(x, 1)) == pytest.approx(BASE["rhat"])
