"""The coda diagnostics beyond their stored values: options, theory and edge cases."""

import numpy as np
import pytest

from mixwell import InputError, classic
from mixwell.classic._stationarity import cramer_von_mises_tail
from support.chains import ar1
from support.reference import core_cases


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def test_the_cramer_von_mises_law_has_its_tabulated_quantiles_and_never_climbs():
    tail = cramer_von_mises_tail(np.array([0.34730, 0.46136, 0.74346]))
    np.testing.assert_allclose(tail, [0.10, 0.05, 0.01], atol=5e-6)
    curve = cramer_von_mises_tail(np.append(np.linspace(0, 50, 2000), np.inf))
    assert (curve[0], curve[-1]) == (1, 0)
    assert np.diff(curve).max() < 1e-10


def test_heidelberger_welch_holds_every_chain_to_the_given_level(rng):
    x = rng.normal(size=(8, 1000, 100))
    for alpha in (0.01, 0.3):
        result = classic.heidelberger_welch(x, alpha=alpha)
        np.testing.assert_array_equal(result.stationary, result.p_value > alpha)
        assert np.mean(result.dropped != 0) == pytest.approx(alpha, abs=0.04)


def test_geweke_is_standard_normal_on_long_stationary_chains(rng):
    result = classic.geweke(ar1(rng, 0.5, (4, 4000, 250)))
    assert result.z.std() == pytest.approx(1, abs=0.07)
    assert np.mean(result.p_value < 0.05) == pytest.approx(0.05, abs=0.025)


def test_the_scan_is_geweke_on_what_is_left_and_settles_after_a_transient():
    x = core_cases()["transient"] + 5.0 * (np.arange(1000) < 100)
    scan = classic.geweke_scan(x)
    assert (scan.z.shape, scan.dropped[0], scan.dropped[-1]) == ((4, 20), 0, 500)
    for step, dropped in enumerate(scan.dropped):
        np.testing.assert_allclose(scan.z[:, step], classic.geweke(x[:, dropped:]).z, rtol=1e-12)
    assert np.abs(scan.z[:, 10:]).mean() < 2 < np.abs(scan.z[:, 0]).min()


def test_a_straight_line_has_no_spectral_density_at_any_scale():
    for scale in (1e-200, 1, 1e100):
        result = classic.spectrum_at_zero(scale * (3 + 0.1 * np.arange(500)))
        assert (result.density[0], result.ess[0], result.order[0]) == (0, 0, 0)


def test_chains_on_very_different_scales_are_each_judged_on_their_own(rng):
    x = rng.normal(size=(4, 300))
    scaled = x * 2.0 ** np.array([[-600], [0], [600], [0]])
    np.testing.assert_array_equal(classic.geweke(scaled).z, classic.geweke(x).z)


def test_raftery_lewis_asks_independent_draws_for_the_minimum(rng):
    result = classic.raftery_lewis(rng.normal(size=(2, 100_000)))
    assert result.minimum == 3746
    np.testing.assert_allclose(result.dependence, 1, atol=0.03)


@pytest.mark.parametrize("chain", [np.arange(4000), -np.arange(4000), np.ones(4000), [0, 1] * 2000])
def test_raftery_lewis_gives_no_length_for_a_chain_that_does_not_mix(chain):
    assert np.isnan(classic.raftery_lewis(chain).total).all()


def test_a_long_table_shows_its_worst_rows_first(rng):
    x = rng.normal(size=(4, 200, 30))
    x[0, :, 17] += 3
    lines = repr(classic.gelman_rubin(x)).splitlines()
    assert lines[2].startswith("x[17]")
    assert lines[-2:] == ["(the worst 12 of 30)", "Outcome, all variables together: fail."]


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (classic.gelman_rubin, {"alpha": 95}, "alpha is 95"),
        (classic.gelman_rubin_evolution, {"steps": 0}, "steps is 0"),
        (classic.geweke, {"first": 0.6}, "overlap"),
        (classic.geweke, {"first": 1e-320}, "first=1e-320 .* needs at least"),
        (classic.geweke_scan, {"steps": 1.5}, "steps is 1.5"),
        (classic.heidelberger_welch, {"epsilon": np.nan}, "epsilon is nan"),
        (classic.raftery_lewis, {}, "accuracy=0.005 needs at least 3,?746"),
        (classic.raftery_lewis, {"prob": "low"}, "prob is 'low'"),
        (classic.batch_means, {"batch_size": 501}, "1 to 500 draws"),
        (classic.batch_means, {"batch_size": "cube"}, "size is 'cube'"),
    ],
)
def test_a_bad_argument_is_named(method, options, message):
    with pytest.raises(InputError, match=message):
        method(core_cases()["base"], **options)


def test_gelman_rubin_refuses_one_chain():
    with pytest.raises(InputError, match=r"1 chain; .* at least 2"):
        classic.gelman_rubin(core_cases()["one_chain"])
