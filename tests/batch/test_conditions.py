"""The table of a study, against plain NumPy and against simulation."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mixwell.batch import FitRow, check_fits, read_results
from mixwell.batch._performance import MEASURES, Difference, Performance, scores
from mixwell.batch._tables import write_rows
from mixwell.batch._truths import as_cell
from mixwell.html import write_index
from mixwell.sbc._ranks import Ranked
from support.command import run
from support.stan_files import chain
from support.systems import not_on_windows

RELEASED = Path(__file__).parents[1] / "released"
BY, TRUTH = "{size}/{method}/*", {"truth": "truth.json", "fixed_truth": True, "threads": 1}


def measures(draws, truth):
    """Morris, White and Crowther (2019), table 6."""
    errors, count = draws.mean(axis=(1, 2)) - truth, len(draws)
    low, high = np.quantile(draws, [0.025, 0.975], axis=(1, 2))
    covered, sd = np.mean((low <= truth) & (truth <= high)), errors.std(ddof=1)
    rmse = np.sqrt(np.mean(errors**2))
    return {
        "bias": (errors.mean(), stats.sem(errors)),
        "empirical_se": (sd, sd / np.sqrt(2 * (count - 1))),
        "rmse": (rmse, stats.sem(errors**2) / (2 * rmse)),
        "coverage_95": (covered, np.sqrt(covered * (1 - covered) / count)),
        "width_95": (np.mean(high - low), stats.sem(high - low)),
    }


def write_fits(replicates=8):
    """Two methods see the same data. The first two fits of each condition have a stray chain."""
    rng, fits = np.random.default_rng(0), {}
    for size in ("n50", "n100"):
        noise = rng.normal(size=(replicates, 1, 1)) / 2
        for method, (bias, sd) in {"ours": (0, 0.5), "theirs": (0.4, 0.3)}.items():
            draws = rng.normal(1 + bias + noise, sd, (replicates, 4, 250))
            draws[:2, 0] += 1
            fits[size, method] = draws
            for number, fit in enumerate(draws):
                (folder := Path("runs", size, method, f"rep{number}")).mkdir(parents=True)
                np.savez(folder / "draws.npz", mu=fit)
                (folder / "truth.json").write_text('{"mu": 1}')
    return fits


@pytest.mark.slow
def test_the_table_is_that_of_numpy_from_draws_shards_and_stored_rows():
    fits = write_fits()
    totals = check_fits("runs", out="out.csv", by=BY, study=["t.csv", "t.parquet"], **TRUTH)
    table = totals.study.to_pandas()
    assert list(zip(table["size"], table["method"], strict=True)) == list(fits)
    for row, draws in zip(table.to_dict("records"), fits.values(), strict=True):
        assert (row["fits"], row["passed"], row["pass_rate"]) == (8, 6, 0.75)
        for ending, kept in {"": draws, "_passed_only": draws[2:]}.items():
            for name, pair in measures(kept, 1).items():
                assert (row[name + ending], row[f"{name}{ending}_se"]) == pytest.approx(pair)
        if row["method"] == "theirs":
            ours = fits[row["size"], "ours"]
            for name in MEASURES:
                gap = measures(draws, 1)[name][0] - measures(ours, 1)[name][0]
                assert row[f"{name}_difference"] == pytest.approx(gap)
            paired = stats.sem((draws - ours).mean(axis=(1, 2)))
            assert (row["pairs"], row["bias_difference_se"]) == (8, pytest.approx(paired))
    for read, path in [(pd.read_csv, "t.csv"), (pd.read_parquet, "t.parquet")]:
        figures = read(path).select_dtypes("number")
        np.testing.assert_allclose(figures, table[figures.columns].astype(float), rtol=1e-9)

    for number in (1, 2):
        check_fits("runs", out=f"{number}.jsonl", shard=f"{number}/2", **TRUTH)
    shutil.rmtree("runs")
    for files in (["out.csv"], ["2.jsonl", "1.jsonl"], ["1.jsonl", "out.csv"]):
        assert run("batch", *files, "--by", BY, "--study", "again.csv").status == 1
        assert Path("again.csv").read_text() == Path("t.csv").read_text()
    assert "--min-ess does not apply" in run("batch", "out.csv", "--min-ess", 5).err
    other = check_fits("out.csv", by=BY, baseline="theirs").study.to_pandas()
    np.testing.assert_allclose(other["bias_difference"][::2], -table["bias_difference"][1::2])


def test_each_monte_carlo_error_is_the_spread_of_its_figure_over_studies():
    rng, shape = np.random.default_rng(0), (200, 3000)
    shared, truth = rng.normal(size=shape), np.zeros(shape)

    def method(bias, scale):
        mean = bias + scale * (0.8 * shared + 0.6 * rng.normal(size=shape))
        width = 3 + 0.3 * shared + 0.1 * rng.normal(size=shape)
        return Ranked((), *[truth] * 3, mean, *[truth] * 3, width, 1.0 * (abs(mean) < width / 2))

    one, other = method(0.5, 1.2), method(0, 1)
    alone, paired = Performance(shape[1]), Difference(shape[1])
    for part in np.array_split(np.arange(shape[0]), 7):
        first, second = (Ranked((), *(x[part] for x in each[1:])) for each in (one, other))
        alone.add(scores(first))
        paired.add(first, second)
    for figures in (alone.figures(), paired.figures()):
        for name in MEASURES:
            # The sd of 3,000 studies is itself known to 1.3%.
            assert figures[f"{name}_se"].mean() == pytest.approx(figures[name].std(), rel=0.05)


def stored_row(path, rng, names=("mu",), shift=0.0, truth=None, **fields):
    """The row of a fit whose posterior is right, unless it is shifted."""
    z = rng.normal(size=len(names)) - shift
    truth = rng.normal(size=len(names)) if truth is None else np.full(len(names), truth)
    quantile, ones = stats.norm.cdf(z), np.ones(len(names))
    placed = Ranked(
        *(names, truth, quantile * 100 // 1, quantile, truth - z, ones, 1000 * ones),
        *(0 * ones, 3.92 * ones, 1.0 * (abs(z) < 1.96)),
    )
    cell = as_cell(placed, 0.01, False)
    return FitRow(path, **{"verdict": "pass", "next_step": "none", **fields}, calibration=cell)


def study_of(rows, by="{c}/*"):
    write_rows(Path("rows.jsonl"), FitRow, rows)
    return check_fits("rows.jsonl", by=by)


@pytest.mark.slow
def test_faults_that_cancel_when_pooled_fail_in_their_conditions_at_one_level():
    rng, shifts = np.random.default_rng(0), {"high": 0.4, "low": -0.4, "right": 0}
    rows = [stored_row(f"{c}/{n}", rng, shift=s) for c, s in shifts.items() for n in range(200)]
    assert study_of(rows, None).ok
    totals = study_of(rows)
    assert (totals.verdict, list(totals.study.problems)) == (
        "fail",
        [("high", "mu"), ("low", "mu")],
    )
    assert "too low" in totals.study.problems["low", "mu"]
    assert totals.study.columns()["calibration"] == ["fail", "fail", "pass"]
    assert {each.test.tests["mu"].alpha for each in totals.study.conditions} == {0.01 / 3}
    assert json.loads(totals.to_json())["study"]["outcome"] == "fail"
    assert not write_index("rows.jsonl", "page.html", by="{c}/*").ok
    page = Path("page.html").read_text()
    assert ("mu in high: the posterior is too high" in page, page.count("<svg")) == (True, 6)
    studies = totals.study, study_of(rows[400:]).study
    assert [(study.ok, bool(study)) for study in studies] == [(False, False), (True, True)]


def test_a_condition_with_a_grid_or_a_lost_fit_is_inconclusive():
    rng = np.random.default_rng(0)
    rows = [stored_row(f"{c}/{n}", rng) for c in ("lost", "whole") for n in range(60)]
    rows += [stored_row(f"grid/{n}", rng, shift=2, truth=n % 2) for n in range(60)]
    totals = study_of([*rows, FitRow("lost/x", "unreadable", next_step="fix_run")])
    table = totals.study.columns()
    assert table["calibration"] == ["inconclusive", "inconclusive", "pass"]
    assert (table["fits"], table["estimates"], table["fix_run"]) == (
        [60, 61, 60],
        [60] * 3,
        [0, 1, 0],
    )


def test_conditions_may_differ_in_their_variables_and_only_shared_data_sets_are_paired():
    rng = np.random.default_rng(0)
    rows = [stored_row(f"a/{n}", rng, ("mu", "x"), truth=n) for n in range(5)]
    rows += [stored_row(f"b/{n}", rng, ("y", "mu"), truth=n if n < 4 else 9) for n in range(1, 7)]
    study = study_of([*rows, FitRow("stray", "pass")], "{method}/*").study
    table = study.columns()
    assert table["variable"] == [None, "mu", "x", "y", "mu"]
    assert table["pairs"] == [None, None, None, 0, 3]
    errors = [np.subtract(row.calibration["mean"], row.calibration["truth"]) for row in rows]
    expected = np.mean([errors[4 + n][1] - errors[n][0] for n in (1, 2, 3)])
    assert table["bias_difference"][-1] == pytest.approx(expected)


def test_names_in_a_table_stay_text_and_numbers_sort_as_numbers():
    rng, names = np.random.default_rng(0), ("=1+1", "a_b|<i>")
    rows = [stored_row(f"{c}/{n}", rng, names) for c in ("0.5", "0.25", "-1") for n in range(3)]
    write_rows(Path("rows.csv"), FitRow, rows)
    for _ in range(2):
        check_fits("rows.csv", by="{c}/*", study=["t.csv", "t.md", "t.tex", "t.parquet"])
    table = pd.read_csv("t.csv")
    assert (table["c"].tolist()[::2], table["variable"][0]) == ([-1, 0.25, 0.5], "'=1+1")
    assert r"a_b\|\<i\>" in Path("t.md").read_text()
    assert (
        r"a\_b\textbar{}\textless{}i\textgreater{} & -1 & all & $3$ & $"
        in Path("t.tex").read_text()
    )


def test_what_a_released_file_lacks_is_missing_and_not_wrong():
    first = check_fits(RELEASED / "0.1.0/fits.parquet", by="{all}/*").study.columns()
    assert (first["fits"], first["unreadable"], first["variable"]) == ([4], [1], [None])
    assert first["seconds"] == first["run_longer"] == [None]

    rows = list(read_results(RELEASED / "0.2.0/calibration.jsonl"))
    second = check_fits(RELEASED / "0.2.0/calibration.jsonl", by="{all}/*").study.columns()
    errors = [cell["mean"][0] - 4 for cell in pd.DataFrame(rows)["calibration"]]
    assert (second["bias"][0], second["coverage_95"]) == (pytest.approx(np.mean(errors)), [1, 1])
    assert second["width_95"] == second["width_95_se"] == [None, None]
    newer = stored_row("runs/new", np.random.default_rng(0), ("mu", "tau"))
    assert study_of([*rows, newer]).study.columns()["width_95"] == [None, None]


def write_attempt(folder, stamp, data, shift=0):
    Path(folder).mkdir(parents=True, exist_ok=True)
    draws = np.random.default_rng(stamp).normal(size=(4, 300, 1))
    draws[0] += shift
    for number, values in enumerate(draws, 1):
        text = chain(values, ["mu"], seed=number, data=data)
        text = text.replace("# id = 1 (Default)", f"# id = {number}\n# random\n#   seed = {stamp}")
        Path(folder, f"m-202701{stamp:02}120000_{number}.csv").write_text(text)


@pytest.mark.slow
def test_a_second_attempt_replaces_the_first_in_the_totals_the_table_and_the_reruns():
    for name in ("rep1", "rep2"):
        Path("runs/a", name).mkdir(parents=True)
        Path("runs/a", name, "data.json").write_text("{}")
        write_attempt(f"runs/a/{name}", 1, "data.json", shift=3)
    command = ["batch", "runs", "-o", "out.csv", "--threads", 1, "--rerun", "all"]
    assert run(*command).out == "runs/a/rep1\nruns/a/rep2\n"
    write_attempt("runs/a/rep1", 2, "data.json")
    write_attempt("runs/a/rep2", 2, "data.json", shift=3)
    assert run(*command).out == "runs/a/rep2\n"
    table = check_fits("out.csv", by="{c}/*").study.columns()
    assert (table["c"], table["fits"], table["passed"]) == (["a"], [2], [1])
    assert len(list(read_results("out.csv"))) == 4


@pytest.mark.slow
@pytest.mark.parametrize("data", ["/tmp/tmpab12cd34/{}.json", "data.json"])
def test_replicates_that_share_a_folder_and_perhaps_their_data_all_count(data):
    for stamp in (1, 2, 3):
        write_attempt("runs/a", stamp, data.format(f"abcdefg{stamp}"), shift=3 * (stamp == 1))
    Path("runs/a/data.json").write_text("{}")
    os.utime("runs/a/data.json", (2e9, 2e9))
    totals = check_fits("runs", out="out.csv", threads=1)
    assert (totals.fits, totals.failed, "{attempt}" in totals.notes[-1]) == (3, 1, True)
    settled = check_fits("out.csv", by="{c}/m-{attempt}")
    assert (settled.fits, settled.ok, "{attempt}" in settled.notes[-1]) == (1, True, False)


@pytest.mark.slow
def test_planned_fits_get_rows_until_they_arrive(make_fit):
    make_fit("runs/a/rep1")
    Path("runs/b").mkdir()
    lines = ["\ufeffruns/a/rep1/", "", '"./runs/a/rep2" ', "runs/b/rep1", "runs/b/rep1"]
    Path("plan.txt").write_text("\r\n".join(lines), "utf-8")
    command = ["batch", "runs", "-o", "out.csv", "--expect", "plan.txt", "--rerun", "fix_run"]
    result = run(*command, "--threads", 1)
    assert (result.status, result.out) == (2, "runs/a/rep2\nruns/b/rep1\n")
    make_fit("runs/a/rep2", seed=2)
    shutil.rmtree("runs/a/rep1")
    result = run(*command, "--threads", 1, "--exit-zero")
    assert (result.status, result.out) == (0, "runs/b/rep1\n")
    assert len(list(read_results("out.csv"))) == 3


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
@not_on_windows("allows no such names")
def test_the_paths_to_rerun_are_exact(suffix):
    names = [b"tab\there", b"latin\xe9", "é\u00a0".encode(), b"'=x", b"line\nbreak"]
    row = FitRow("", "fail", next_step="retune", suggested_settings={"adapt_delta": 0.95})
    write_rows(Path(f"r.{suffix}"), FitRow, [replace(row, path=os.fsdecode(n)) for n in names])
    arguments = ["batch", f"r.{suffix}", "--rerun", "retune"]
    command = [sys.executable, "-m", "mixwell", *arguments, "--rerun-format", "null"]
    assert subprocess.run(command, capture_output=True).stdout.split(b"\0")[:-1] == names
    jobs = list(map(json.loads, run(*arguments, "--rerun-format", "json").out.splitlines()))
    assert [os.fsencode(job["path"]) for job in jobs] == names
    assert jobs[0]["suggested_settings"] == {"adapt_delta": 0.95}
    result = run(*arguments)
    assert (result.status, result.out, "--rerun-format" in result.err) == (2, "", True)
