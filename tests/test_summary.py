"""The table that people publish: its columns, digits and formats."""

import pickle

import numpy as np
import pytest
from scipy import stats

import mixwell
from mixwell import InputError, _core, hdi, summary
from mixwell._base.text import number_within
from mixwell.columns import Choice
from support.chains import ar1

X = np.exp(ar1(np.random.default_rng(1), 0.5, (4, 200, 3)))
FLAT = X.reshape(-1, 3)


def test_columns_come_in_order_with_their_figures():
    table = summary(X, columns=["q97.5", "mad", "mean", "hdi:0.5", np.max, "Q2.5"])
    assert table.columns[:5] == ("q97.5", "mad", "mean", "hdi_lower:0.5", "hdi_upper:0.5")
    expected = [
        np.quantile(FLAT, 0.975, axis=0),
        1.4826 * stats.median_abs_deviation(FLAT),
        FLAT.mean(axis=0),
        *hdi(X, 0.5).T,
        FLAT.max(axis=0),
        np.quantile(FLAT, 0.025, axis=0),
    ]
    np.testing.assert_allclose([table[name] for name in table], expected, rtol=1e-13)


def test_kernel_columns_take_one_pass(monkeypatch):
    passes, kernel = [], _core.statistics
    monkeypatch.setattr(_core, "statistics", lambda *a: passes.append(1) or kernel(*a))
    table = summary(X, columns=["default", "hdi", "q1", "mad", "ess_quantile:0.3", "pareto_khat"])
    assert (len(passes), table.columns[:10]) == (1, summary(X).columns)


def test_a_dict_gives_headings_and_a_column_keeps_its_format():
    columns = {"R": "rhat", "90%": "hdi", "P(>1)": lambda draws: (draws > 1).mean()}
    table = pickle.loads(pickle.dumps(summary(X, columns=columns)))
    header, (row,) = table.cells([0])
    assert header == ["variable", "R", "90% lower", "90% upper", "P(>1)"]
    assert row[1] == f"{mixwell.rhat(X[:, :, 0]):.3f}"
    np.testing.assert_array_equal(table["P(>1)"], (FLAT > 1).mean(axis=0))


def test_an_own_function_gets_chains_and_cannot_change_the_input():
    before = X.copy()
    table = summary(X, columns=lambda draws: draws.sort() or len(draws))
    np.testing.assert_array_equal(X, before)
    assert table["<lambda>"].tolist() == [4, 4, 4]


def test_selection_and_burnin_are_those_of_diagnose():
    options = {"variables": "x", "exclude": "x[1]", "burnin": "25%"}
    assert repr(summary(X, **options)) == repr(mixwell.diagnose(X, **options).summary)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": []}, "columns is empty"),
        ({"columns": [3]}, "holds 3"),
        ({"columns": "q101"}, "probability of q101"),
        ({"columns": "hdi:95"}, "prob is 95"),
        ({"columns": "maen"}, "did you mean mean"),
        ({"columns": [lambda x: 1, lambda x: 2]}, "two columns are called"),
        ({"columns": {"variable": "mean"}}, "of its own"),
        ({"columns": np.sort}, r"for 'x\[0\]'; it must take"),
        ({"digits": 3}, "digits is 3"),
    ],
)
def test_a_bad_choice_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        summary(X, **options)


@pytest.mark.parametrize(
    ("value", "error", "shown"),
    [
        (4.376, 0.04, "4.4"),
        (4.376, 0.009, "4.38"),
        (4.376, 0.3, "4"),
        (-0.004, 0.05, "0.0"),
        (9.996, 0.01, "10.00"),
        (123456, 70, "1.235e+05"),
        (3, 70, "0e+02"),
        (1.2345e-9, 3e-12, "1.23e-09"),
    ],
)
def test_the_last_digit_is_no_finer_than_the_error(value, error, shown):
    assert number_within(value, error) == shown


def test_digits_change_what_prints_and_no_figure():
    plain, rounded = summary(X + 100), summary(X + 100, digits="mcse")
    assert 0.01 < plain["mcse_mean"][0] < 0.1
    assert rounded.cells([0], ["mean"])[1] == [["x[0]", f"{plain['mean'][0]:.1f}"]]
    assert rounded.row("x[0]") == plain.row("x[0]")


def test_the_errors_behind_the_digits_are_those_of_repeated_runs():
    runs = mixwell.Draws(ar1(np.random.default_rng(2), 0.5, (4, 1000, 200)))
    choice = Choice(["mean", "sd", "q5", "median", "mad", "hdi"], with_errors=True)
    known = {"ess_tail": mixwell.ess_tail(runs)}
    for label, column in choice.columns(runs, known, 1).items():
        # The spread of 200 runs is known to 5%. Too large an error may cost half a digit at most.
        assert 1 - 4 * 0.05 < np.median(column.errors) / column.values.std() < 10**0.5, label


AWKWARD = {"a_b|*c*<i>": X[:, :, 0], "[x]&\\y%$^": X[:, :, 1] * -1e6, "lp__\n": X[:, :, 2]}


def test_markdown_keeps_names_as_text():
    lines = summary(AWKWARD, columns="mean").to_markdown().splitlines()
    names = [line[2:].split(" | ")[0].strip() for line in lines[2:]]
    assert names == [r"a_b\|\*c\*\<i\>", r"\[x\]\&\\y%\$\^", r"lp\_\_\\n"]
    assert set(lines[1]) == set("|:- ")


def test_latex_keeps_names_as_text_and_sets_numbers_as_maths():
    lines = summary(AWKWARD, columns={"50%": "median"}).to_latex().splitlines()
    assert lines[:4] == [r"\begin{tabular}{lr}", r"\toprule", r"variable & 50\% \\", r"\midrule"]
    median = np.median(X[:, :, 1])
    name = r"{[}x{]}\&\textbackslash{}y\%\$\textasciicircum{}"
    assert lines[5] == rf"{name} & $-{median:.4g} \times 10^{{6}}$ \\"


def test_a_name_that_looks_like_a_number_stays_text_in_latex():
    lines = summary({"1e-3": X[:, :, 0]}, columns={"0.5": "median"}).to_latex().splitlines()
    assert (lines[2], lines[4][:7]) == (r"variable & 0.5 \\", "1e-3 & ")


def test_hyphens_in_a_name_stay_hyphens_in_latex():
    assert "\na-{}-{}-b & " in summary({"a---b": X[:, :, 0]}, columns=["mean"]).to_latex()


def test_rows_come_in_the_order_asked_for():
    fit = {"a": X[:, :, :2], "b": X[:, :, 2]}
    table = summary(fit, variables=iter(["b", "a[1]", "a"]))
    assert table.names == ("b", "a[1]", "a[0]")
    np.testing.assert_allclose(table["mean"], FLAT.mean(axis=0)[::-1])


@pytest.mark.parametrize("columns", [["q5", "median", "q95"], ["hdi", "mean"]])
@pytest.mark.parametrize("centre", [1987.4, -3e9, 1e-7])
@pytest.mark.parametrize("share", [1e-4, 1e-7, 1e-11])
def test_default_digits_tell_the_ends_of_an_interval_apart(columns, centre, share):
    table = summary(centre * (1 + share * np.log(X[:, :, 0])), columns=columns)
    shown = np.array(table.to_text().splitlines()[-1].split()[1:], dtype=float)
    exact = np.array([table[column][0] for column in table.columns])
    assert np.abs(shown - exact).max() <= 0.05 * np.ptp(exact)


def test_latex_writes_greek_names_as_symbols():
    lines = summary({"σ₁": X[:, :, 0], "Ω": X[:, :, 1]}, columns=["mean"]).to_latex().splitlines()
    names = [line.split(" & ")[0] for line in lines[4:6]]
    assert names == [r"\ensuremath{\sigma}\textsubscript{1}", r"\ensuremath{\Omega}"]


class TestHdi:
    def test_matches_a_case_worked_by_hand(self):
        assert hdi([[0, 10, 11, 12], [13, 14, 20, 50]], 0.5).tolist() == [10, 14]

    @pytest.mark.parametrize("prob", [0.01, 0.5, 0.89, 0.94, 0.999])
    def test_equals_that_of_arviz(self, prob, instruction_set):
        arviz_stats = pytest.importorskip("arviz_stats")
        for x in (X, X.round(1), X[:3, :77]):
            expected = arviz_stats.hdi(x, prob=prob, axis=(0, 1))
            np.testing.assert_array_equal(hdi(x, prob), expected)

    def test_takes_the_form_of_the_input(self):
        xarray = pytest.importorskip("xarray")
        assert hdi({"a": X, "b": X[:, :, 0]})["a"].shape == (3, 2)
        labelled = xarray.DataArray(X, dims=("chain", "draw", "site"), name="a")
        for ends in (hdi(labelled), hdi(labelled.to_dataset())["a"]):
            assert ends.dims == ("site", "bound")
            np.testing.assert_array_equal(ends.sel(bound="upper"), hdi(X)[:, 1])
