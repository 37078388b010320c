"""`mixwell summary --columns`."""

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
