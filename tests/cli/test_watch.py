"""`mixwell watch` as a process, beside a process that writes."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from support.command import EXAMPLES, run
from support.stan_files import chain
from support.systems import not_on_windows

WATCH = [sys.executable, "-m", "mixwell", "watch"]
# It cuts its writes in mid-row, and holds back the ends of the files until its input closes.
WRITER = """
import pathlib, sys, time
source, target = map(pathlib.Path, sys.argv[1:])
target.mkdir()
files = [(path.read_bytes(), open(target / path.name, "wb", 0)) for path in source.iterdir()]
for start in range(0, 60_000, 997):
    for text, file in files:
        file.write(text[start : start + 997])
    time.sleep(0.01)
sys.stdin.read()
"""


@pytest.mark.slow
def test_it_follows_a_writer_process_and_leaves_it_running(tmp_path):
    (source := tmp_path / "source").mkdir()
    # Seeds 0 to 3 make the sampler's own columns.
    for seed, values in enumerate(np.random.default_rng(9).normal(size=(4, 2000, 2))):
        (source / f"chain_{seed}.csv").write_text(chain(values, seed=seed))
    options = ["--ess", "1000", "--chains", "4", "--interval", "0.02", "--timeout", "1m"]
    with subprocess.Popen([*WATCH, tmp_path / "out", *options], stdout=subprocess.PIPE) as watch:
        assert json.loads(watch.stdout.readline())["state"] == "waiting"
        command = [sys.executable, "-c", WRITER, source, tmp_path / "out"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as writer:
            *earlier, last = map(json.loads, watch.stdout)
            assert (watch.wait(), writer.poll()) == (0, None)
    assert writer.returncode == 0
    assert not any(line["final"] for line in earlier)
    assert (last["schema"], last["state"], last["check"]["verdict"]) == (1, "met", "pass")
    assert min(last["check"]["ess_bulk"], last["check"]["ess_tail"]) >= 1000


@pytest.mark.slow
@not_on_windows("has no pseudo-terminals")
def test_a_terminal_gets_the_table():
    reader, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30"}
    command, page = [*WATCH, EXAMPLES / "eight_schools", "--existing"], b""
    with subprocess.Popen(command, stdout=terminal, env=environment) as watch:
        os.close(terminal)
        while b"worst variables" not in page:
            page += os.read(reader, 4096)
    os.close(reader)
    assert watch.returncode == 0
    assert b"MET" in page
    assert b"1,000 of 1,000" in page


@pytest.mark.parametrize(
    ("fit", "options", "status", "state"),
    [
        ("eight_schools", "--rule Relative_SD --epsilon 0.2 --confidence 0.9", 0, "met"),
        ("eight_schools", "--rule multivariate --epsilon 0.2 --var mu,tau", 0, "met"),
        ("eight_schools", "--rule fixed-width --epsilon 0.001", 1, "finished"),
        ("eight_schools", "--ess 1e5", 1, "finished"),
        ("eight_schools_centered", "--ess 10", 1, "finished"),
        ("absent", "--stall 0.02 --interval 0.01", 1, "stalled"),
        ("absent", "--timeout 0.02s --interval 1h", 1, "timeout"),
    ],
)
def test_exit_status_and_last_line(fit, options, status, state):
    outcome = run("watch", EXAMPLES / fit, "--existing", *options.split())
    assert (outcome.status, json.loads(outcome.out.splitlines()[-1])["state"]) == (status, state)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--rule fixed-width", "needs --epsilon"),
        ("--epsilon 0.1", "give --rule too"),
        ("--rule relative-sd --confidence 95", "--confidence is 95"),
        ("--stall soon", "not a time"),
        ("--ess -1", "ess is -1"),
        ("--burnin 100%", "burn-in of 100%"),
        ("--memory lots", "memory is 'lots'"),
    ],
)
def test_bad_usage_is_refused_before_any_waiting(options, message):
    outcome = run("watch", "absent.csv", "--timeout", "1", *options.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
