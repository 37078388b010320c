"""Kills, crashes and full disks, on real processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from mixwell.batch import check_fits, read_results
from support.systems import IS_WINDOWS

COMMAND = [sys.executable, "-m", "mixwell", "batch", "runs", "--threads", "1", "--out"]


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "status"), [("kill", 1 if IS_WINDOWS else -9), ("ctrl-c", 130)])
def test_a_stopped_batch_loses_and_repeats_no_row(make_fits, make_fit, until, stop, status):
    make_fits(6)
    make_fit("runs/stalls")
    stalls, journal = Path("stalls.log"), Path("out.csv.partial")
    with subprocess.Popen(
        [*COMMAND, "out.csv", "--per-variable", "variables.csv"],
        env=os.environ | {"MIXWELL_TEST_STALLS": str(stalls), "MIXWELL_TEST_CTRL_C": "cue"},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        child = int(until(lambda: stalls.exists() and stalls.read_text()))
        until(lambda: journal.read_text().count("\n") == 7)
        if stop == "kill":
            process.kill()
        else:
            Path("cue").touch()
        complaint = process.communicate(timeout=30)[1]
    assert process.returncode == status
    assert ("kept in" in complaint) == (stop == "ctrl-c")
    assert "Traceback" not in complaint
    assert until(lambda: has_ended(child))
    assert not Path("out.csv").exists()

    Path("runs/stalls").rename("runs/last")
    os.truncate(journal, journal.stat().st_size - 30)
    assert check_fits("runs", out="out.csv", per_variable="variables.csv", threads=1).reused == 5
    check_fits("runs", out="fresh.csv", per_variable="fresh_variables.csv", threads=1)
    assert Path("out.csv").read_text() == Path("fresh.csv").read_text()
    assert Path("variables.csv").read_text() == Path("fresh_variables.csv").read_text()
    assert not list(Path().glob("*.partial"))


@pytest.mark.slow
def test_rows_written_after_a_line_that_was_cut_short_are_kept(make_fits):
    make_fits(5)

    def stop_at(count):
        def progress(done, total):
            if done == count:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            check_fits("runs", out="out.csv", threads=1, progress=progress)

    stop_at(2)
    os.truncate("out.csv.partial", Path("out.csv.partial").stat().st_size - 9)
    stop_at(4)
    assert check_fits("runs", out="out.csv", threads=1).reused == 4


@pytest.mark.slow
@pytest.mark.parametrize("more", [0, 30], ids=["alone", "in a bundle"])
def test_a_fit_that_kills_its_process_spoils_no_other(make_fit, more):
    for name in ("a", "crashes", "prints", "z", *(f"z{number}" for number in range(more))):
        make_fit(f"runs/{name}")
    totals = check_fits("runs", out="out.csv", threads=1)
    assert (totals.passed, totals.unreadable, totals.worst[0].path) == (3 + more, 1, "runs/crashes")
    assert ("died" if IS_WINDOWS else "was killed") in totals.worst[0].reason


@pytest.mark.slow
@pytest.mark.parametrize("rows", [1.5, 6], ids=["for the journal", "for the result"])
def test_a_size_limit_gives_an_error_and_leaves_earlier_results_whole(make_fits, make_fit, rows):
    resource = pytest.importorskip("resource", reason="Windows has no limits on resources")
    make_fits(12)
    check_fits("runs", out="out.jsonl", threads=1)
    before = Path("out.jsonl").read_bytes()
    room = int(rows * len(before.splitlines()[1]))
    for name in "abc":
        make_fit(f"runs/{name}")
    result = subprocess.run(
        [*COMMAND, "out.jsonl"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2
    assert result.stderr.endswith("mixwell: out.jsonl: cannot write: File too large\n")
    assert Path("out.jsonl").read_bytes() == before
    totals = check_fits("runs", out="out.jsonl", threads=1)
    assert (totals.fits, totals.reused) == (15, 13 if rows < 3 else 15)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_full_disk_gives_an_error_and_leaves_earlier_results_whole(make_fits, make_fit, suffix):
    Path("disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=64k tmpfs disk"
    if not shutil.which("unshare") or subprocess.run([*private, mount]).returncode:
        pytest.skip("this system does not let a test mount a small disk of its own")
    paths = make_fits(3)
    check_fits("runs", out=f"out.{suffix}", threads=1)
    make_fit("runs/new")
    script = f"""{mount} && cp out.{suffix} disk
        head -c 64k /dev/zero > disk/filler 2> /dev/null
        truncate -s -4k disk/filler
        "$@" disk/out.{suffix}; status=$?; cp -r disk after; exit $status"""
    result = subprocess.run([*private, script, "sh", *COMMAND], capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.endswith(f"disk/out.{suffix}: cannot write: No space left on device\n")
    assert [row.path for row in read_results(f"after/out.{suffix}")] == paths
    assert len(list(Path("after").iterdir())) == 3
