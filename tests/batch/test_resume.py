import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from mixwell import InputError
from mixwell._base.errors import WriteError
from mixwell._base.system import change_time
from mixwell.batch import check_fits, read_results, read_variables
from mixwell.batch._fits import Fit, Shard, file_states
from support.reading import DATA
from support.systems import link, make_pipe


def batch(roots="runs", out="out.jsonl", **options):
    return check_fits(roots, out=out, threads=1, **options)


def verdicts(out="out.jsonl"):
    return {row.path: row.verdict for row in read_results(out)}


@pytest.mark.slow
def test_a_rerun_reads_only_what_is_new_or_changed_and_prunes_what_is_gone(make_fit):
    for name in ("changed", "gone", "kept", "shrunk"):
        make_fit(f"runs/{name}")
    assert batch(per_variable="variables.csv").passed == 4
    make_fit("runs/changed", shift=3)
    make_fit("runs/new")
    shutil.rmtree("runs/gone")
    Path("runs/shrunk/chain_1.csv").unlink()
    totals = batch(per_variable="variables.csv", prune=True)
    assert (totals.fits, totals.reused, totals.failed) == (4, 1, 1)
    assert totals.notes == ("Dropped 1 earlier row whose fit is gone, starting with runs/gone.",)
    batch(out="fresh.jsonl", per_variable="fresh.csv")
    assert Path("out.jsonl").read_text() == Path("fresh.jsonl").read_text()
    assert Path("variables.csv").read_text() == Path("fresh.csv").read_text()


def test_a_fit_is_checked_again_when_only_its_gradients_change():
    folder = shutil.copytree(DATA / "stan/with_side_files", Path("runs/fit"))
    assert [batch().reused, batch().reused] == [0, 1]
    shutil.copy(folder / "latent_1.csv", folder / "latent_2.csv")
    assert batch().reused == 0
    (folder / "latent_2.csv").unlink()
    assert batch().reused == 0


def test_a_change_that_keeps_size_and_modification_time_is_seen(until):
    Path("fit.zarr/mu").mkdir(parents=True)
    chunk = Path("fit.zarr/mu/0")
    chunk.write_text("1")
    before, status = file_states(("fit.zarr",)), chunk.stat()
    changed = change_time(str(chunk), status)

    def overwrite():
        chunk.write_text("2")
        os.utime(chunk, ns=(status.st_atime_ns, status.st_mtime_ns))
        return change_time(str(chunk), chunk.stat()) != changed

    until(overwrite)
    assert file_states(("fit.zarr",)) != before


@pytest.mark.slow
def test_other_options_or_another_version_check_again(make_fit, monkeypatch):
    make_fit("runs/a")
    batch()
    assert batch(min_ess=400.0, burnin="0", chains=None, memory="1GB").reused == 1
    totals = batch(min_ess=np.int64(5000))
    assert (totals.reused, totals.failed) == (0, 1)
    monkeypatch.setattr("mixwell.batch._run.version", lambda: "99")
    assert batch(min_ess=5000).reused == 0


@pytest.mark.slow
def test_variables_that_are_missing_or_cut_short_are_made_again(make_fits):
    make_fits(3)
    batch()
    assert batch(per_variable="variables.csv").reused == 0
    whole = Path("variables.csv").read_text()
    Path("variables.csv").write_text("".join(whole.splitlines(keepends=True)[:-1]))
    assert batch(per_variable="variables.csv").reused == 2
    assert Path("variables.csv").read_text() == whole


@pytest.mark.slow
def test_a_fit_that_changes_while_it_is_read_does_not_pass(make_fit):
    make_fit("runs/grows")
    assert batch().failures == {"incomplete": 1}
    assert batch(allow_unfinished=True).warned == 1
    assert batch(allow_unfinished=True, strict=True).failed == 1


@pytest.mark.parametrize(
    "target", ["runs/a/chain_1.csv", "notes.csv", "link.csv", "runs/a/chain_5.csv"]
)
@pytest.mark.parametrize("option", ["out", "per_variable"])
def test_an_input_or_an_unrelated_file_is_never_overwritten(make_fit, target, option):
    make_fit("runs/a")
    Path("notes.csv").write_text("path,verdict\nmine,keep\n")
    if target == "link.csv":
        link(target, "runs/a/chain_2.csv")
    Path("runs/a/chain_5.csv").touch()
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    with pytest.raises(InputError, match="write to another file"):
        batch(**{option: target})
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_an_unrelated_file_in_the_place_of_the_journal_is_kept(make_fit):
    make_fit("runs/a")
    Path("out.jsonl.partial").write_text("half a download")
    with pytest.raises(WriteError, match="in the way"):
        batch()
    assert Path("out.jsonl.partial").read_text() == "half a download"


@pytest.mark.parametrize("out", ["no/folder.csv", "loop.csv", "pipe.csv"])
def test_an_output_that_cannot_be_written_is_named_before_any_work(make_fit, out):
    make_fit("runs/a")
    if out == "loop.csv":
        link(out, out)
    elif out == "pipe.csv":
        make_pipe("pipe.csv.partial")
    with pytest.raises(WriteError, match=Path(out).name):
        batch(out=out, progress=lambda *_: pytest.fail("the batch started"))


@pytest.mark.slow
def test_results_with_a_column_added_by_hand_are_kept(make_fit):
    make_fit("runs/a")
    batch(out="out.csv")
    Path("out.csv").write_text(Path("out.csv").read_text().replace("\n", ",comment\n"))
    with pytest.raises(InputError, match="does not write: comment"):
        batch(out="out.csv")


@pytest.mark.slow
def test_rows_of_other_roots_are_not_overwritten(make_fit, monkeypatch):
    make_fit("runs/a")
    make_fit("runs/b")
    batch("runs/a")
    with pytest.raises(InputError, match="runs/a, which is not under these roots"):
        batch("runs/b")
    assert batch(["runs/b", "runs/a"]).reused == 1
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir("runs")
        with pytest.raises(InputError, match="not under these roots"):
            batch("b", out="../out.jsonl")
    shutil.rmtree("runs/a")
    assert batch("runs/b").archived == 1


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_results_under_a_root_are_not_taken_for_fits(make_fit, suffix):
    make_fit("runs/a")
    options = {"out": f"runs/mcmc.{suffix}", "per_variable": f"runs/a/draws_summary.{suffix}"}
    options |= {"by": "{name}", "study": f"runs/study.{suffix}"}
    batch(**options)
    assert batch(**options).reused == 1
    assert batch(reuse=options["out"]).reused == 1
    assert verdicts() == {"runs/a": "pass"}


@pytest.mark.slow
def test_a_second_batch_on_one_file_is_refused(make_fit):
    make_fit("runs/a")

    def intrude(done, total):
        for options in ({}, {"out": "other.csv", "per_variable": "variables.csv"}):
            with pytest.raises(WriteError, match="another batch is writing"):
                batch(**options)

    assert batch(per_variable="variables.csv", progress=intrude).passed == 1
    assert sorted(map(str, Path().iterdir())) == ["out.jsonl", "runs", "variables.csv"]


@pytest.mark.slow
def test_an_output_that_appears_meanwhile_is_kept(make_fit):
    make_fit("runs/a")
    with pytest.raises(WriteError, match="something else wrote to it"):
        batch(progress=lambda done, total: done and Path("out.jsonl").write_text("theirs"))
    assert Path("out.jsonl").read_text() == "theirs"


@pytest.mark.parametrize("first", [0, 1])
def test_shards_counted_from_zero_or_one_share_the_fits_evenly(first):
    fits = [Fit(f"runs/fit_{index}", ()) for index in range(2000)]
    holds = np.array([[*map(Shard.parse(f"{first + i}/5").holds, fits)] for i in range(5)])
    assert (holds.sum(axis=0) == 1).all()
    # Four standard deviations of a binomial count.
    assert abs(holds.sum(axis=1) - 400).max() < 72


@pytest.mark.slow
def test_shards_merge_into_the_rows_of_one_run_and_a_lost_shard_is_made_up(make_fits):
    make_fits(12)
    batch(out="whole.csv", per_variable="whole.jsonl")
    sizes = [
        batch(out=f"{i}.csv", per_variable=f"{i}.parquet", shard=f"{i}/3").fits for i in (1, 2)
    ]
    with pytest.raises(InputError, match="not in this shard"):
        batch(out="1.csv", shard="2/3")
    shards = ["1.csv", "2.csv", "1.parquet", "2.parquet"]
    assert 0 < batch(per_variable="all.csv", reuse=shards).reused == sum(sizes) < 12
    assert list(read_results("out.jsonl")) == list(read_results("whole.csv"))
    assert list(read_variables("all.csv")) == list(read_variables("whole.jsonl"))


def test_a_shard_without_fits_says_so(make_fit):
    make_fit("runs/a")
    totals = batch(shard="1/1000")
    assert (totals.fits, totals.notes) == (0, ("This shard holds none of the 1 fit found.",))
    assert verdicts() == {}
