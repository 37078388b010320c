"""A simulation study as a batch: calibration, efficiency, reruns and the release's files."""

import json
import shutil
import stat
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mixwell
from mixwell.batch import FitRow, check_fits, read_results, read_variables
from mixwell.batch._journal import open_journal
from mixwell.batch._tables import write_rows
from mixwell.html import write_index
from support.command import EXAMPLES, run
from support.systems import not_on_windows

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"


def make_study(fits, scale=1.0, name="runs/sim_{}/draws.npz", truth="runs/sim_{}/truth.json"):
    """Each element of theta has the prior N(0, 1) and one observation, of variance 1."""
    rng = np.random.default_rng(3)
    truths = rng.normal(size=(fits, 2))
    noise = rng.normal(size=(fits, 4, 250, 2))
    draws = rng.normal(truths)[:, None, None] / 2 + scale * noise * np.sqrt(1 / 2)
    for fit in range(fits):
        Path(name.format(fit)).parent.mkdir(parents=True, exist_ok=True)
        np.savez(name.format(fit), theta=draws[fit], y_rep=noise[fit, :, :, 0] ** 2)
        Path(truth.format(fit)).write_text(json.dumps({"theta": truths[fit].tolist()}))
    return {"theta": draws}, {"theta": truths}


def batch(out="out.jsonl", **options):
    return check_fits("runs", out=out, threads=1, **{"truth": "truth.json", **options})


@pytest.mark.slow
def test_a_batch_gives_the_calibration_of_sbc_through_shards_and_every_format():
    expected = mixwell.sbc.check(*make_study(60))
    shards = [batch(f"{i}.{end}", shard=f"{i}/2") for i, end in ((1, "csv"), (2, "parquet"))]
    assert [shard.calibration for shard in shards] == [None, None]
    totals = batch(reuse=["1.csv", "2.parquet"])
    assert (totals.reused, totals.calibration.outcome) == (60, "pass")
    assert totals.skipped == {"not draws": 60}
    np.testing.assert_array_equal(totals.calibration.ranks, expected.ranks)
    for name, figures in expected.figures.items():
        np.testing.assert_allclose(totals.calibration[name], figures)

    Path("runs/sim_7/truth.json").write_text('{"theta": [-9, 9]}')
    totals = batch()
    assert (totals.reused, totals.calibration.ranks[7].tolist()) == (59, [0, 99])


@pytest.mark.slow
def test_fits_that_all_converge_to_the_wrong_posterior_fail_the_command_and_the_page():
    make_study(60, scale=0.4)
    command = ["runs", "--truth", "truth.json", "--threads", 1, "--alpha", 0.001, "--min-ess", 100]
    result = run("batch", *command, "-o", "out.csv")
    assert (result.status, result.out.startswith("60 fits: 60 passed")) == (1, True)
    assert "theta[0]: the posterior is too narrow" in result.out
    totals = run("batch", *command, "-o", "out.csv", "--format", "json").json()
    assert (totals["verdict"], totals["calibration"]["outcome"]) == ("fail", "fail")
    assert not write_index("out.csv", "page.html").ok
    page = Path("page.html").read_text()
    assert (page.count("<svg"), "the posterior is too narrow" in page) == (2, True)
    assert "<title>FAIL" in page


@pytest.mark.slow
def test_too_few_fits_do_not_pass_unless_the_truths_are_declared_fixed():
    _, truths = make_study(3, name="runs/draws_{}.npz", truth="runs/draws_{}.json")
    totals = batch(truth="{fit}.json", per_variable="variables.csv", min_ess=100)
    assert (totals.passed, totals.ok, totals.calibration.outcome) == (3, False, "inconclusive")
    rows = [row for row in read_variables("variables.csv") if row.rank is not None]
    assert [row.truth for row in rows] == truths["theta"].ravel().tolist()
    assert [row.rank for row in rows] == totals.calibration.ranks.ravel().tolist()
    assert batch(truth="draws_0.json", fixed_truth=True, min_ess=100).ok


@pytest.mark.slow
def test_a_bad_truth_names_its_fit_and_variable_and_spoils_no_other_row():
    causes = {
        '{"theta": [1, 2, 3]}': "the truth of theta has shape (3,)",
        '{"theta": [1, NaN]}': "the truth of theta[1] is nan",
        '{"theta": null}': "the truth of theta is missing",
        '{"theat": [1, 2]}': "there is a truth for theat",
        '{"theta": [1,': "line 1: it is not JSON",
        "[" * 100_000: "it is not JSON",
        "[1, 2]": "it is not an object",
        "": "no such file",
    }
    make_study(len(causes) + 2)
    for fit, text in enumerate(causes):
        Path(f"runs/sim_{fit}/truth.json").write_text(text)
    Path("runs/sim_7/truth.json").unlink()
    totals = batch()
    assert (totals.unreadable, len(totals.calibration.ranks)) == (len(causes), 2)
    for row, cause in zip(read_results("out.jsonl"), causes.values(), strict=False):
        assert row.reason.startswith(f"{row.path}/truth.json")
        assert cause in row.reason


@pytest.mark.slow
def test_a_truth_that_only_some_fits_have_is_a_doubt_until_it_is_excluded():
    make_study(2)
    Path("runs/sim_0/truth.json").write_text('{"theta": [0, 1], "y_rep": 1}')
    assert "no rank of y_rep in up to 1 fit" in repr(batch().calibration)
    Path("runs/sim_1/truth.json").write_text('{"theta": [1, 2], "seed": 1}')
    totals = batch(exclude=["y_rep", "seed", "theta[0]"])
    assert (totals.unreadable, totals.calibration.names) == (0, ("theta[1]",))
    assert "There is no seed to exclude." in next(read_results("out.jsonl")).notes


@pytest.mark.slow
def test_rows_hold_the_cost_and_the_next_step_and_one_option_lists_the_reruns(make_fit):
    for name in ("eight_schools", "eight_schools_centered"):
        shutil.copytree(EXAMPLES / name, f"runs/{name}")
    Path("runs/lost").mkdir()
    result = run("batch", "runs", "-o", "out.csv", "--threads", 1, "--rerun", "all")
    assert (result.status, result.out) == (2, "runs/eight_schools_centered\nruns/lost\n")
    good, bad, _ = read_results("out.csv")
    assert f"Next steps: {bad.next_step} 1, fix_run 1" in result.err
    assert bad.next_step == mixwell.diagnose(bad.files).next_step
    assert run("batch", "runs", "-o", "out.csv", "--rerun", "fix_run").out == "runs/lost\n"

    lines = [line for file in good.files for line in Path(file).read_text().splitlines()]
    steps = sum(int(line.split(",")[4]) for line in lines if line[0] not in "#l")
    seconds = sum(float(line.split()[1]) for line in lines if line.endswith("(Total)"))
    assert (good.gradients, good.seconds) == (steps, pytest.approx(seconds))
    assert good.ess_per_gradient == min(good.min_ess_bulk, good.min_ess_tail) / steps


def test_the_worst_fits_are_ranked_by_whichever_figure_is_worst():
    fine = {"chains": 4, "draws": 1000, "max_rhat": 1.005, "min_ess_bulk": 900, "divergences": 0}
    faults = {
        "mild": {"max_rhat": 1.02},
        "divergent": {"divergences": 2000},
        "slow": {"min_ess_tail": 30},
        "stuck": {"undefined": 1},
        "apart": {"max_rhat": 3},
    }
    rows = [FitRow(path, "fail", **fine | fault) for path, fault in faults.items()]
    write_rows(Path("out.csv"), FitRow, rows)
    worst = [row.path for row in check_fits("out.csv").worst]
    assert worst == ["stuck", "apart", "divergent", "slow", "mild"]


@pytest.mark.slow
@not_on_windows("has no permission bits")
def test_a_rerun_keeps_the_result_file_and_its_journal_private(make_fit):
    make_fit("runs/a")
    batch(truth=None)
    Path("out.jsonl").chmod(0o600)
    modes = set()
    batch(truth=None, progress=lambda *_: modes.add(Path("out.jsonl.partial").stat().st_mode))
    assert set(map(stat.S_IMODE, {*modes, Path("out.jsonl").stat().st_mode})) == {0o600}


@pytest.fixture
def released_runs():
    shutil.copytree(EXAMPLES / "eight_schools", "runs/good")
    shutil.copytree(EXAMPLES / "eight_schools_centered", "runs/bad")


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_result_file_of_the_release_is_brought_up_to_date(released_runs, suffix):
    out, variables = (shutil.copy(RELEASED / f"{s}.{suffix}", ".") for s in ("fits", "variables"))
    assert write_index(out, "page.html").fits == 4
    totals = batch(out, per_variable=variables, truth=None)
    assert (totals.reused, totals.fits, totals.archived) == (0, 4, 2)
    stored = list(read_results(RELEASED / f"fits.{suffix}"))
    for then, now in zip(stored, read_results(out), strict=True):
        if then.path in ("runs/bad", "runs/good"):
            assert (now.archived, now.next_step == "none") == (False, then.verdict == "pass")
        else:
            version = None if then.verdict == "unreadable" else "0.1.0"
            assert now == replace(then, archived=True, version=version)
    judged = {row.path for row in stored if row.verdict != "unreadable"}
    assert {row.path for row in read_variables(variables)} == judged


@pytest.mark.slow
def test_a_journal_of_the_release_opens_whole_and_its_fits_are_checked_again(released_runs):
    journal = Path(shutil.copy(RELEASED / "unfinished.jsonl.partial", "."))
    stored = [line.split("\t") for line in journal.read_text().splitlines()[1:]]
    with open_journal(Path("unfinished.jsonl")) as opened:
        entries = list(opened.entries())
    assert len(entries) == len(stored) == 4
    for (row, variables, _), (cells, packed, _) in zip(entries, stored, strict=True):
        assert json.loads(json.dumps(vars(row))).items() >= json.loads(cells).items()
        assert variables == packed

    shutil.copy(RELEASED / journal.name, ".")
    totals = batch("unfinished.jsonl", per_variable="variables.csv", truth=None)
    assert (totals.fits, totals.reused, totals.archived, journal.exists()) == (4, 0, 2, False)
