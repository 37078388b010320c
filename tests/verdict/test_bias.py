"""Chains that agree on the wrong law fail, once the gradients of the log density are known."""

import json
import pickle
import shutil
from collections import namedtuple
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import mixwell
from mixwell import InputError, _core, diagnose, diagnose_many
from mixwell.interop import assert_converged, run_until
from support.chains import ar1

DATA = Path(__file__).parents[1] / "data"
PRECISION = np.linalg.inv([[1, 0.7, 0], [0.7, 1, 0], [0, 0, 1]])
State = namedtuple("State", "position momentum logdensity logdensity_grad")
Info = namedtuple("Info", "logdensity kinetic_change energy_change nonans")


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def codes(report):
    return [finding.code for finding in report.findings]


def mclmc(x):
    density, zero = -(x**2).sum(axis=-1) / 2, np.zeros(x.shape[:-1])
    return State(x, x, density, -x), Info(density, zero, zero, zero == 0)


@pytest.mark.parametrize("shape", [(4, 64, 1), (3, 101, 21), (1, 1001, 9)])
def test_every_build_of_the_kernel_matches_numpy(instruction_set, shape):
    x = normal(*shape).astype(np.float32)
    g = np.asfortranarray(np.exp(normal(*shape, seed=1)))
    found = _core.stein_moments(x, g, 16, 0.25, 2)
    x, g = (each.reshape(-1, shape[2]).astype(float) for each in (x, g))
    series = np.hstack([g / g.std(axis=0), (x.mean(axis=0) - x) * g])[len(x) % 16 :]
    for at, means in enumerate(series.reshape(16, -1, 2 * shape[2]).mean(axis=1).T):
        gaps = means - means.mean()
        lags = np.correlate(gaps, gaps, "full")[15:23]
        time = 2 * lags[np.cumprod(lags > 0) == 1].sum() / lags[0] - 1
        skewness = (gaps**3).sum() / lags[0] ** 1.5 * time**0.5
        expected = means.mean(), np.sqrt(lags[0] * time / 16 / 15), skewness, 15 / time**2
        np.testing.assert_allclose(found[:8].reshape(4, -1)[:, at], expected, rtol=1e-9)
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    shares = (z <= z.min(axis=0) + 0.25).mean(axis=0), (z >= z.max(axis=0) - 0.25).mean(axis=0)
    np.testing.assert_allclose(found[8:12], [*shares, -z.min(axis=0), z.max(axis=0)])


def sampled(x, g, columns):
    x, g = x.reshape(1, -1, x.shape[-1]), g.reshape(1, -1, x.shape[-1])
    centres, sds = x[0, :, columns].mean(1, dtype=float), x[0, :, columns].std(1, dtype=float)
    constants = {"sign": 1, "has_shapes": True, "batches": 16, "edge_width": 0.25, "ridge": 1e-8}
    found = _core.stein_sample(x, g, np.array(columns), centres, sds, **constants)
    return (x[0][:, columns] - centres) / sds, g[0][:, columns] * sds, *found


@pytest.mark.parametrize("columns", [[3], [0, 1, 2, 3, 4, 7], list(range(2, 13))])
def test_every_build_gives_the_series_of_shape_that_derivatives_do(instruction_set, columns):
    draws = normal(800, 13).astype(np.float32)
    x, g, _, _, found = sampled(draws, 1 - np.exp(draws), columns)
    width = len(columns)

    def series(field):
        """Stein's operator on a vector field, whose divergence comes from complex steps."""
        slopes = [field(x + 1e-20j * unit)[:, at].imag for at, unit in enumerate(np.eye(width))]
        return field(x) * g + 1e20 * np.transpose(slopes)

    def damped(x):
        return 1 / (1 + 0.3 * x**2)

    def radial(x):
        excess = ((x**2).sum(axis=1, keepdims=True) - width - 2) / np.sqrt(2 * width + 4)
        return x * excess / np.sqrt(1 + excess**2 / 4)

    skew = series(lambda x: (x**2 - 0.72) * damped(x))
    tails = series(lambda x: x * (x**2 - 2.27) * damped(x))
    spreads = series(lambda x: x)
    others = x * damped(x) * (spreads.sum(axis=1, keepdims=True) - spreads)
    funnel = skew + others * 1.3 / 0.62 / np.sqrt(2 * max(width - 1, 1))
    expected = np.hstack([skew, tails, funnel, series(radial).sum(axis=1, keepdims=True)])
    np.testing.assert_allclose(found[0], expected.mean(axis=0) / expected.std(axis=0), rtol=1e-6)


def test_every_build_finds_the_combinations_that_theory_does(instruction_set):
    # Independent draws of a target with this precision have the variance ratios 1.6 and 0.4.
    x, precision = normal(20_000, 5), np.eye(5)
    precision[1, 3] = precision[3, 1] = 0.6
    _, _, found, loadings, _ = sampled(x, -x @ precision - [0, 0, 0.5, 0, 0], list(range(5)))
    np.testing.assert_allclose(found[1], [1.6, 0.4, 1], atol=0.04)
    assert found[0, 2] == pytest.approx(0.5, abs=0.03)
    pair = np.sqrt(2) * np.array([0, 1, 0, 1, 0])
    np.testing.assert_allclose(loadings, [pair, pair, [0, 0, 2, 0, 0]], atol=0.15)


@pytest.mark.slow
def test_unadjusted_langevin_fails_and_its_width_is_that_of_theory():
    # With the step h, it is AR(1) with the coefficient 1 - h, and the variance 1 / (1 - h / 2).
    x = ar1(np.random.default_rng(0), 0.5, (4, 2000, 10))
    x *= np.sqrt(4 / 3) / x.std()
    assert diagnose(x).ok
    report = diagnose(x, gradients=np.negative)
    assert codes(report) == ["biased"]
    assert report.next_step == "retune"
    assert report.bias.sd_ratio.mean() == pytest.approx(np.sqrt(4 / 3), abs=0.01)
    assert "halve its step" in report.findings[0].advice


@pytest.mark.parametrize(
    ("mean", "sd", "words"),
    [(0.3, 1, "sd too high"), (-0.3, 1, "sd too low"), (0, 0.25, "4.0 times too narrow")],
)
def test_the_faulty_variable_is_named_with_its_error(mean, sd, words):
    fit = {"a": normal(4, 1000, seed=1), "b": mean + sd * normal(4, 1000)}
    report = diagnose(fit, gradients={name: -fit[name] for name in "ba"})
    assert report.findings[0].variables == ("b",)
    assert words in report.findings[0].message
    assert report.bias.shift[0] == pytest.approx(mean, abs=0.03)
    assert diagnose(fit, gradients=lambda x: {"a": -x["a"]}).ok
    assert diagnose(fit, gradients={name: -x for name, x in fit.items()}, exclude="b").ok


def test_a_mean_field_approximation_fails_by_its_correlations():
    x = normal(4, 1000, 3) / np.sqrt(np.diag(PRECISION))
    [finding] = diagnose(x, gradients=-x @ PRECISION).findings
    assert set(finding.variables) == {"x[0]", "x[1]"}
    assert "correlations" in finding.message
    assert "richer" in finding.advice


@pytest.mark.parametrize("target", ["skewed", "heavy"])
def test_the_best_normal_approximation_fails_by_its_shape(target):
    # Each is the optimum of the ELBO, at which the identities of mean and sd hold.
    z = normal(4, 500)
    if target == "skewed":
        x = z - 0.5
        g = 1 - np.exp(x)
    else:
        x = 1.26 * z
        g = -4 * x / (3 + x**2)
    report = diagnose(x, gradients=g)
    assert not report.bias.is_off.any()
    assert "the skew or the tails of x are wrong" in report.findings[0].message


@pytest.mark.parametrize("sign", [1, -1])
def test_right_draws_pass_in_any_units_and_negated_gradients_only_warn(sign):
    x = normal(4, 1000, 3) @ np.linalg.cholesky(np.linalg.inv(PRECISION)).T
    units = np.array([1e-6, 1, 1e5])
    report = diagnose(x * units + 7, gradients=-sign * x @ PRECISION / units)
    assert codes(report) == ["bias_unchecked"] * (sign < 0)
    assert ("look negated" in str(report)) == (sign < 0)


@pytest.mark.parametrize(
    ("mean", "sd", "fails"), [(0.08, 1, 0), (0.13, 1, 1), (0, 1.035, 0), (0, 1.065, 1)]
)
def test_an_error_beyond_chance_fails_only_if_it_matters(mean, sd, fails):
    x = mean + sd * normal(4, 25_000)
    assert ("biased" in codes(diagnose(x, gradients=-x))) == fails


@pytest.mark.slow
def test_skewed_and_heavy_tailed_targets_keep_to_the_level():
    rng = np.random.default_rng(0)
    skewed, heavy = (
        np.log(rng.gamma(1, size=(150, 4, 100, 3))),
        rng.standard_t(3, (150, 4, 100, 3)),
    )
    x = np.concatenate([skewed, heavy], axis=-1)
    g = np.concatenate([1 - np.exp(skewed), -4 * heavy / (3 + heavy**2)], axis=-1)
    # Its level is a fifth of alpha, which is 3 of 150.
    found = [
        diagnose(fit[0], gradients=fit[1], alpha=0.1).bias.is_found
        for fit in zip(x, g, strict=True)
    ]
    assert sum(found) <= 8


@pytest.mark.parametrize("cut", [0, -1, -2, -2.3, -2.6])
def test_a_hard_bound_is_no_bias(cut):
    x = normal(250_000)
    x = x[np.abs(x) < -cut if cut else x > 0][:100_000].reshape(4, -1)
    report = diagnose(x, gradients=-x)
    assert report.ok
    assert codes(report) == ["bias_unchecked"] or cut < -2


@pytest.mark.parametrize("step", [1, -1])
def test_an_ordered_vector_is_no_bias(step):
    x = normal(4, 1000, 5)
    x[..., 1:4] = np.sort(x[..., 1:4])[..., ::step]
    report = diagnose(x, gradients=-x)
    assert report.ok
    assert report.bias.is_skipped.tolist() == [False, True, True, True, False]
    # Variables that merely lie far apart are still tested.
    x = 1.3 * normal(4, 1000, 2)
    assert "biased" in codes(diagnose(x + np.array([0, 20]), gradients=-x))


def simplexes(rng, count, size, axes=(1, 2)):
    x = rng.dirichlet(np.full(size, 6), (2000, count)).transpose(0, *axes).reshape(2000, -1)
    return x, 5 / x


def simplex_without_its_last(rng):
    x = rng.dirichlet([6, 6, 6, 1], 2000)[:, :3]
    return x, 5 / x


def sum_to_zero(rng):
    x = rng.normal(size=(2000, 5))
    return x - x.mean(axis=1, keepdims=True), -x + x.mean(axis=1, keepdims=True)


def unit_vector(rng):
    x = rng.normal(size=(2000, 30))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    return x, -60 * x


def cut_by_a_plane(rng):
    x = rng.normal(size=(6000, 3))
    x = x[x @ [1, -2, 1] < 0.5][:2000]
    return x, -x


TIED = [
    *(partial(simplexes, count=1, size=60), partial(simplexes, count=30, size=3)),
    partial(simplexes, count=3, size=4, axes=(2, 1)),
    *(simplex_without_its_last, sum_to_zero, unit_vector, cut_by_a_plane),
]


@pytest.mark.parametrize("tied", TIED)
@pytest.mark.parametrize("sd", [1, 1.4])
def test_tied_variables_are_skipped_and_hide_no_fault_in_another(tied, sd):
    rng = np.random.default_rng(0)
    (x, g), free = tied(rng), sd * rng.normal(size=(2000, 1))
    x, g = (np.hstack(parts).reshape(4, 500, -1) for parts in ((free, x), (-free, g)))
    bias = diagnose(x.astype(np.float32), gradients=g).bias
    assert bias.is_found == bias.is_off[1, 0] == (sd > 1)
    assert bias.is_skipped.tolist() == [False] + [True] * (x.shape[2] - 1)


def test_draws_that_end_abruptly_are_not_cleared_if_the_rest_is_wrong_too():
    x, _ = cut_by_a_plane(np.random.default_rng(0))
    x = 2.5 * x.reshape(4, 500, 3)
    assert "biased" in codes(diagnose(x, gradients=-x))


def test_a_tiny_variable_after_a_vast_one_is_not_taken_for_a_fixed_sum():
    x, units = normal(4, 1000, 3) * [1, 1.4, 1], np.array([1e9, 1e-9, 1e-9])
    assert diagnose(x * units, gradients=-x / units).findings[0].variables == ("x[1]",)


def test_the_json_holds_each_variables_errors():
    x = normal(4, 1000, 3) * [1, 1.4, 1]
    x[..., 2] = np.abs(x[..., 2])
    found = json.loads(diagnose(x, gradients=-x).to_json())["bias"]
    assert found["names"] == ["x[0]", "x[1]", "x[2]"]
    assert found["sd_ratio"] == [pytest.approx(1, abs=0.04), pytest.approx(1.4, abs=0.04), None]
    assert found["is_sd_off"] == [False, True, False]
    assert diagnose(x).to_dict()["bias"] is None


@pytest.mark.slow
@pytest.mark.parametrize("cut", [3.5, 4, 4.5])
def test_a_far_bound_is_no_wrong_shape(cut):
    edge = 1 / (1 + np.exp(cut))
    shares = np.random.default_rng(0).uniform(edge, 1 - edge, (10, 4, 1000, 6))
    x = np.log(shares / (1 - shares))
    assert diagnose_many(x, gradients=-np.tanh(x / 2))


def test_discrete_and_bounded_variables_are_named_as_unchecked():
    x = normal(4, 1000, 4)
    fit = {"free": x[..., 0], "count": np.round(2 * x[..., 1]), "scale": abs(x[..., 2])}
    fit["fixed"] = np.full((4, 1000), 0.1)
    gradients = {name: -values for name, values in fit.items()} | {"count": np.nan * x[..., 3]}
    report = diagnose(fit, gradients=gradients)
    assert not report.findings
    assert any(note.startswith("Bias was not checked in count, scale:") for note in report.notes)


def test_bad_gradients_are_refused_with_their_place():
    x = normal(4, 300, 3)
    g = -x
    g[2, 16, 1] = np.nan
    for gradients, words in [
        (g, r"nan for x\[1\] at chain 3, draw 17"),
        (g[:, 1:], r"\(4, 299, 3\), but x has \(4, 300, 3\)"),
        (g[..., :2], r"\(4, 300, 2\), but x has"),
        ({"y": g}, r"has y\[0\].*which x lacks"),
        ("text", "gradients cannot be read"),
    ]:
        with pytest.raises(InputError, match=words):
            diagnose(x, gradients=gradients)


def test_gradients_follow_axes_burn_in_and_pickling():
    x = normal(4, 1000, 2)
    x[:, :500] *= 1.5
    assert diagnose(x.swapaxes(0, 1), gradients=np.negative, chain_axis=1, draw_axis=0, burnin=500)
    draws = pickle.loads(pickle.dumps(mixwell.read(mclmc(x))))
    assert diagnose(draws, burnin=500).ok
    assert diagnose(draws).bias.sd_ratio.min() > 1.2


def test_gradients_are_split_with_their_chain():
    x = normal(1, 4000, 2) * [1, 1.4]
    report = diagnose(mixwell.read(mclmc(x), split=4), burnin=100)
    expected = x.reshape(4, 1000, 2)[:, 100:].std(axis=(0, 1))
    assert (report.chains, codes(report)) == (4, ["biased"])
    np.testing.assert_allclose(report.bias.sd_ratio, expected, rtol=0.01)


def test_blocks_of_any_width_give_the_same_figures():
    x = normal(4, 100, 700) * np.linspace(1, 2, 700)
    parts = {"a": x[..., :1], "b": x[..., 1:400], "c": x[..., 400:]}
    whole, cut = diagnose(x, gradients=-x).bias, diagnose(parts, gradients=-x).bias
    np.testing.assert_array_equal(cut.sd_ratio, whole.sd_ratio)


def test_blackjax_states_bring_their_gradients():
    fit = mclmc(1.3 * normal(4, 1000, 5))
    assert diagnose(fit).findings[0].advice.startswith("Halve the step size")
    assert "biased" in codes(diagnose(fit[0]))
    assert "biased" in codes(diagnose(mclmc(1.3 * normal(4000, 5))))
    assert diagnose(fit, gradients=lambda x: -x / 1.3**2).ok
    with pytest.raises(AssertionError, match="too wide"):
        assert_converged(fit[0].position, gradients=np.negative)


def test_a_sampler_without_an_accept_step_or_gradients_is_said_to_be_unchecked():
    state, info = mclmc(normal(4, 1000, 2))
    assert codes(diagnose((state.position, info))) == ["bias_unchecked"]
    assert not diagnose((state, info)).findings


@pytest.mark.slow
def test_nutpie_is_told_how_to_store_gradients():
    pytest.importorskip("h5py")
    assert "store_gradient=True" in diagnose(DATA / "samplers/nutpie_mclmc.nc").to_json()


def test_many_fits_get_the_verdicts_of_each():
    x = normal(3, 4, 500, 2)
    x[1] *= 1.3
    for fits, gradients in [
        (x, -x),
        ({"a": x}, lambda tree: {"a": -tree["a"]}),
        (list(x), list(-x)),
        (list(x), np.negative),
        (mclmc(x), None),
    ]:
        verdicts = diagnose_many(fits, gradients=gradients)
        assert verdicts.ok.tolist() == [True, False, True]
        assert codes(verdicts[1]) == ["biased"]
    with pytest.raises(InputError, match="the 3 fits of x"):
        diagnose_many(x, gradients=-x[:2])


def test_a_biased_run_is_given_up_at_once():
    x = 1.3 * normal(4, 5000, 2)
    with pytest.warns(UserWarning, match="Gave up at 500"):
        run_until(lambda length: x[:, :length], gradients=np.negative)


@pytest.mark.slow
def test_stored_gradients_of_inference_data_are_used(tmp_path):
    xarray = pytest.importorskip("xarray")
    x, dims = normal(4, 500, 2) * [1, 1.4], ("chain", "draw", "unconstrained_parameter")
    stats = {"unconstrained_draw": (dims, x), "gradient": (dims, -x)}
    groups = {
        "posterior": xarray.Dataset({"tau": (dims[:2], np.exp(x[..., 1]))}),
        "sample_stats": xarray.Dataset(stats, {dims[2]: ["mu", "tau_log__"]}),
    }
    tree = xarray.DataTree.from_dict(groups)
    tree.to_netcdf(tmp_path / "fit.nc")
    for fit in (tree, tmp_path / "fit.nc", mixwell.read(tmp_path / "fit.nc", memory=30_000)):
        assert "tau_log__ is about" in diagnose(fit).findings[0].message


def test_cmdstan_diagnostic_files_are_used_if_they_are_of_the_run(tmp_path):
    folder = shutil.copytree(DATA / "stan/with_side_files", tmp_path / "fit")
    bias = diagnose(folder, burnin=20).bias
    assert bias.names[:2] == ["mu", "tau"]
    assert not bias.is_found
    assert np.nanmean(bias.sd_ratio) == pytest.approx(1, abs=0.1)
    shutil.copy(folder / "latent_1.csv", folder / "latent_2.csv")
    assert any("does not hold the draws of this run" in note for note in diagnose(folder).notes)
    for name in ("latent_1.csv", "latent_2.csv"):
        (folder / name).unlink()
    assert diagnose(folder).bias is None


@pytest.mark.slow
def test_the_plot_and_the_page_show_each_error(tmp_path):
    pytest.importorskip("matplotlib")
    from mixwell.html import write_report
    from support.plots import curve

    x = normal(4, 1000, 3) * [1, 1, 1.3]
    errors, _ = curve(mixwell.plot.bias(x, gradients=-x), "sd")
    np.testing.assert_allclose(errors, [0, 0, 0.3], atol=0.04)
    write_report(x, tmp_path / "page.html", gradients=-x)
    assert "Bias: 1 of 3 variables off" in (tmp_path / "page.html").read_text("utf-8")
