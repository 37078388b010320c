"""The shape of results, and the errors of bad calls."""

import pickle

import numpy as np
import pytest

import mixwell
from support.chains import ar1

X = ar1(np.random.default_rng(5), 0.3, (4, 50, 3, 2))


def test_the_result_has_the_remaining_axes():
    assert mixwell.rhat(X).shape == (3, 2)
    assert isinstance(mixwell.rhat(X[:, :, 0, 0]), float)
    assert mixwell.rhat(X[:, :, :0]).shape == (0, 2)
    assert mixwell.mcse_median(X[:, :, :0]).shape == (0, 2)


def test_a_vector_is_one_chain():
    assert mixwell.ess_bulk(X[0, :, 0, 0]) == mixwell.ess_bulk(X[:1, :, 0, 0])
    assert mixwell.autocorrelation(X[0, :, 0, 0]).shape == (50,)


def test_a_dict_gives_a_dict():
    result = mixwell.rhat({"w": X, "layer": {"b": X[:, :, 1, 1]}})
    assert list(result) == ["w", "layer/b"]
    np.testing.assert_array_equal(result["w"], mixwell.rhat(X))
    assert result["layer/b"] == result["w"][1, 1]


def test_series_keep_the_axes_of_the_input():
    moved = np.moveaxis(X, (0, 1), (3, 0))
    lags = mixwell.autocorrelation(moved, max_lag=5, chain_axis=3, draw_axis=0)
    np.testing.assert_array_equal(
        np.moveaxis(lags, (3, 0), (0, 1)), mixwell.autocorrelation(X)[:, :6]
    )
    assert mixwell.rank_normalize({"w": moved}, chain_axis=3, draw_axis=0)["w"].shape == moved.shape


def test_the_lowest_interval_includes_the_smallest_draw():
    np.testing.assert_array_equal(mixwell.ess_interval(X, 0, 0.3), mixwell.ess_quantile(X, 0.3))


def test_tail_probabilities_can_be_chosen():
    ends = [mixwell.ess_quantile(X, prob) for prob in (0.11, 0.89)]
    np.testing.assert_array_equal(mixwell.ess_tail(X, probs=(0.11, 0.89)), np.minimum(*ends))


def test_geyer_ess_approaches_theory_and_is_capped_for_antithetic_chains():
    rng = np.random.default_rng(8)
    ess = mixwell.initial_sequence(ar1(rng, 0.6, (8, 50_000))).ess
    assert ess.mean() == pytest.approx(50_000 * 0.4 / 1.6, rel=0.03)
    assert mixwell.initial_sequence(np.resize([1, -1], 100)).ess == [200]


def test_ebfmi_matches_theory():
    assert mixwell.ebfmi([1, 2, 4, 3]) == pytest.approx([1.2], rel=1e-15)
    energy = 1e9 + ar1(np.random.default_rng(4), 0.8, (2, 50_000))
    assert mixwell.ebfmi(energy) == pytest.approx([0.4, 0.4], rel=0.05)
    assert np.isnan(mixwell.ebfmi(np.full(9, 0.1))).all()


def test_unrecorded_sampler_statistics_are_unknown_not_zero():
    draws = mixwell.Draws(X, stats={"tree_depth": np.tile([3, 4], (4, 25))})
    assert mixwell.hmc_checks(draws) == mixwell.HmcChecks(None, None, None)
    assert mixwell.hmc_checks(draws, max_tree_depth=4).max_treedepth_hits.tolist() == [25] * 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mixwell.rhat(3.0), "x is a single value"),
        (lambda: mixwell.rhat([[1, 2], [3]]), "not a rectangular array"),
        (lambda: mixwell.rhat(X * 1j), "x is complex"),
        (lambda: mixwell.rhat(np.array([["a", "b"]])), "dtype <U1"),
        (lambda: mixwell.rhat(None), "NoneType"),
        (lambda: mixwell.rhat(X[:, :0]), "4 chains of 0 draws"),
        (lambda: mixwell.rhat(np.broadcast_to(0.0, (4, 10**9))), "1 to 2,000,000,000 draws"),
        (lambda: mixwell.rhat({}), "empty dict"),
        (lambda: mixwell.rhat({"a": X, "b": X[:3]}), r"x\['b'\] has \(chains, draws\) = \(3, 50\)"),
        (lambda: mixwell.rhat(X, chain_axis=4), "chain_axis is 4"),
        (lambda: mixwell.rhat(X, chain_axis=1), "same axis"),
        (lambda: mixwell.rhat(X, threads=0), "threads is 0"),
        (lambda: mixwell.ess_quantile(X, 95), "prob is 95"),
        (lambda: mixwell.ess_quantile(X, [0.5, "0.9"]), "prob is '0.9'"),
        (lambda: mixwell.ess_quantile(X, []), r"prob has shape \(0,\)"),
        (lambda: mixwell.mcse_quantile(X, np.nan), "prob is nan"),
        (lambda: mixwell.ess_interval(X, 0.4, 0.2), "smaller probability first"),
        (lambda: mixwell.ess_tail(X, probs=0.1), "probs is 0.1"),
        (lambda: mixwell.pareto_khat(X, tail="upper"), "tail is 'upper'"),
        (lambda: mixwell.autocovariance(X, max_lag=50), "max_lag is 50"),
        (lambda: mixwell.initial_sequence(X, kind="flat"), "kind is 'flat'"),
    ],
)
def test_a_bad_call_names_its_argument(call, message):
    with pytest.raises(mixwell.InputError, match=message):
        call()


class TestSummary:
    table = mixwell.summary({"mu": X[:, :, 0, 0], "w": X[:, :, 1], "one": np.ones((4, 50))})

    def test_rows_and_columns(self):
        assert self.table.names == ("mu", "w[0]", "w[1]", "one")
        assert (
            " ".join(self.table)
            == "mean sd q5 median q95 mcse_mean ess_bulk ess_tail rhat rhat_inf"
        )
        assert self.table.row("w[1]")["mean"] == pytest.approx(X[:, :, 1, 1].mean())

    def test_converts_to_pandas_and_arrow(self):
        assert self.table.to_pandas().loc["mu", "sd"] == pytest.approx(X[:, :, 0, 0].std(ddof=1))
        assert self.table.to_arrow().column("variable").to_pylist() == list(self.table.names)

    def test_survives_pickling(self):
        assert repr(pickle.loads(pickle.dumps(self.table))) == repr(self.table)

    def test_prints_a_dash_and_the_reason_for_an_undefined_figure(self):
        assert repr(self.table).splitlines()[-1].split()[-3:] == ["-", "-", "constant"]

    def test_a_long_table_prints_its_ends(self):
        lines = repr(mixwell.summary(np.tile(X[:, :, 0, :1], 500))).splitlines()
        assert [line.split()[0] for line in lines[20:23]] == ["x[19]", "(460", "x[480]"]

    def test_names_stay_text(self):
        table = mixwell.summary({"<b>\x1b[2J": X[:, :, 0, 0]})
        assert "<b>\\x1b[2J" in repr(table)
        assert "&lt;b&gt;" in table._repr_html_()

    @pytest.mark.parametrize(
        ("values", "note"),
        [
            (X[:, :11, 0, 0], "too short"),
            (np.resize([0, 1], (4, 100)) + X[:, :, 0].reshape(4, 100) / 100, "ESS capped"),
            (np.eye(1, 21, 10), "too few distinct draws"),
        ],
    )
    def test_notes_give_the_reason(self, values, note):
        assert mixwell.summary(values).notes == (note,)


@pytest.mark.parametrize("function", [mixwell.ess_quantile, mixwell.mcse_quantile])
def test_many_probabilities_add_a_first_axis_and_change_no_bit(function):
    probs, x = [0.9, 0, 0.25, 0.25, 1], X.copy()
    x[1, 3, 0, 1] = np.nan
    expected = np.stack([function(x, prob) for prob in probs])
    np.testing.assert_array_equal(function(x, probs), expected)
    np.testing.assert_array_equal(function({"w": x}, np.array(probs))["w"], expected)
    assert function(x[:, :, 1, 1], [0.5]).shape == (1,)


@pytest.mark.parametrize(
    "x", [X[:, :, 0, 0], X[:, ::-2, 0], X[:, :, 0].astype(np.float32), np.ones((2, 9))]
)
def test_a_plain_array_gives_what_the_same_values_give_in_a_dict(x):
    for function in (mixwell.rhat, mixwell.ess_tail):
        direct, expected = function(x), function({"x": x})["x"]
        assert type(direct) is type(expected)
        np.testing.assert_array_equal(direct, expected, strict=True)


def test_series_leave_out_a_dicts_sampler_statistics():
    lags = mixwell.autocorrelation({"w": X, "diverging": np.zeros((4, 50), bool)}, max_lag=2)
    assert {name: each.shape for name, each in lags.items()} == {"w": (4, 3, 3, 2)}
