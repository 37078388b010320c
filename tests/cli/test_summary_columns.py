"""`mixwell summary`: its columns, formats and streams."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mixwell
from support.command import EXAMPLES, run

FIT = EXAMPLES / "eight_schools"


def test_added_columns_reach_every_format():
    figures = run("summary", FIT, "--columns", "gelman_rubin,geweke", "--format", "json").json()
    expected = mixwell.classic.gelman_rubin(mixwell.read(FIT)["mu"]).point
    assert figures["variables"]["mu"]["gelman_rubin"] == expected
    for format in ("text", "csv"):
        assert "geweke" in run("summary", FIT, "--columns", "geweke", "--format", format).out


def test_a_mistyped_column_is_refused_before_any_file_is_read():
    outcome = run("summary", "absent.csv", "--columns", "gewecke")
    assert outcome.status == 2
    assert "did you mean geweke?" in outcome.err


def header(*options):
    return run("summary", FIT, *options).out.partition("\n")[0].split()


def test_naming_a_usual_column_gives_the_whole_table_except_in_json():
    assert header("--columns", "hdi,mad") == [*header(), "hdi_lower", "hdi_upper", "mad"]
    assert header("--columns", "q97.5,mean") == ["variable", "q97.5", "mean"]
    row = run("summary", FIT, "--columns", "q97.5,mean", "--format", "json").json()["variables"][
        "mu"
    ]
    assert list(row) == [*header()[1:], "q97.5", "note"]


@pytest.mark.parametrize("format", ["markdown", "latex"])
def test_a_table_for_a_paper_is_alone_on_standard_output(format):
    outcome = run("summary", FIT, "--columns", "mean,hdi", "--digits", "mcse", "--format", format)
    table = mixwell.summary(FIT, columns=["mean", "hdi"], digits="mcse")
    assert outcome.out == getattr(table, f"to_{format}")() + "\n"
    assert outcome.err.startswith("PASS")


def test_choosing_rows_orders_them_and_hides_no_fault(tmp_path):
    a, b, c = np.random.default_rng(1).normal(size=(3, 4, 1000))
    np.savez(path := tmp_path / "fit.npz", a=a, b=b, tau=c + np.arange(4)[:, None])
    outcome = run("summary", path, "--var", "b,a", "--format", "json")
    assert (outcome.status, list(outcome.json()["variables"])) == (1, ["b", "a"])
    assert outcome.json()["variables"]["b"]["mean"] == pytest.approx(b.mean())
    assert run("summary", path, "--exclude", "tau").status == 0


def test_the_efficiency_is_shown():
    assert f"\n{mixwell.diagnose(FIT).efficiency}\nPASS" in run("summary", FIT).out


def test_a_column_of_weights_reaches_every_figure(tmp_path):
    x, columns = np.random.default_rng(1).normal(size=(4, 1000)), ["mean", "hdi", "ess_mean"]
    rows = np.stack([np.repeat(np.arange(4), 1000), x.ravel(), x.ravel() / 2], axis=1)
    path = tmp_path / "draws.csv"
    np.savetxt(path, rows, "%.17g", ",", header="chain,x,.log_weight", comments="")
    found = run("summary", path, "--columns", ",".join(columns), "--format", "json").json()
    expected = mixwell.summary(x, log_weights=x / 2, columns=columns).row("x")
    assert {name: found["variables"]["x"][name] for name in expected} == expected


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
@pytest.mark.parametrize(
    ("arguments", "stream", "status"),
    [([FIT, "--format", "csv"], "stderr", 0), (["absent"], "stderr", 2), ([FIT], "stdout", 2)],
)
def test_a_full_stream_leaves_the_exit_status_right(arguments, stream, status):
    with Path("/dev/full").open("w") as full:
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: full}
        done = subprocess.run([sys.executable, "-m", "mixwell", "summary", *arguments], **streams)
    assert done.returncode == status
