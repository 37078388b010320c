import csv
import io
import os
import shutil
import subprocess
import sys

import pytest

from mixwell._base import progress
from support.command import EXAMPLES, run

GOOD, BAD = EXAMPLES / "eight_schools", EXAMPLES / "eight_schools_centered"


@pytest.fixture
def fit(tmp_path):
    return shutil.copytree(GOOD, tmp_path / "fit")


def codes(outcome):
    return [finding["code"] for finding in outcome.json()["findings"]]


def test_the_good_example_passes():
    status, out, err = run("check", GOOD)
    assert (status, out[:4], err) == (0, "PASS", "")


def test_the_bad_example_fails_and_names_its_divergences():
    outcome = run("check", BAD)
    assert outcome.status == 1
    assert "59 divergences" in outcome.out
    assert "8, 15, 19, 17" in outcome.out


@pytest.mark.parametrize("command", ["check", "summary"])
def test_json_has_the_figures_of_posterior(command):
    outcome = run(command, BAD, "--format", "json")
    variables = outcome.json()["variables"]
    assert (outcome.status, outcome.json()["verdict"]) == (1, "fail")
    assert list(variables)[:4] == ["lp__", "mu", "tau", "theta[1]"]
    assert variables["tau"]["ess_bulk"] == pytest.approx(173, abs=0.5)


def test_options_choose_variables_and_draws():
    options = ("--variables", "mu,theta", "--exclude", "theta[3]", "--burnin", "10%")
    content = run("check", GOOD, *options, "--format", "json").json()
    assert (content["draws"], len(content["variables"])) == (900, 8)


def test_limits_are_options():
    assert run("check", GOOD, "--min-ess", 5000).status == 1
    assert run("check", *sorted(GOOD.glob("*.csv"))[:3]).status == 0
    assert run("check", *sorted(GOOD.glob("*.csv"))[:3], "--strict").status == 1


def test_a_missing_chain_fails_if_the_count_is_required(fit):
    (fit / "chain_4.csv").unlink()
    findings = run("check", fit, "--chains", 4, "--format", "json").json()["findings"]
    assert [f["code"] for f in findings if f["severity"] == "fail"] == ["chain_count"]
    assert "few_chains" not in [f["code"] for f in findings]


def test_the_same_file_four_times_fails():
    outcome = run("check", *[GOOD / "chain_1.csv"] * 4, "--format", "json")
    assert (outcome.status, codes(outcome)[0]) == (1, "identical_chains")


@pytest.mark.parametrize("lost", [200, 5000, 100_000])
def test_a_killed_run_is_judged_on_whole_rows_and_never_passes(fit, lost):
    chain = fit / "chain_3.csv"
    kept = chain.read_bytes()[:-lost]
    chain.write_bytes(kept)
    whole_rows = sum(line[:1] in b"-0123456789" for line in kept.split(b"\n")[:-1])
    outcome = run("check", fit, "--format", "json")
    assert (outcome.status, outcome.json()["draws"]) == (1, whole_rows)
    assert "chain_3.csv" in outcome.json()["findings"][0]["message"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (bytes(range(256)), "binary"),
        ((BAD / "chain_1.csv").read_bytes(), "chain_1.csv"),
        ((GOOD / "chain_1.csv").read_bytes().replace(b"0.98675346", b"oops"), "line 54"),
    ],
    ids=["empty", "binary", "mismatched", "corrupt"],
)
def test_a_bad_file_exits_2_with_its_name_and_the_cause(fit, content, cause):
    (fit / "chain_2.csv").write_bytes(content)
    for paths in ([fit], sorted(fit.glob("*.csv"))):
        status, out, err = run("check", *paths)
        assert (status, out, len(err.splitlines())) == (2, "", 1)
        assert "chain_2.csv" in err
        assert cause in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", "no/such\x1b[2J"], "no/such\\x1b[2J"),
        (["check", GOOD, "--variables", "sigma"], "no variable matches 'sigma'"),
        (["check", GOOD, "--burnin", "1000"], "leaves nothing"),
        (["check", GOOD, "--threads", "0"], "threads is 0"),
        (["check", GOOD, "--min-ess", "nan"], "min_ess is nan"),
        (["frobnicate"], "invalid choice"),
        ([], "required"),
    ],
)
def test_bad_usage_exits_2(arguments, cause):
    outcome = run(*arguments)
    assert outcome.status == 2
    assert cause in outcome.err


def test_summary_lists_every_variable():
    lines = run("summary", GOOD).out.splitlines()
    assert [line.split()[0] for line in (lines[0], lines[19])] == ["variable", "theta[8]"]


def test_csv_keeps_a_formula_as_text(fit):
    for chain in fit.glob("*.csv"):
        chain.write_text(chain.read_text().replace(",mu,", ",=1+1,"))
    rows = list(csv.DictReader(io.StringIO(run("summary", fit, "--format", "csv").out)))
    assert (rows[1]["variable"], len(rows)) == ("'=1+1", 19)


@pytest.mark.slow
def test_a_closed_pipe_is_not_an_error_message():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "mixwell", "summary", GOOD]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.slow
def test_a_check_loads_neither_scipy_nor_rich():
    command = [sys.executable, "-X", "importtime", "-m", "mixwell", "check", BAD]
    imported = subprocess.run(command, capture_output=True, text=True).stderr
    assert [name for name in (" numpy", " scipy", " rich") if name in imported] == [" numpy"]


@pytest.mark.parametrize("on_terminal", [True, False])
def test_a_slow_read_shows_a_bar_on_a_terminal_only(monkeypatch, capsys, on_terminal):
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress.progress_bar("Reading") as update:
        update(1, 2)
    assert ("Reading" in capsys.readouterr().err) == on_terminal
