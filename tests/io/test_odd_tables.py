"""Ordinary text that is easily misread, and tables of something other than draws."""

import pandas as pd
import pytest

import mixwell
from support.reading import DATA, assert_holds, normal, refusal, written


@pytest.mark.parametrize(("separator", "inner"), [(",", ";"), (",", "|"), ("\t", ";"), (";", "\t")])
def test_a_column_of_text_may_hold_another_separator(tmp_path, separator, inner):
    values = normal(9, 2)
    rows = [
        f"{a}{separator}t{at}{inner}0.8{inner}x{separator}{b}" for at, (a, b) in enumerate(values)
    ]
    text = "\n".join([separator.join(["a", "graph", "b"]), *rows, ""])
    assert_holds(mixwell.read(written(tmp_path / "a.csv", text)), [values], "ab")


def test_a_title_with_a_comma_does_not_choose_the_separator(tmp_path):
    text = "Run 1, seed 2\na;b;c;d\n" + "0,5;1;2;3\n" * 5
    assert mixwell.read(written(tmp_path / "a.csv", text)).to_numpy()[0, 0].tolist() == [
        0.5,
        1,
        2,
        3,
    ]


def test_bayestraits_model_string_is_text(tmp_path):
    text = "Iteration\tLh\tModel string\tq01\t\n1\t-1.5\t'0 0 \t0.25\t\n2\t-2.5\t'0 Z \t0.5\t\n"
    draws = mixwell.read(written(tmp_path / "run.Log.txt", text))
    assert_holds(draws, [[[-1.5, 0.25], [-2.5, 0.5]]], ["Lh", "q01"])
    assert "Model string" in draws.provenance.notes[0]


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize(("first", "step"), [(9_998_000, 25), (999_900, 1), (10**9, 1000)])
def test_step_numbers_may_be_rounded_until_they_tie(tmp_path, separator, first, step):
    values = normal(200)
    rows = "".join(f"{first + step * at:g}{separator}{x}\n" for at, x in enumerate(values))
    draws = mixwell.read(written(tmp_path / "a.log", f"state{separator}a\n{rows}"))
    assert_holds(draws, [values])
    assert not draws.provenance.stopped_short


@pytest.mark.parametrize("step", [10_000, 50_000])
def test_a_round_step_that_a_resumed_run_repeats_is_still_replaced(tmp_path, step):
    steps = [*range(300), *range(299, 400)]
    rows = "".join(f"{10**9 + step * each}\t{at}.5\n" for at, each in enumerate(steps))
    assert mixwell.read(written(tmp_path / "a.log", f"state\ta\n{rows}")).n_draws == 400


@pytest.mark.parametrize("number", ["", "1", "_1"])
def test_coda_files_may_have_a_suffix(tmp_path, number):
    for run, value in (("trial1", 5), ("trial2", 6)):
        written(tmp_path / f"CODAindex_{run}.txt", "a 1 3\n")
        written(tmp_path / f"CODAchain{number}_{run}.txt", f"1 {value}\n2 7\n3 8\n")
    assert_holds(mixwell.read(tmp_path / f"CODAchain{number}_trial2.txt"), [[6, 7, 8]])
    assert [len(files) for files in mixwell.io.find_fits(tmp_path)] == [2, 2]


def test_unnamed_columns_of_chains_and_steps_are_refused(tmp_path):
    rows = "".join(f"{at // 20 + 1} {at % 20 + 1} {x}\n" for at, x in enumerate(normal(40)))
    assert "names them chain and iteration" in refusal(written(tmp_path / "a.dat", rows)).cause


def refusals(table, folder):
    """Give the messages for a table in memory and in a file."""
    with pytest.raises(mixwell.InputError) as caught:
        mixwell.read(table)
    return str(caught.value), refusal(written(folder / "a.csv", table.to_csv(index=False))).cause


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["mean", "se_mean", "sd", "2.5%", "n_eff", "Rhat"], "summaries"),
        (["mean", "sd", "hdi_3%", "r_hat"], "summaries"),
        (["Estimate", "Est.Error", "Rhat", "Bulk_ESS"], "summaries"),
        (["Mean", "SD", "Naive SE"], "summaries"),
        (["lp__", "log_p__", "log_g__", "mu"], "approximation"),
        (["lp_approx__", "lp__", "mu"], "approximation"),
        (["log_p__", "log_q__", "mu"], "approximation"),
        (["a", "logL", "logL_birth", "nlive"], "nested sampling"),
    ],
)
def test_a_table_of_something_else_is_named(tmp_path, names, cause):
    table = pd.DataFrame(normal(30, len(names)), columns=names)
    assert all(cause in message for message in refusals(table, tmp_path))


def test_parameters_may_be_called_mean_and_sd():
    assert mixwell.read(pd.DataFrame(normal(30, 2), columns=["mean", "sd"])).n_variables == 2


def test_variational_draws_are_refused_as_arrays_too():
    with pytest.raises(mixwell.InputError, match="approximation"):
        mixwell.diagnose(dict(zip(["lp__", "log_g__", "mu"], normal(3, 2, 50), strict=True)))


def test_a_table_with_a_row_for_each_variable_needs_its_axes(tmp_path):
    values = normal(3, 40)
    table = pd.DataFrame(values, index=pd.Index(["mu", "tau", "b"], name="label")).reset_index()
    assert all("each row may be a variable" in each for each in refusals(table, tmp_path))
    assert_holds(mixwell.read(tmp_path / "a.csv", axes="variable,draw"), [values.T])
    assert_holds(mixwell.read(tmp_path / "a.csv", axes="draw,variable"), [values])
    named = table.rename(columns=lambda name: f"theta[{name}]")
    assert mixwell.read(named).shape == (1, 3, 40)


@pytest.mark.parametrize(
    ("name", "settings", "count"),
    [
        ("nest.properties.ini", "sampler=nested\n", 5),
        ("nest.updated.yaml", "sampler:\n  polychord:\n    nlive: 25d\n", 5),
        ("unrelated.txt", "", 500),
    ],
)
def test_nested_sampling_is_known_by_its_settings_or_its_order(tmp_path, name, settings, count):
    written(tmp_path / name, settings)
    written(tmp_path / "nest.paramnames", "a\n")
    rows = "".join(f"{1 / count} {count - at} {x}\n" for at, x in enumerate(normal(count)))
    assert "nested sampling" in refusal(written(tmp_path / "nest.txt", rows)).cause


def test_cmdstans_fault_with_quantities_for_several_chains_is_named(tmp_path):
    chain = DATA / "stan/with_side_files/fit_1.csv.gz"
    settings = "# stan_version_major = 2\n# method = generate_quantities\n#   num_chains = 4\n"
    quantities = written(tmp_path / "gq_1.csv", settings + "y\n0.5, 1.5, 2.5\n")
    assert "run generate_quantities once for each chain" in refusal([chain, quantities]).cause
