"""Pareto smoothing, leave-one-out cross-validation and the comparison of models."""

import pickle

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

import mixwell
from mixwell import InputError, _core
from mixwell.importance import compare, loo, psis
from mixwell.importance._stacking import stacking_weights
from support.chains import ar1
from support.reference import FOLDER, load

with np.load(FOLDER / "importance_cases.npz") as archive:
    CASES = dict(archive)
Y = np.random.default_rng(1).normal(size=30)


def normal_log_lik(y=Y, sd=1, phi=0.3):
    """The exact posterior of a normal mean under a flat prior."""
    mu = y.mean() + sd / np.sqrt(len(y)) * ar1(np.random.default_rng(2), phi, (4, 1000, 1))
    return stats.norm.logpdf(y, mu, sd)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("kind", "r_eff"), [("independent", 1), ("with_r_eff", None)])
def test_loo_matches_r(case, kind, r_eff, instruction_set):
    stored = load("importance_expected")[case]
    result, expected = loo(CASES[case], r_eff), stored[kind]
    for name in ("elpd", "se", "p", "pointwise", "pareto_k"):
        np.testing.assert_allclose(getattr(result, name), expected[name], rtol=1e-9, err_msg=name)
    for name in ("mcse", "ess"):
        np.testing.assert_allclose(result.figures[name], expected[name], rtol=1e-9, err_msg=name)
    np.testing.assert_allclose(result.figures["r_eff"], r_eff or stored["r_eff"], rtol=1e-9)


@pytest.mark.parametrize("case", CASES)
def test_psis_matches_r(case, instruction_set):
    stored, result = load("importance_expected")[case], psis(-CASES[case])
    largest = np.sort(result.log_weights[:, :, 0], axis=None)[::-1][:20]
    np.testing.assert_allclose(largest, stored["largest_log_weights"], rtol=1e-9)
    np.testing.assert_allclose(result.pareto_k, stored["independent"]["pareto_k"], rtol=1e-9)
    np.testing.assert_allclose(result.ess, stored["independent"]["ess"], rtol=1e-9)
    pointwise = logsumexp(result.log_weights + CASES[case], axis=(0, 1))
    np.testing.assert_allclose(pointwise, stored["independent"]["pointwise"], rtol=1e-9)


def test_loo_is_within_its_mcse_of_the_exact_answer():
    others = (Y.sum() - Y) / (len(Y) - 1)
    exact = stats.norm.logpdf(Y, others, np.sqrt(1 + 1 / (len(Y) - 1)))
    result = loo(normal_log_lik())
    assert (np.abs(result.pointwise - exact) < 4 * result.figures["mcse"]).all()
    assert (result.outcome, bool(result), result.high_k) == ("pass", True, ())


def test_no_bit_depends_on_threads_layout_blocks_or_instruction_set(instruction_set):
    x = np.tile(CASES["outlier"], 8)
    found = loo({"log_lik": np.asfortranarray(x)}, threads=3).figures
    _core.use_instruction_set("portable")
    np.testing.assert_array_equal([*found.values()], [*loo(x, threads=1).figures.values()])


def test_the_tail_is_found_when_its_sample_misleads():
    ratios = np.random.default_rng(3).normal(size=4000)
    ratios[::17] += 10
    assert psis(ratios, 0.5).pareto_k == pytest.approx(psis(np.sort(ratios), 0.5).pareto_k)


def test_exponentials_are_exact_to_rounding_over_their_whole_range(instruction_set):
    x = np.stack([np.zeros(3000), -np.geomspace(1e-9, 800, 3000)])[np.newaxis]
    np.testing.assert_allclose(_core.log_sum_exp(x, 1), np.logaddexp(*x[0]), rtol=0, atol=4e-16)


@pytest.mark.parametrize("scale", [1e-12, 1e3, 1e300])
def test_extreme_log_likelihoods_give_a_total_and_the_right_outcome(scale):
    x = scale * np.random.default_rng(4).normal(size=(4, 500, 2))
    result = loo(x, r_eff=1)
    assert (x.min(axis=(0, 1)) - 1e-12 <= result.pointwise).all()
    assert (result.pointwise <= x.max(axis=(0, 1))).all()
    assert bool(result) == (scale < 1)


def test_an_outlier_is_named_and_the_total_is_not_called_reliable():
    result = loo(CASES["outlier"])
    assert (result.outcome, bool(result), result.high_k) == ("fail", False, ("x[0]",))
    assert np.isnan(result.mcse)
    assert repr(result).startswith("FAIL: do not rely on this elpd")
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_non_finite_draw_spoils_its_observation_and_the_total(bad):
    x = normal_log_lik()
    expected = loo(x).pointwise
    x[2, 17, 5], expected[5] = bad, np.nan
    result = loo(x)
    np.testing.assert_array_equal(result.pointwise, expected)
    assert np.isnan([result.elpd, result.se, result.p]).all()
    assert (result.outcome, result.non_finite) == ("fail", ("x[5]",))
    assert "x[5] is NaN or infinite" in repr(result)


def test_a_constant_observation_is_exact_but_a_constant_fit_is_no_pass():
    x = normal_log_lik()
    x[:, :, 3] = -2.5
    assert (loo(x).outcome, loo(x).pointwise[3]) == ("pass", pytest.approx(-2.5))
    assert loo(x[:, :, [3, 3]]).outcome == "inconclusive"


def test_a_total_that_overflows_is_no_pass():
    x = normal_log_lik()
    x[..., :2] = np.finfo(float).min
    assert loo(x).outcome == "fail"


def test_a_summed_log_likelihood_is_no_pass():
    assert "not their sum" in loo(normal_log_lik().sum(axis=2) / 30).doubts[-1]


@pytest.mark.parametrize("levels", [2, 10, 10**9])
def test_at_every_small_size_weights_sum_to_one_and_agree_with_loo(levels, instruction_set):
    rng = np.random.default_rng(6)
    for length in range(1, 90):
        x = rng.integers(levels, size=(1 + length % 3, length, 3)) * (3 / levels)
        log_weights = psis(-x).log_weights
        np.testing.assert_allclose(np.exp(log_weights).sum(axis=(0, 1)), 1, rtol=1e-12)
        expected = logsumexp(log_weights + x, axis=(0, 1))
        np.testing.assert_allclose(loo(x, 1).pointwise, expected, atol=1e-12)


def test_chains_that_disagree_are_no_pass():
    x = normal_log_lik() / 100
    x[0] += 0.1
    assert "under 100 effective draws" in loo(x).doubts[-1]


def test_zero_weights_stay_zero_and_bad_ratios_spoil_only_their_variable():
    ratios = np.random.default_rng(5).normal(size=(2, 500, 4)) / 2
    ratios[0, :300, 0], ratios[1, 3, 1], ratios[:, :, 2] = -np.inf, np.nan, -np.inf
    result = psis(ratios)
    assert np.isnan(result.pareto_k).tolist() == [False, True, True, False]
    assert (result.log_weights[0, :300, 0] == -np.inf).all()
    np.testing.assert_allclose(np.exp(result.log_weights).sum(axis=(0, 1)), [1, np.nan, np.nan, 1])
    assert not result


class TestFindingTheLogLikelihood:
    x = normal_log_lik()

    def test_in_a_fit_it_is_log_lik_or_the_named_variable(self):
        mu, expected = self.x[:, :, 0], loo(self.x[:, 100:]).elpd
        assert loo({"mu": mu, "log_lik": self.x}, burnin=100).elpd == expected
        assert loo({"mu": mu, "ll": self.x}, variables="ll", burnin=100).elpd == expected
        assert loo({"obs": self.x}, burnin=100).pointwise["obs"].shape == (30,)

    def test_parameters_are_never_taken_for_it(self):
        for fit in (mixwell.example(), {"a": self.x, "b": self.x}):
            with pytest.raises(InputError, match="no log_lik variable"):
                loo(fit)

    def test_in_inference_data_it_is_the_group(self):
        arviz_base = pytest.importorskip("arviz_base")
        groups = {"posterior": {"mu": self.x[:, :, 0]}}
        with pytest.raises(InputError, match="no log_lik variable"):
            loo(arviz_base.from_dict(groups))
        tree = arviz_base.from_dict(groups | {"log_likelihood": {"y": self.x, "z": self.x / 2}})
        assert len(loo(tree).names) == 60
        part = mixwell.read(tree).log_likelihood().select("y")
        for result in (loo(tree, variables="y"), loo(tree.log_likelihood["y"]), loo(part)):
            assert result.elpd == loo(self.x).elpd

    @pytest.mark.parametrize("r_eff", [0, np.nan, [1, 1]])
    def test_a_bad_r_eff_is_refused(self, r_eff):
        with pytest.raises(InputError, match="r_eff is"):
            loo(self.x, r_eff)


class TestAWholeFit:
    x = normal_log_lik()
    mu = ar1(np.random.default_rng(2), 0.3, (4, 1000))

    def test_its_verdict_is_kept_and_a_bare_likelihood_has_none(self):
        result = loo({"mu": self.mu, "log_lik": self.x})
        assert result.ok
        assert result.report.ok
        assert loo(self.x).report is None

    @pytest.mark.parametrize(
        ("fault", "code"),
        [
            ({"diverging": np.arange(4000).reshape(4, -1) % 3 == 0}, "divergences"),
            ({"tau": mu + np.arange(4)[:, None]}, "rhat"),
        ],
    )
    def test_a_fit_that_fails_has_no_reliable_elpd(self, fault, code):
        result = loo({"mu": self.mu, "log_lik": self.x} | fault)
        assert (result.outcome, result.elpd) == ("fail", loo(self.x).elpd)
        assert code in result.doubts[0]
        assert not compare([result, self.x])

    def test_limits_reach_the_verdict(self):
        assert not loo({"mu": self.mu, "log_lik": self.x}, min_ess=1e5)

    def test_several_likelihoods_are_named(self):
        result = loo({"y": self.x, "z": self.x / 2}, variables=["y", "z"])
        assert result.variables == ("y", "z")
        assert "60 observations of y, z" in repr(result)


class TestRefit:
    y = np.r_[Y[:9], 25]

    def without(self, row):
        others = np.delete(self.y, row)
        noise = np.random.default_rng(3).normal(size=(4, 1000))
        return stats.norm.logpdf(self.y[row], others.mean() + noise / 3)

    def test_an_outlier_gets_its_exact_elpd_within_the_mcse(self):
        # The outlier alone says where a parameter is, which its prior puts at 0 with an sd of 1.
        rng, asked = np.random.default_rng(4), []
        fitted = rng.normal(1 / 1.01, np.sqrt(0.01 / 1.01), (4, 1000, 1))
        log_lik = np.concatenate([normal_log_lik(), stats.norm.logpdf(1, fitted, 0.1)], axis=2)

        def refit(row):
            asked.append(row)
            return stats.norm.logpdf(1, rng.normal(size=(4, 1000)), 0.1)

        before, result = loo(log_lik), loo(log_lik, refit=refit)
        exact = stats.norm.logpdf(1, 0, np.sqrt(1.01))
        assert (before.ok, result.ok, asked, result.refitted) == (False, True, [30], before.high_k)
        assert abs(result.pointwise[30] - exact) < 2 * result.figures["mcse"][30] < 0.15
        assert before.pointwise[30] - exact > 0.5
        np.testing.assert_array_equal(result.pointwise[:30], before.pointwise[:30])
        assert result.elpd + result.p == pytest.approx(before.elpd + before.p)

    def test_an_exact_elpd_that_rests_on_a_few_draws_is_no_pass(self):
        result = loo(normal_log_lik(self.y), refit=self.without)
        assert result.outcome == "inconclusive"
        assert "Refit with more" in result.doubts[0]

    def test_a_fit_that_fails_is_not_refitted(self):
        apart = TestAWholeFit.mu + np.arange(4)[:, None]
        result = loo({"mu": apart, "log_lik": normal_log_lik(self.y)}, refit=self.without)
        assert result.high_k
        assert not result.refitted

    @pytest.mark.parametrize("answer", [np.zeros((4, 100, 2)), np.full((4, 100), np.nan)])
    def test_a_wrong_answer_is_refused(self, answer):
        with pytest.raises(InputError, match=r"refit\(9\)"):
            loo(normal_log_lik(self.y), refit=lambda row: answer)


class TestStacking:
    @pytest.mark.parametrize("case", load("stacking").values(), ids=load("stacking"))
    def test_matches_r(self, case):
        weights = stacking_weights(np.array(case["pointwise"]))
        np.testing.assert_allclose(weights, case["weights"], atol=1e-5)

    @pytest.mark.parametrize("seed", range(20))
    def test_no_shift_of_weight_raises_the_score(self, seed):
        rng = np.random.default_rng(seed)
        shape = rng.integers(2, 12), rng.integers(2, 500)
        pointwise = rng.normal(size=shape) * 10 ** rng.uniform(-1, 2) - 1e3
        weights = stacking_weights(pointwise)
        mixed = logsumexp(pointwise, axis=0, b=weights[:, None])
        assert weights.min() >= 0
        assert weights.sum() == pytest.approx(1)
        assert np.exp(pointwise - mixed).mean(axis=1).max() < 1 + 1e-5


class TestCompare:
    plain, wide = loo(normal_log_lik()), loo(normal_log_lik(sd=3))

    def test_ranks_by_elpd_with_paired_errors(self):
        result = compare({"wide": self.wide, "plain": self.plain})
        gaps = self.wide.pointwise - self.plain.pointwise
        assert (result.names, bool(result)) == (("plain", "wide"), True)
        np.testing.assert_allclose(result.difference, [0, gaps.sum()])
        np.testing.assert_allclose(result.difference_se, [0, np.sqrt(30) * gaps.std(ddof=1)])
        assert compare(self.wide, self.plain).names == ("model 2", "model 1")

    def test_weights_come_in_the_order_of_the_ranking(self):
        np.testing.assert_allclose(compare(self.wide, self.plain).weight, [1, 0], atol=1e-8)

    def test_results_are_tables_in_a_notebook_and_names_stay_text(self):
        page = compare({"<b>": self.wide, "plain": self.plain})._repr_html_()
        assert "<table" in page
        assert "&lt;b&gt;" in page
        assert "<b>" not in page
        assert f"{self.plain.elpd:.1f}</td>" in self.plain._repr_html_()

    def test_a_model_without_a_total_comes_last_and_fails_the_ranking(self):
        result = compare([normal_log_lik() * np.nan, self.plain])
        assert (result.names[0], result.outcome) == ("model 2", "fail")
        assert "do not rely on this ranking" in repr(result)

    def test_other_observations_are_refused(self):
        x = normal_log_lik()[:, :, :2]
        with pytest.raises(InputError, match="has 30 observations and model 2 has 2"):
            compare([self.plain, x])
        fits = [mixwell.Draws(x, names) for names in (["y[a]", "y[b]"], ["z[b]", "z[a]"])]
        with pytest.raises(InputError, match=r"observation 1 is y\[a\] in model 1 and z\[b\]"):
            compare(fits)
        assert compare([fits[0], x]).difference.tolist() == [0, 0]

    @pytest.mark.parametrize("kept_as", ["tree", "draws", "netcdf", "zarr"])
    def test_other_data_are_refused(self, kept_as, tmp_path):
        arviz_base = pytest.importorskip("arviz_base")

        def fit(name, y):
            tree = arviz_base.from_dict(
                {
                    "posterior": {"mu": TestAWholeFit.mu},
                    "log_likelihood": {name: normal_log_lik(y)},
                    "observed_data": {name: y, "x": y[::-1] * len(name)},
                }
            )
            if kept_as in ("tree", "draws"):
                return tree if kept_as == "tree" else mixwell.read(tree)
            path = tmp_path / f"{name}.{kept_as[:4]}"
            getattr(tree, f"to_{kept_as}")(
                path, **{"consolidated": False} if "z" in kept_as else {}
            )
            return path

        plain = fit("y", np.exp(Y / 9))
        assert compare(plain, fit("obs", np.exp(Y / 9).astype(np.float32))).ok
        with pytest.raises(InputError, match="observed y of model 1 is not the log_y of model 2"):
            compare(plain, fit("log_y", Y / 9))

    def test_one_model_is_refused(self):
        with pytest.raises(InputError, match="two or more"):
            compare(self.plain)
