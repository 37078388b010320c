"""A real Dask scheduler and workers. The hooks refuse, and record, any address but 127.0.0.1."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from distributed import Client

import mixwell
from mixwell.batch import ClusterError, check_fits
from mixwell.io._discovery import found
from support.systems import needs_dask_cluster

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.file, self.hosts = folder / "scheduler.json", folder / "hosts.log"
        self.environment = os.environ | {
            "MIXWELL_TEST_HOSTS": str(self.hosts),
        }

    def start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        process = subprocess.Popen(
            [*command, "--scheduler-file", self.file], cwd=self.folder, env=self.environment
        )
        self.processes.append(process)
        return process

    def start_worker(self, name):
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder]
        return self.start("worker", "--name", name, *options)


@pytest.fixture
def dask(tmp_path_factory, until):
    cluster = Dask(tmp_path_factory.mktemp("dask"))
    try:
        cluster.scheduler = cluster.start("scheduler", "--port", "0")
        until(lambda: cluster.file.exists() and cluster.file.read_text().endswith("}"))
        cluster.address = json.loads(cluster.file.read_text())["address"]
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()
    assert set(cluster.hosts.read_text().splitlines()) == {"127.0.0.1"}


@pytest.mark.slow
@needs_dask_cluster
def test_a_cluster_that_loses_a_worker_gives_exactly_the_local_rows(
    dask, make_fits, make_fit, until
):
    victim, survivor = dask.start_worker("victim"), dask.start_worker("survivor")
    make_fits(90)
    make_fit("runs/crashes")
    make_fit("runs/broken")
    Path("runs/broken/chain_3.csv").write_bytes(b"\0")
    Path("truth.json").write_text('{"mu": 0}')
    study = {"truth": "../../truth.json", "fixed_truth": True}
    outputs = {"out": "local.csv", "per_variable": "local.jsonl", "study": "local.parquet"}
    local = check_fits("runs", **outputs, **study, threads=1)
    assert (local.passed, local.failed, local.unreadable) == (60, 30, 2)

    with Client(dask.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        workers = client.scheduler_info()["workers"]
        [address] = [address for address in workers if workers[address]["name"] == "victim"]
        killed_at = []

        def kill_while_busy(done, total):
            if done >= 20 and not killed_at and client.processing()[address]:
                victim.kill()
                killed_at.append(done)

        outputs = {"out": "dask.csv", "per_variable": "dask.jsonl", "study": "dask.parquet"}
        check_fits("runs", **outputs, **study, scheduler=client, progress=kill_while_busy)
        assert 20 <= killed_at[0] < 92
        assert len(client.nthreads()) == 1
        assert until(lambda: not psutil.Process(survivor.pid).children())
    assert Path("dask.csv").read_text() == Path("local.csv").read_text()
    assert Path("dask.jsonl").read_text() == Path("local.jsonl").read_text()
    assert Path("dask.parquet").read_bytes() == Path("local.parquet").read_bytes()
    assert local.study.columns()["estimates"] == [90]

    command = [sys.executable, "-m", "mixwell", "batch", "runs", "--out", "command.csv"]
    command += ["--truth", study["truth"], "--fixed-truth"]
    result = subprocess.run(
        [*command, "--scheduler-file", dask.file], env=dask.environment, capture_output=True
    )
    assert result.returncode == 2
    assert result.stdout.startswith(b"92 fits")
    assert Path("command.csv").read_text() == Path("local.csv").read_text()


@pytest.mark.slow
@needs_dask_cluster
def test_a_cluster_that_cannot_do_the_work_is_an_error_that_keeps_rows(
    dask, make_fits, monkeypatch
):
    make_fits(40)
    options = {"out": "out.csv", "scheduler": dask.address}
    with pytest.raises(ClusterError, match="no workers for 2 seconds"):
        check_fits("runs", **options, wait=2)

    dask.start_worker("only")
    with monkeypatch.context() as patch:
        patch.setattr("mixwell.batch._run.version", lambda: "99")
        with pytest.raises(ClusterError, match="but this is 99"):
            check_fits("runs", **options, wait=120)

    def kill_the_scheduler(done, total):
        if done == 5:
            dask.scheduler.kill()

    with pytest.raises(ClusterError, match="connection to the Dask scheduler was lost"):
        check_fits("runs", **options, wait=3, progress=kill_the_scheduler)
    assert 5 <= check_fits("runs", out="out.csv", threads=1).reused < 40


@pytest.mark.slow
@needs_dask_cluster
def test_workers_open_the_files_and_the_rows_stay_the_same(dask, make_fits, make_fit, monkeypatch):
    dask.start_worker("only")
    make_fits(12)
    for stem in "ab":
        make_fit("runs/flat", stem=f"{stem}_chain")
    for model in ("eight_schools", "eight_schools_centered"):
        shutil.copytree(mixwell.example(model), f"runs/stan/{model}")
    Path("runs/stan/eight_schools/data.json").write_text('{"J": 8}')
    Path("runs/whole").mkdir()
    for chain in (1, 2):
        rows = "".join(f"{chain},{draw % 7}\n" for draw in range(40))
        Path(f"runs/whole/part_{chain}.csv").write_text(f"chain,mu\n{rows}")
    make_fit("runs/with_an_empty_chain")
    Path("runs/with_an_empty_chain/chain_2.csv").write_text("")
    local = check_fits("runs", out="local.csv", threads=1)

    opened, identify = [], found.identify
    monkeypatch.setattr(found, "identify", lambda path: opened.append(path) or identify(path))
    monkeypatch.setattr("mixwell.batch._scouts.FILES_PER_TASK", 3)
    with Client(dask.address, set_as_default=False) as client:
        client.wait_for_workers(1, timeout=120)
        remote = check_fits("runs", out="dask.csv", scheduler=client)
    assert Path("dask.csv").read_text() == Path("local.csv").read_text()
    assert remote.skipped == local.skipped
    # The first task's files, the chain labels of whole tables, and the one doubtful file.
    assert opened == [
        *(f"runs/fit_0/chain_{chain}.csv" for chain in (1, 2, 3)),
        *("runs/whole/part_1.csv", "runs/whole/part_2.csv", "runs/with_an_empty_chain/chain_2.csv"),
    ]


def test_a_batch_with_nothing_new_needs_no_cluster(make_fits, monkeypatch):
    make_fits(2)
    check_fits("runs", out="out.csv", threads=1)
    monkeypatch.setattr("mixwell.batch._scouts.FILES_PER_TASK", 4)
    assert check_fits("runs", out="out.csv", scheduler_file="dask.json", wait=0.1).reused == 2


@needs_dask_cluster
def test_a_scheduler_that_is_not_there_is_an_error_and_no_hang(make_fit):
    make_fit("runs/a")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ClusterError, match=f"cannot reach a Dask scheduler at {address}"):
            check_fits("runs", out="out.csv", scheduler=address, wait=0.2)
    with pytest.raises(ClusterError, match=r"dask\.json: No such file"):
        check_fits("runs", out="out.csv", scheduler_file="dask.json", wait=0.1)
    Path("dask.json").write_text("[]")
    with pytest.raises(ClusterError, match="not a file from 'dask scheduler"):
        check_fits("runs", out="out.csv", scheduler="dask.json", wait=0.1)
