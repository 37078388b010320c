"""Text tables and trace logs, as people and programs save them."""

import numpy as np
import pandas as pd
import pytest

import mixwell
from support.reading import assert_holds, normal, refusal, whole_chain, written

CLEAN = "chain,draw,mu,tau\n1,1,0.5,1.25\n1,2,-1.5,2.25\n2,1,2.5,3.25\n2,2,3.5,4.25\n"
VALUES = [[[0.5, 1.25], [-1.5, 2.25]], [[2.5, 3.25], [3.5, 4.25]]]
HEADER, *ROWS = CLEAN.splitlines()


def each_line(change):
    return "".join(change(number, line) + "\n" for number, line in enumerate(CLEAN.splitlines()))


SAME = {
    "clean": CLEAN,
    "semicolons with decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": each_line(
        lambda _, line: '"' + line.replace(",", '","') + '"'
    ).replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",", "   ").replace("\n1", "\n  1"),
    "spaces within tabs": CLEAN.replace(",", "\t").replace("5\t", "5  ").replace("\n", "\t\n"),
    "spaces above tabs": CLEAN.replace(",", " ", 3).replace(",", "\t"),
    "tabs and spaces in the header": CLEAN.replace(",", " ", 2).replace(",", "\t"),
    "one row with spaces": CLEAN.replace(",", "\t").replace("2\t2\t", "2 2 "),
    "aligned with tabs": CLEAN.replace(",", "\t").replace("5\t", "5\t\t"),
    "stray empty header cells": CLEAN.replace("draw,", "draw,,,"),
    "an empty column": each_line(lambda _, line: line.replace(",", ",,", 1)),
    "prose above spaces": "These are the draws\nSeed: 7\n" + CLEAN.replace(",", " "),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "no final newline": CLEAN[:-1],
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "title": "Draws of model 3, second try\nExported 2024,,,\n\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# made by hand\n" + CLEAN.replace("\n2,1", "\n# next chain\n2,1"),
    "header in a comment": "# " + CLEAN,
    "capitals": CLEAN.replace("chain,draw", "Chain,Iteration"),
    "stray spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "row names": each_line(lambda number, line: f'"{number or ""}",{line}'),
    "write.table": each_line(lambda number, line: f'"{number}" {line}' if number else line).replace(
        ",", " "
    ),
    "text column": each_line(
        lambda number, line: line + (',"ok, ""fine"""' if number else ",note")
    ),
    "text chain labels": CLEAN.replace("\n1,", "\nfirst,").replace("\n2,", '\n"another one",'),
    "shuffled rows": "\n".join([HEADER, *reversed(ROWS)]),
    "long": pd.DataFrame([row.split(",") for row in ROWS], columns=HEADER.split(","))
    .melt(["chain", "draw"])
    .to_csv(index=False, lineterminator="\n"),
}


@pytest.mark.parametrize("memory", [None, 1000])
@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_clean_result(tmp_path, form, memory):
    draws = mixwell.read(written(tmp_path / "t.csv", SAME[form]), memory=memory)
    assert_holds(draws, VALUES, ["mu", "tau"])
    assert draws.provenance.warmup_unmarked
    assert bool(draws.provenance.notes) == (form == "text column")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("2,2,", "2,1,"), "rows 3 and 4 are both draw 1"),
        (CLEAN.replace("chain", "run"), "a column named chain"),
        (CLEAN + ",,5,11\n", "row 5 of the draws has no chain"),
        (CLEAN + "Total,,5,11\n", "the value of chain is 'Total'"),
        (CLEAN.replace("0.5", "n/a"), "the value of mu is 'n/a'"),
        (CLEAN.replace(".25", "%"), "the value of tau is '1%'"),
        (CLEAN.replace(".25", ".25-"), "the value of tau is '1.25-'"),
        (CLEAN.replace("1,1,0.5,1.25", "1,1"), "the row has 2 values"),
        (CLEAN.replace(",", ";").replace(".5", ",5"), "mixes points and commas"),
        ("mu;tau\n0,5;8.2e-06\n1,5;4.4e-06\n", "mixes points and commas"),
        (CLEAN.replace("tau", "mu"), "'mu' occurs more than once"),
        (CLEAN.replace("\n", "\nm,s,kg,A\n", 1), "the value of chain is 'm'"),
        ("state,mu\n1,1\n2.5,2\n3,1\n", "if that column is a parameter, rename it"),
        ("mu\n0.5,1.5\n2.5,3.5\n", "too short to be the header"),
        (HEADER, "no rows of numbers"),
        ("name,colour\nAda,red\n", "no column holds draws"),
        (SAME["long"].replace("2,2,tau,4.25\n", ""), "2 draws of mu, but 1 of tau"),
        ("chain,variable,value\n1,a,1\n1,b,1\n2,a,1\n", "a chain has no draws of b"),
        ("chain,variable,value,i\n1,a,1,1\n", "also has the columns i"),
    ],
    ids=range(19),
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, text, cause):
    assert cause in refusal(written(tmp_path / "t.csv", text)).cause


def test_an_empty_cell_is_a_missing_draw(tmp_path):
    draws = mixwell.read(written(tmp_path / "t.csv", CLEAN.replace("0.5", "")))
    np.testing.assert_array_equal(draws["mu"], [[np.nan, -1.5], [2.5, 3.5]])


@pytest.mark.parametrize("header", ["mu,,tau", "mu,tau,"])
def test_numbers_under_an_empty_header_cell_are_judged(tmp_path, header):
    draws = mixwell.read(written(tmp_path / "t.csv", f"{header}\n0.5,1.5,2.5\n"))
    assert_holds(draws, [[[0.5, 1.5, 2.5]]])


@pytest.mark.parametrize("separator", ",\t ")
@pytest.mark.parametrize("lines", [3, 35, 1500])
def test_settings_above_the_header_are_passed_over(tmp_path, separator, lines):
    settings = "".join(f"Setting {number} of the run:\t{number}\n" for number in range(lines))
    table = "Iteration,Lh\n" + "".join(f"{10 * step},{step % 7}.5\n" for step in range(99))
    draws = mixwell.read(written(tmp_path / "d.Log.txt", settings + table.replace(",", separator)))
    assert_holds(draws, [np.arange(99) % 7 + 0.5], ["Lh"])


def test_a_first_column_of_steps_needs_no_header(tmp_path):
    values = normal(1, 30, 2)
    np.savetxt(tmp_path / "chain.dat", np.c_[5000 + 100 * np.arange(30), values[0]])
    assert_holds(mixwell.read(tmp_path), values, ["var_1", "var_2"])


def test_an_empty_last_column_does_not_shift_the_names(tmp_path):
    pd.DataFrame({"a": [0.5, 1.5], "b": np.nan}).to_csv(tmp_path / "t.tsv", sep="\t")
    assert_holds(mixwell.read(tmp_path / "t.tsv"), [[[0.5, np.nan], [1.5, np.nan]]], "ab")


def test_names_stay_as_written(tmp_path):
    text = "Z[1,2],=SUM(A1),freqs.1,\x1b[2Jσ\n1,2,3,4\n"
    assert mixwell.read(written(tmp_path / "t.csv", text)).names == (
        "Z[1,2]",
        "=SUM(A1)",
        "freqs.1",
        "\x1b[2Jσ",
    )


def test_beside_reserved_names_plain_ones_are_parameters(tmp_path):
    draws = mixwell.read(written(tmp_path / "t.csv", "draw,.chain,.iteration\n0.5,1,1\n0.25,1,2\n"))
    assert_holds(draws, [[0.5, 0.25]], ["draw"])


@pytest.mark.parametrize(
    "text",
    [
        "chain,mu,divergent__\n1,5,0\n2,6,1\n",
        "chain,mu,Numerical Error\n1,5,0\n2,6,1\n",
        "chain,mu,diverging\n1,5,False\n2,6,True\n",
        "Chain,Parameter,value\n1,mu,5\n1,divergent__,0\n2,mu,6\n2,divergent__,1\n",
    ],
)
def test_divergences_carry_through(tmp_path, text):
    draws = mixwell.read(written(tmp_path / "t.csv", text))
    assert_holds(draws, [[5], [6]], ["mu"])
    assert draws.stats["divergent"].tolist() == [[False], [True]]


def test_a_long_table_with_tabs_is_not_a_trace_log(tmp_path):
    text = "Iteration\tParameter\tvalue\n1\ta\t5\n2\ta\t6\n1\tb\t7\n2\tb\t8\n"
    assert_holds(mixwell.read(written(tmp_path / "t.tsv", text)), [[[5, 7], [6, 8]]], "ab")


@pytest.mark.parametrize("text", [CLEAN + "2,3,8,9\n", SAME["long"] + "2,3,mu,8\n2,3,tau,9\n"])
def test_unequal_chains_are_cut_and_recorded(tmp_path, text):
    draws = mixwell.read(written(tmp_path / "t.csv", text))
    assert_holds(draws, VALUES)
    assert whole_chain(draws, 1).tolist() == [*VALUES[1], [8, 9]]
    assert draws.provenance.chain_lengths == (2, 3)


@pytest.mark.parametrize("header", ["", "a b c"])
def test_one_plain_file_per_chain_in_numerical_order(tmp_path, header):
    values = normal(11, 70, 3)
    for number, chain in enumerate(values, 1):
        np.savetxt(tmp_path / f"run{number}.txt", chain, header=header)
    assert_holds(mixwell.read(tmp_path), values, header.split() or ["var_0", "var_1", "var_2"])


def test_a_first_row_with_a_label_or_a_typo_is_not_a_header(tmp_path):
    assert_holds(mixwell.read(written(tmp_path / "t.csv", "a,0.5\nb,1.5\n")), [[0.5, 1.5]])
    assert refusal(written(tmp_path / "t.csv", "O.5,0.5\n2.5,1.5\n")).line == 1


def test_one_column_with_decimal_commas(tmp_path):
    draws = mixwell.read(written(tmp_path / "t.csv", "mu\n0,5\n2\n-1,25\n"))
    assert_holds(draws, [[0.5, 2, -1.25]], ["mu"])


@pytest.mark.parametrize("text", ["a\tb\n1,234\t5\n2,500\t6\n", "a;b\n1.234;5\n2.500;6\n"])
def test_a_mark_that_may_separate_thousands_is_never_taken_silently(tmp_path, text):
    draws = mixwell.read(written(tmp_path / "t.csv", text))
    assert_holds(draws, [[[1.234, 5], [2.5, 6]]])
    assert "read as a decimal mark" in draws.provenance.notes[0]
    path = written(tmp_path / "t.csv", f"{text}987{text[1]}7\n")
    assert "may separate thousands" in refusal(path).cause


def test_pandas_default_column_numbers_are_a_header(tmp_path):
    values = normal(1, 5, 3)
    pd.DataFrame(values[0]).to_csv(tmp_path / "t.csv")
    assert_holds(mixwell.read(tmp_path / "t.csv"), values, "012")


def test_a_large_interleaved_table_on_a_small_budget(tmp_path):
    values = normal(3, 4000, 4)
    frame = pd.DataFrame(values.transpose(1, 0, 2).reshape(-1, 4), columns=list("abcd"))
    frame.assign(chain=["x", "y", "z"] * 4000).to_csv(tmp_path / "t.csv", index=False)
    assert_holds(mixwell.read(tmp_path / "t.csv", memory="50kB"), values, "abcd")


class TestTraceLogs:
    log = (
        "# BEAST\nstate\tposterior\tplace\t\n0\t-9.5\tAsia\t\n10\t-8.5\tAsia\t\n20\t-7.5\tPeru\t\n"
    )

    def test_trailing_tabs_and_text_columns(self, tmp_path):
        draws = mixwell.read(written(tmp_path / "a.log", self.log))
        assert_holds(draws, [[-9.5, -8.5, -7.5]], ["posterior"])
        assert draws.provenance.format == "trace log"
        assert "place" in draws.provenance.notes[0]

    def test_a_cut_last_line_is_no_draw(self, tmp_path):
        draws = mixwell.read(written(tmp_path / "a.log", self.log + "30\t-6"))
        assert draws.n_draws == 3
        assert "middle of line 6" in draws.provenance.incomplete[0]

    def test_a_resumed_run_keeps_the_later_rows(self, tmp_path):
        draws = mixwell.read(
            written(tmp_path / "a.log", self.log + "10\t1\tx\n20\t2\tx\n30\t3\tx\n")
        )
        assert_holds(draws, [[-9.5, 1, 2, 3]])
        assert "2 rows replaced" in draws.provenance.notes[1]

    def test_two_runs_in_one_file_are_refused(self, tmp_path):
        path = written(tmp_path / "a.log", self.log + "0\t1\tx\n10\t2\tx\n")
        assert "start again in row 4" in refusal(path).cause

    def test_a_whole_last_row_without_its_newline_is_only_a_small_loss(self, tmp_path):
        draws = mixwell.read(written(tmp_path / "a.log", self.log + "30\t-6.5\tPeru"))
        assert (draws.n_draws, draws.provenance.incomplete) == (3, ())
        assert "no line break" in draws.provenance.stopped_short[0]

    @pytest.mark.parametrize(
        "steps",
        [
            np.repeat(range(200), 2),
            np.r_[np.repeat(range(20), 2), 20:200],
            np.r_[0, np.tile(np.arange(1, 201).reshape(4, 50), 2).ravel()],
        ],
        ids=["row by row", "one died early", "in blocks"],
    )
    def test_runs_that_take_turns_are_not_a_resumed_run(self, tmp_path, steps):
        path = written(tmp_path / "a.log", "state\tmu\n" + "".join(f"{n}\t0.5\n" for n in steps))
        assert "mixes several runs" in refusal(path).cause

    def test_a_run_may_be_resumed_many_times(self, tmp_path):
        steps = np.concatenate([np.arange(start, start + 45) for start in range(0, 400, 40)])
        path = written(tmp_path / "a.log", "state\tmu\n" + "".join(f"{n}\t{n}.5\n" for n in steps))
        assert_holds(mixwell.read(path), [np.arange(405) + 0.5])

    @pytest.mark.parametrize(
        "header", ["iter\ttime\ttopo", "#iter\ttime\ttopo", "#cycle\t#treegen\ttime"]
    )
    def test_phylobayes(self, tmp_path, header):
        for chain in (1, 2):
            rows = f"0\t34.6\t21\t-1.5\t{chain}.5\n1\t32.1\t17\t-2.5\t0.25\n2\t31"
            written(tmp_path / f"chain{chain}.trace", f"{header}\tloglik\tlength\n{rows}")
        values = [[[-1.5, chain + 0.5], [-2.5, 0.25]] for chain in (1, 2)]
        assert_holds(mixwell.read(tmp_path), values, ["loglik", "length"])
