"""What differs between systems, through the installed command wherever a user would meet it."""

import importlib
import json
import os
import platform
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import mixwell
from mixwell import _core
from mixwell._base import system
from mixwell._base.errors import WriteError
from mixwell._base.files import replacing
from mixwell.batch import check_fits, list_fits, read_results
from support.command import EXAMPLES, run
from support.stan_files import chain, write_fit
from support.systems import only_on_windows

COMMAND = [sys.executable, "-m", "mixwell"]
VALUES = np.random.default_rng(3).normal(size=(4, 300, 2))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_widest_instruction_set_that_numpy_finds_is_chosen(monkeypatch):
    internals = "numpy._core" if np.__version__ >= "2" else "numpy.core"
    cpu_features = importlib.import_module(f"{internals}._multiarray_umath").__cpu_features__
    expected = "portable"
    if platform.machine().lower() in ("x86_64", "amd64") and cpu_features["AVX2"]:
        has_avx512 = cpu_features["AVX512_SKX"] and cpu_features["AVX512VPOPCNTDQ"]
        expected = "avx512" if has_avx512 else "avx2"
    assert _core.instruction_sets()[-1] == expected
    monkeypatch.delenv("MIXWELL_ISA", raising=False)
    assert f"({expected} kernels)" in subprocess.check_output([*COMMAND, "--version"], text=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fit", "status", "opening"),
    [("eight_schools", 0, b"PASS"), ("eight_schools_centered", 1, b"FAIL")],
)
def test_the_readmes_checks(fit, status, opening):
    done = subprocess.run([*COMMAND, "check", EXAMPLES / fit], capture_output=True)
    assert (done.returncode, done.stdout[:4], done.stderr) == (status, opening, b"")


@pytest.mark.slow
def test_piped_output_is_utf8_with_plain_line_ends():
    Path("fit.csv").write_text(chain(VALUES[0], ["σ", "測"]), "utf-8")
    printed = subprocess.run(
        [*COMMAND, "summary", "fit.csv", "--format", "csv"], capture_output=True
    )
    assert b"\r" not in printed.stdout
    assert {"σ", "測"} <= {line.split(",")[0] for line in printed.stdout.decode().splitlines()}


@pytest.mark.parametrize("folder", ["fit", "fit [old]"])
def test_a_pattern_that_the_shell_left_is_expanded(folder):
    write_fit(Path(folder), VALUES)
    outcome = run("check", Path(folder, "chain_*.csv"))
    assert "4 chains of 300 draws" in outcome.out
    assert outcome == run("check", *sorted(Path(folder).iterdir()))


def test_a_file_whose_name_is_like_a_pattern_stands_for_itself():
    Path("fit[1].csv").write_text(chain(VALUES[0]))
    Path("fit1.csv").write_text(chain(VALUES[0, :200]))
    assert "300 draws" in run("check", "fit[1].csv").out


def test_a_pattern_that_matches_nothing_is_a_missing_file_or_one_to_wait_for():
    outcome = run("check", "chain_*.csv")
    assert outcome.status == 2
    assert "chain_*.csv: no such file or directory" in outcome.err
    outcome = run("watch", "chain_*.csv", "--timeout", "0.02")
    assert json.loads(outcome.out.splitlines()[-1])["state"] == "timeout"


def test_fits_are_named_with_slashes_however_the_root_and_pattern_are_spelt():
    write_fit(Path("runs/small/a"), VALUES)
    write_fit(Path("runs/small/b"), VALUES, data="other.json")
    for pattern in (None, str(Path("{fit}/chain_{chain}.csv"))):
        fits = list_fits(Path("runs/small"), pattern=pattern).fits
        assert [fit.files[0] for fit in fits] == [f"runs/small/{fit}/chain_1.csv" for fit in "ab"]


@pytest.mark.slow
def test_a_killed_batch_holds_its_lock_until_then_and_is_resumed():
    write_fit(Path("runs/fit_0"), VALUES)
    for number in range(1, 12):
        shutil.copytree("runs/fit_0", f"runs/fit_{number}")
    program = """if True:
        import sys
        from mixwell.batch import check_fits
        def progress(done, total):
            if done == 5:
                print(flush=True)
                sys.stdin.read()
        check_fits("runs", out="out.csv", threads=2, progress=progress)"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as batch:
        assert batch.stdout.readline()
        with pytest.raises(WriteError, match="another batch is writing to it"):
            check_fits("runs", out="out.csv")
        batch.kill()
    assert not Path("out.csv").exists()
    command = [*COMMAND, "batch", "runs", "--out", "out.csv", "--format", "json"]
    totals = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    assert (totals["fits"], totals["reused"], totals["unreadable"]) == (12, 5, 0)
    assert [row.path for row in read_results("out.csv")] == [f"runs/fit_{n}" for n in range(12)]
    assert sorted(path.name for path in Path().iterdir()) == ["out.csv", "runs"]


@pytest.mark.slow
def test_a_watch_follows_the_files_that_come_to_match_its_pattern():
    command = [*COMMAND, "watch", "chain_*.csv", "--chains", "4", "--interval", "0.05"]
    with subprocess.Popen([*command, "--timeout", "2m"], stdout=subprocess.PIPE) as watch:
        assert json.loads(watch.stdout.readline())["state"] == "waiting"
        texts = [chain(values, seed=seed).encode() for seed, values in enumerate(VALUES)]
        for start in range(0, max(map(len, texts)), 4999):
            for number, text in enumerate(texts):
                with Path(f"chain_{number}.csv").open("ab") as file:
                    file.write(text[start : start + 4999])
            time.sleep(0.05)
        last = json.loads(watch.stdout.readlines()[-1])
    assert (watch.returncode, last["state"], last["check"]["verdict"]) == (0, "met", "pass")


def test_a_file_that_is_being_watched_can_be_deleted():
    Path("chain.csv").write_bytes(b"one\r\ntwo")
    with system.open_unobtrusively("chain.csv") as file:
        Path("chain.csv").unlink()
        assert system.read_at(file.fileno(), 9, 2) == b"e\r\ntwo"


def test_the_change_time_moves_when_the_modification_time_is_set_back():
    (path := Path("chain.csv")).write_text("old")
    status = path.stat()
    before = system.change_time("chain.csv", status)
    time.sleep(0.05)
    path.write_text("new")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert system.change_time("chain.csv", path.stat()) > before


def test_a_file_is_replaced_once_a_brief_reader_has_closed_it():
    (target := Path("out.txt")).write_text("old")
    closing = threading.Timer(0.1, target.open().close)
    with replacing(target) as temporary:
        temporary.write_text("new")
        closing.start()
    closing.join()
    assert target.read_text() == "new"


@pytest.mark.slow
@only_on_windows
def test_a_file_that_stays_open_elsewhere_is_kept_and_the_error_says_why():
    (target := Path("out.txt")).write_text("old")
    with target.open(), pytest.raises(WriteError, match="open in another"), replacing(target):
        pass
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_a_fit_beyond_the_memory_budget_is_read_through_a_scratch_file():
    write_fit(Path("fit"), VALUES)
    np.save("fit.npy", VALUES)
    for path in ("fit", "fit.npy"):
        table = mixwell.summary(mixwell.read(path, memory=2000), threads=2)
        np.testing.assert_array_equal(table["rhat"][-2:], mixwell.rhat(VALUES))
