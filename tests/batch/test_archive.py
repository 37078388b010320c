"""A stored row is never lost or made worse unless the user asks."""

import contextlib
import itertools
import os
import shutil
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mixwell
from mixwell.batch import check_fits, read_results, read_variables
from mixwell.batch._local import Machine
from support.command import run

pytestmark = pytest.mark.filterwarnings("ignore:.*will be judged again")


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    """Starting a process for each of these many small batches would take most of their time."""
    monkeypatch.setattr(Machine, "check", lambda _, job, fits, count: (job.check(f) for f in fits))


def batch(roots="runs", out="out.jsonl", **options):
    return check_fits(roots, out=out, per_variable="variables.csv", **options)


def stored(out="out.jsonl"):
    return list(read_results(out)), list(read_variables("variables.csv"))


def everything():
    return {path: path.read_bytes() for path in Path().glob("*.*")}


@pytest.fixture
def study(make_fit):
    for seed, name in enumerate("abc"):
        make_fit(f"runs/rep_{name}", seed=seed)
        Path(f"runs/rep_{name}/truth.json").write_text('{"mu": 0}')
    return {"truth": "truth.json", "fixed_truth": True}


def remove(pattern):
    for path in list(Path().glob(pattern)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize(
    ("purged", "archived"),
    [
        ("runs/rep_b", "b"),
        ("runs/rep_b/*.csv", "b"),
        ("runs/rep_b/chain_1.csv", "b"),
        ("runs/rep_b/chain_[123].csv", "b"),
        ("runs/rep_b/truth.json", "b"),
        ("runs/*/*.csv", "abc"),
        ("runs/*/truth.json", "abc"),
        ("runs/*", "abc"),
        ("runs", "abc"),
    ],
)
def test_a_purge_changes_nothing_but_the_mark(study, purged, archived, suffix):
    before = batch(out=(out := f"out.{suffix}"), **study)
    rows, variables = stored(out)
    remove(purged)
    expected = [replace(row, archived=row.path[-1] in archived) for row in rows]
    for _ in range(2):
        totals = batch(out=out, **study)
        assert stored(out) == (expected, variables)
        assert (totals.ok, totals.fits, totals.archived) == (True, 3, len(archived))
        assert totals.calibration["bias"] == before.calibration["bias"]
    assert {row.version for row in expected} == {mixwell.__version__}


def test_a_purge_does_not_hide_the_crashed_run_beside_it(make_fit):
    Path("runs/a/rep2").mkdir(parents=True)
    Path("runs/a/rep2/chain_1.csv").touch()
    make_fit("runs/a/rep1")
    make_fit("runs/b/rep1", seed=2)
    assert batch().unreadable == 1
    remove("runs/a/rep1")
    for _ in range(2):
        totals = batch()
        assert (totals.passed, totals.unreadable) == (2, 1)


@pytest.mark.parametrize(
    ("stem", "counted"), [("sim{}_chain", 3), ("m-2027010112000{}", 1)], ids=["fits", "attempts"]
)
def test_fits_that_take_turns_in_one_folder_all_keep_their_rows(make_fit, stem, counted):
    for number in range(3):
        remove("runs/*")
        make_fit("runs", seed=number, stem=stem.format(number))
        totals = batch()
    rows, variables = stored()
    assert (len(rows), len(variables), totals.fits) == (3, 6, counted)
    assert sorted(row.archived for row in rows) == [False, True, True]


def test_pruning_drops_the_row_and_its_variables(study):
    batch()
    remove("runs/rep_b")
    assert batch().archived == 1
    assert "Dropped 1 earlier row" in batch(prune=True).notes[0]
    assert [{row.path[-1] for row in rows} for rows in stored()] == [{"a", "c"}] * 2
    remove("runs")
    before = everything()
    assert run("batch", "runs", "-o", "out.jsonl", "--prune").status == 2
    assert everything() == before


def test_a_fit_that_is_moved_or_ignored_is_not_counted_from_the_archive(study):
    batch()
    Path("runs/rep_b").rename("runs/rep_d")
    assert (batch().fits, batch(ignore="rep_a").fits) == (3, 2)
    remove("runs/rep_c")
    assert batch(ignore="rep_c").archived == 1


def test_a_store_that_has_lost_chunks_keeps_its_row():
    zarr = pytest.importorskip("zarr")
    group = zarr.open_group("runs/fit.zarr").create_group("posterior")
    draws = np.random.default_rng(0).normal(size=(4, 500))
    group.create_array("mu", data=draws, chunks=(1, 500), dimension_names=("chain", "draw"))
    assert batch().ok
    remove("runs/fit.zarr/posterior/mu/c/2")
    totals = batch()
    assert (totals.ok, totals.archived) == (True, 1)


def test_a_damaged_fit_is_unreadable_and_its_verdict_stays_on_file(study, make_fit):
    batch()
    rows, variables = stored()
    Path("runs/rep_b/chain_2.csv").write_bytes(b"\0\1")
    for _ in range(2):
        totals = batch()
        assert (totals.fits, totals.unreadable) == (3, 1)
        now, kept = stored()
        assert (now[1], kept) == (replace(rows[1], archived=True), variables)
        assert (now[2].path, now[2].verdict) == ("runs/rep_b", "unreadable")
    make_fit("runs/rep_b", shift=3)
    assert (batch().failed, len(stored()[0])) == (1, 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--truth truht.json", "no fit has its file of true values"),
        ("--truth other.json", "there is a truth for nu"),
        ("--variables nu", "no fit can be judged"),
        ("--burnin 5000", "no fit can be judged"),
        ("--pattern {fit}.txt", "there are no fits"),
        ("--by size{n}/*", "matches the end of no fit's path"),
        ("--by {rep} --baseline x", "has no {method}"),
        ("--by {method} --baseline x --min-ess 9", "the methods are rep_a"),
        ("--by {bias}", "a column of the table"),
        ("--expect absent.txt", "absent.txt"),
        ("--expect runs/rep_a/truth.json", "names no path under runs"),
        ("--study runs/rep_a/chain_1.csv", "not the table of a study"),
        ("--study out.txt", "end its name in"),
    ],
)
def test_an_option_that_no_fit_can_meet_changes_nothing(study, options, cause):
    for folder in Path("runs").iterdir():
        (folder / "other.json").write_text('{"nu": 0}')
    batch(**study)
    before = everything()
    command = ["runs", "-o", "out.jsonl", "--per-variable", "variables.csv", "--exit-zero"]
    result = run("batch", *command, *options.split())
    assert (result.status, cause in result.err) == (2, True)
    assert everything() == before


def test_other_options_are_announced_before_any_fit_is_judged(study):
    batch(**study)
    before = everything()
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning) as raised:
        batch(min_ess=100)
    assert str(raised.value).startswith('3 stored fits will be judged again: --truth was "truth')
    assert everything() == before
    result = run("batch", "runs", "-o", "out.jsonl", "--min-ess", 100)
    assert "--min-ess was the default, and is now 100." in result.err
    assert run("batch", "runs", "-o", "out.jsonl", "--min-ess", 100).err == ""


def test_shards_keep_and_join_the_rows_of_purged_fits(make_fits):
    paths = make_fits(6)
    for _ in range(2):
        for number in (1, 2):
            check_fits("runs", out=f"{number}.csv", shard=f"{number}/2")
        remove("runs/fit_[23]")
    totals = check_fits("runs", out="all.csv", reuse=["1.csv", "2.csv"])
    assert totals.archived == 2
    assert sorted(row.path for row in read_results("all.csv")) == paths


def test_variables_outlive_a_result_file_that_was_deleted(study):
    batch()
    variables = set(stored()[1])
    remove("runs/rep_b")
    remove("out.jsonl")
    batch()
    assert set(stored()[1]) == variables


class Killed(BaseException):
    pass


class Model:
    """Holds the mean of each fit's whole draws on disk, and of the last that a batch has judged."""

    def __init__(self, rng, out):
        self.rng, self.out, self.on_disk, self.judged = rng, out, {}, {}
        self.clock = itertools.count(int(time.time()) - 1000)

    def put(self, path, text):
        path.write_text(text)
        os.utime(path, (next(self.clock),) * 2)

    def write(self, name):
        draws = self.rng.normal(size=(3, 40)).round(4)
        Path(name).mkdir(parents=True, exist_ok=True)
        for chain, values in enumerate(draws, 1):
            rows = "".join(f"{-value},{value}\n" for value in values)
            self.put(Path(name, f"chain_{chain}.csv"), f"lp__,mu\n{rows}")
        self.put(Path(name, "truth.json"), '{"mu": 0}')
        self.on_disk[name] = draws.mean()

    def purge(self, name):
        if name in self.on_disk:
            # Only a fit that has been judged whole can be told from its remains.
            is_known = self.judged.get(name) == self.on_disk.pop(name)
            remove(name + self.rng.choice(["", "/*.csv", "/chain_1.csv" if is_known else ""]))

    def damage(self, name):
        if self.on_disk.pop(name, None) is not None:
            self.put(Path(name, "chain_2.csv"), "\0\1")

    def kill(self, _):
        with contextlib.suppress(Killed):
            self.run(self.rng.integers(5))

    def run(self, lifetime):
        """Die after so many steps, each the check of a fit or the renaming of a finished file."""
        steps, check, rename = iter(range(lifetime)), Machine.check, Path.replace

        def step():
            if next(steps, None) is None:
                raise Killed

        def checking(*arguments):
            for checked in check(*arguments):
                step()
                if checked.row.path in self.on_disk:
                    self.judged[checked.row.path] = self.on_disk[checked.row.path]
                yield checked

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Machine, "check", checking)
            patch.setattr(Path, "replace", lambda *paths: step() or rename(*paths))
            limit = self.rng.choice([1, 2])
            batch(out=self.out, truth="truth.json", fixed_truth=True, min_ess=limit)

    def compare(self, _=None):
        self.run(1000)
        (rows, variables), expected = stored(self.out), pytest.approx(self.judged)
        verdicts = [row for row in rows if row.verdict != "unreadable"]
        assert len(verdicts) == len(self.judged)
        assert {row.path: row.calibration["mean"][0] for row in verdicts} == expected
        assert {row.path: row.mean for row in variables if row.variable == "mu"} == expected
        assert {row.path for row in verdicts if not row.archived} == set(self.on_disk)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(9))
def test_no_sequence_of_changes_and_kills_loses_a_row(seed):
    rng = np.random.default_rng(seed)
    model = Model(rng, f"out.{('jsonl', 'csv', 'parquet')[seed % 3]}")
    model.write("runs/fit_0")
    model.compare()
    actions = [
        *[model.write, model.kill] * 3,
        model.purge,
        model.purge,
        model.damage,
        model.compare,
    ]
    for _ in range(40):
        rng.choice(actions)(f"runs/fit_{rng.integers(6)}")
    model.compare()
