import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import mixwell
from mixwell import InputError, ReadError
from mixwell._cli import main
from mixwell.batch import check_fits, read_results, read_variables
from support.systems import link, not_on_windows

EXAMPLES = Path(__file__).parents[2] / "examples"


def batch(roots="runs", out="out.jsonl", **options):
    check_fits(roots, out=out, threads=1, **options)
    return {row.path: row for row in read_results(out)}


@pytest.mark.slow
def test_rows_hold_the_figures_of_r_posterior_and_of_diagnose():
    roots = [EXAMPLES / "eight_schools_centered", EXAMPLES / "eight_schools"]
    bad, good = batch(roots, per_variable="variables.csv").values()
    assert (bad.verdict, bad.divergences, bad.chains, bad.draws) == ("fail", 59, 4, 1000)
    assert bad.reason.startswith("A funnel: as tau falls")
    assert (good.verdict, good.reason, good.divergences, good.undefined) == ("pass", None, 0, 0)
    summary = mixwell.diagnose(roots[0]).summary
    assert bad.max_rhat == summary["rhat"].max()
    assert bad.min_ess_tail == summary["ess_tail"].min()
    rows = {row.variable: row for row in read_variables("variables.csv") if row.path == bad.path}
    assert tuple(rows) == summary.names
    assert vars(rows["tau"]).items() >= summary.row("tau").items()
    assert rows["tau"].ess_bulk == pytest.approx(173, abs=0.5)


@pytest.mark.slow
def test_the_exit_status_is_the_worst_verdict(make_fit, capsys):
    command = ["batch", "runs", "--out", "out.csv", "--threads", "1"]
    make_fit("runs/good")
    assert main(command) == 0
    make_fit("runs/shifted", shift=3)
    assert main(command) == 1
    make_fit("runs/broken")
    Path("runs/broken/chain_2.csv").write_text("lp__,mu\n1,2\n3,4,5\n6,7\n")
    capsys.readouterr()
    assert main(command) == 2
    printed = capsys.readouterr().out
    assert printed.startswith("3 fits: 1 passed, 1 failed, 1 unreadable\n")
    assert "runs/shifted" in printed
    assert "runs/broken/chain_2.csv, line 3" in printed
    assert main([*command, "--format", "json"]) == 2
    totals = json.loads(capsys.readouterr().out)
    assert (totals["schema"], totals["verdict"], totals["reused"]) == (1, "unreadable", 2)
    assert [row["path"] for row in totals["worst"]] == ["runs/broken", "runs/shifted"]


@pytest.mark.slow
def test_chains_catches_a_missing_chain(make_fit):
    make_fit("runs/short", chains=3)
    make_fit("runs/whole")
    assert [row.failures for row in batch(chains=4).values()] == [("chain_count",), ()]


@pytest.mark.slow
def test_a_variable_without_figures_is_counted_and_a_constant_hides_nothing():
    x = np.random.default_rng(0).normal(size=(4, 400, 3))
    x[0, 0, 0], x[:, :, 1] = np.nan, 7
    np.save("draws.npy", x)
    row = batch("draws.npy")["draws.npy"]
    assert (row.verdict, row.undefined, row.divergences) == ("fail", 1, None)
    assert row.max_rhat == mixwell.rhat(x[:, :, 2])


@pytest.mark.slow
def test_superchains_report_the_figures_that_their_verdict_rests_on():
    x = np.random.default_rng(0).normal(size=(256, 3, 2))
    x[:32, :, 1] += 5
    table = np.column_stack([np.arange(256).repeat(3), x.reshape(-1, 2)])
    np.savetxt("draws.csv", table, "%.17g", ",", header="chain,a,b", comments="")
    totals = check_fits("draws.csv", out="out.csv", per_variable="variables.csv", superchains=8)
    expected = mixwell.diagnose(x, superchains=8).summary["rhat_nested"].tolist()
    assert (totals.worst[0].max_rhat_nested, totals.worst[0].undefined) == (max(expected), 0)
    assert [row.rhat_nested for row in read_variables("variables.csv")] == expected
    assert f"{max(expected):.3f}" in repr(totals)


@pytest.mark.slow
def test_fits_are_named_by_their_own_folder_or_else_their_first_file(make_fit):
    make_fit("runs/alone")
    make_fit("runs/pair", stem="a_chain")
    make_fit("runs/pair", stem="b_chain")
    names = ["runs/alone", "runs/pair/a_chain_1.csv", "runs/pair/b_chain_1.csv"]
    assert list(batch("./runs/")) == names


@pytest.mark.slow
def test_chain_files_named_one_by_one_are_grouped(make_fit):
    make_fit("runs/a", shift=3)
    Path("runs/a/README.md").write_text("About this fit.")
    totals = check_fits(sorted(Path("runs/a").iterdir()), out="out.jsonl")
    assert (totals.fits, totals.failed, totals.worst[0].chains) == (1, 1, 4)
    assert "README.md" in totals.notes[0]


@pytest.mark.slow
def test_overlapping_roots_and_links_give_each_fit_once(make_fit):
    make_fit("runs/a")
    make_fit("runs/b", chains=1)
    link("link", "runs")
    check_fits(["runs", "runs/a", "runs/b", "link", Path("runs").absolute()], out="out.jsonl")
    assert [row.path for row in read_results("out.jsonl")] == ["runs/a", "runs/b"]


@pytest.mark.slow
def test_fits_whose_files_are_links_into_one_store_stay_separate(make_fit):
    make_fit("store")
    for name in "ab":
        Path("runs", name).mkdir(parents=True)
        for chain in Path("store").iterdir():
            link(Path("runs", name, chain.name), chain.absolute())
    assert list(batch()) == ["runs/a", "runs/b"]


@pytest.mark.slow
def test_nothing_to_check_never_passes(make_fit):
    Path("empty").mkdir()
    for roots in ("empty", []):
        with pytest.raises(InputError, match="no fits under"):
            batch(roots)
    make_fit("runs/a")
    with pytest.raises(ReadError, match="typo: no such file"):
        batch(["runs", "typo"])
    assert sorted(map(str, Path().iterdir())) == ["empty", "runs"]
    assert [row.verdict for row in batch(["empty", "runs"]).values()] == ["unreadable", "pass"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "out.txt"}, "end its name in"),
        ({"per_variable": "./out.jsonl"}, "its own file"),
        ({"roots": ""}, "roots is ''"),
        ({"burnin": "half"}, "burnin is 'half'"),
        ({"memory": "lots"}, "memory is 'lots'"),
        ({"variables": [1]}, "variables is"),
        ({"min_es": 1}, "no limit 'min_es'"),
        ({"shard": "5/4"}, "shard is '5/4'"),
        ({"shard": "0/0"}, "shard is"),
        ({"shard": "/4"}, "shard is"),
        ({"scheduler": ""}, "scheduler is ''"),
        ({"wait": 0}, "wait is 0"),
    ],
)
def test_a_bad_argument_is_one_error_before_any_work(make_fit, options, message):
    make_fit("runs/a")
    with pytest.raises(InputError, match=message):
        batch(**options)
    assert list(Path().iterdir()) == [Path("runs")]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
@not_on_windows("allows no such names")
def test_odd_names_stay_text_and_resume(make_fit, suffix):
    for name in ("=1+1", "a\x1b[2J\nb", os.fsdecode(b"\xff")):
        make_fit(name, shift=3)
    options = {"out": f"out.{suffix}", "per_variable": f"variables.{suffix}", "threads": 1}
    assert "\x1b" not in repr(check_fits(".", **options))
    first = Path(options["out"]).read_bytes(), Path(options["per_variable"]).read_bytes()
    totals = check_fits(".", **options)
    assert (totals.failed, totals.reused, totals.notes) == (3, 3, ())
    assert first == (Path(options["out"]).read_bytes(), Path(options["per_variable"]).read_bytes())


@pytest.mark.slow
def test_rows_do_not_depend_on_processes_or_memory(make_fits):
    make_fits(7)
    check_fits("runs", out="one.csv", threads=1)
    check_fits("runs", out="three.csv", threads=3)
    check_fits("runs", out="small.csv", threads=3, memory="10kB")
    assert Path("one.csv").read_text() == Path("small.csv").read_text()
    assert Path("one.csv").read_text() == Path("three.csv").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(("memory", "processes"), [("1GB", 2), ("50MB", 1)])
def test_processes_keep_to_the_cores_and_the_memory_and_end_with_the_batch(
    make_fits, memory, processes
):
    make_fits(6)
    this, seen = psutil.Process(), set()
    others = set(this.children())
    check_fits(
        "runs",
        out="out.csv",
        threads=2,
        memory=memory,
        progress=lambda *_: seen.update(this.children()),
    )
    assert len(seen - others) == processes
    assert set(this.children()) <= others


@pytest.mark.slow
def test_a_script_needs_no_main_guard_and_loads_no_extra(make_fit):
    make_fit("runs/a")
    Path("script.py").write_text(
        "import sys, mixwell\n"
        "print(mixwell.batch.check_fits('runs', out='out.csv').passed)\n"
        "print({'dask', 'distributed', 'pyarrow', 'scipy'} & set(sys.modules))\n"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "1\nset()\n"


@pytest.mark.slow
def test_every_shared_set_gets_the_verdict_of_diagnose(shared_data):
    shutil.copytree(shared_data, "runs")
    rows = batch()
    for expected in Path("runs").rglob("expected.json"):
        if expected.parent.name != "mixed_thin":
            row = rows[expected.parent.as_posix()]
            assert row.chains == json.loads(expected.read_text())["chains"]
            assert row.verdict == mixwell.diagnose(row.files).verdict
    for refusal in Path("runs").rglob("refusal.json"):
        assert rows[refusal.parent.as_posix()].verdict == "unreadable"
