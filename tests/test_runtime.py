"""Threads, forks, signals and memory. Each risky case runs in a process of its own."""

import os
import subprocess
import sys
import sysconfig
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import mixwell
from mixwell._base import cgroups
from mixwell._base import threads as thread_limits
from mixwell._base.threads import resolve_threads
from support.reading import written
from support.stan_files import write_fit
from support.systems import not_on_windows

IS_FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux process details")
unsanitized = pytest.mark.skipif(
    "san" in os.environ.get("LD_PRELOAD", ""), reason="sanitizers change how memory is used"
)


def run_python(program, **options):
    source = "import numpy as np, mixwell\n" + textwrap.dedent(program)
    done = subprocess.run(
        [sys.executable, "-c", source], capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, 8),
        ({"SLURM_CPUS_PER_TASK": "3"}, 3),
        ({"SLURM_CPUS_PER_TASK": "3", "OMP_NUM_THREADS": "2,4"}, 2),
        ({"OMP_NUM_THREADS": "64"}, 8),
        ({"OMP_NUM_THREADS": "many", "SLURM_CPUS_PER_TASK": "0"}, 8),
    ],
)
def test_default_threads_keep_to_what_the_job_was_given(monkeypatch, environment, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(os, "environ", environment)
    monkeypatch.setattr(thread_limits, "_quota", lambda: 8)
    assert resolve_threads(None) == expected


def test_default_threads_keep_to_the_least_cpu_quota(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(cgroups, "cpu_limits", lambda: [5, 3])
    monkeypatch.setattr(thread_limits, "_quota", thread_limits._quota.__wrapped__)
    assert (resolve_threads(None), resolve_threads(6)) == (3, 6)


def test_limits_of_both_kinds_of_control_group_and_their_parents(tmp_path):
    groups = "5:cpuset:/other\n4:cpu,cpuacct:/pod/app\n3:memory:/job\n0::/slurm/step\n"
    membership = written(tmp_path / "cgroup", groups)
    files = {
        "memory/job/memory.limit_in_bytes": "700",
        "slurm/step/memory.max": "max",
        "slurm/memory.max": "900",
        "cpu,cpuacct/pod/app/cpu.cfs_quota_us": "-1",
        "cpu,cpuacct/pod/app/cpu.cfs_period_us": "100000",
        "cpu,cpuacct/pod/cpu.cfs_quota_us": "400000",
        "cpu,cpuacct/pod/cpu.cfs_period_us": "100000",
        "slurm/step/cpu.max": "max 100000",
        "slurm/cpu.max": "150000 100000",
        "cpu.max": "20000 100000",
    }
    for name, content in files.items():
        written(tmp_path / name, content + "\n")
    assert list(cgroups.memory_limits(membership, tmp_path)) == [700, 900]
    assert list(cgroups.cpu_limits(membership, tmp_path)) == [4, 2, 1]
    assert list(cgroups.cpu_limits(tmp_path / "absent", tmp_path)) == []


@pytest.mark.parametrize("listed", ["cpu,cpuacct", "cpuacct,cpu"])
@pytest.mark.parametrize("folder", ["cpu,cpuacct", "cpuacct,cpu", "cpu"])
def test_a_quota_is_found_whatever_the_order_of_the_controllers(tmp_path, listed, folder):
    membership = written(tmp_path / "cgroup", f"5:cpuset:/job\n4:{listed}:/job\n")
    for name, quota in (("cpuset", "100"), (folder, "300")):
        written(tmp_path / name / "job/cpu.cfs_quota_us", quota)
        written(tmp_path / name / "job/cpu.cfs_period_us", "100")
    assert list(cgroups.cpu_limits(membership, tmp_path)) == [3]


def test_many_python_threads_get_their_own_results():
    fits = np.random.default_rng(0).normal(size=(32, 4, 250, 80))
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda x: mixwell.summary(x, threads=2)["rhat"], fits))
    np.testing.assert_array_equal(together, [mixwell.rhat(x, threads=1) for x in fits])


@not_on_windows("cannot fork")
def test_a_forked_child_can_use_threads():
    program = """
        import os
        x = np.random.default_rng(0).normal(size=(4, 500, 200))
        expected = mixwell.rhat(x, threads=2)
        if os.fork() == 0:
            os._exit(7 if (mixwell.rhat(x, threads=2) == expected).all() else 1)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(program) == "7"


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_call_that_would_take_hours(threads):
    program = f"""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        x = np.random.default_rng(0).normal(size=(4, 200_000, 1))
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        try:
            mixwell.rhat(np.broadcast_to(x, (4, 200_000, 10**6)), threads={threads})
        except KeyboardInterrupt:
            print("stopped, then", round(mixwell.rhat(x[:, :1000, 0]), 1))
    """
    assert run_python(program) == "stopped, then 1.0"


@pytest.mark.slow
@on_linux
@unsanitized
def test_a_memory_cap_raises_and_the_process_lives_on():
    program = """
        import resource
        x = np.random.default_rng(0).normal(size=(4, 250_000, 2))
        outcomes = set()
        for spare in range(1, 400, 6):
            used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + spare * 2**20, -1))
            try:
                outcomes.add(str(mixwell.summary(x, threads=2)["rhat"].round(2).max()))
            except MemoryError:
                outcomes.add("MemoryError")
            resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
            if len(outcomes) == 2:
                break
        print(sorted(outcomes))
    """
    assert run_python(program) == "['1.0', 'MemoryError']"


@pytest.mark.slow
@on_linux
@unsanitized
@pytest.mark.parametrize(("dtype", "order"), [("f8", "C"), ("f4", "F"), ("i4", "C")])
def test_a_large_array_is_never_copied_whole(dtype, order):
    program = f"""
        def peak():
            return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        x = np.empty((4, 1000, 100, 100), "{dtype}", order="{order}")
        x[:] = np.random.default_rng(0).normal(0, 1e6, (4, 1000, 1, 1))
        before = peak()
        mixwell.diagnose(x, threads=2)
        print((peak() - before) / x.nbytes)
    """
    assert float(run_python(program)) < 0.25


@pytest.mark.slow
@on_linux
@unsanitized
def test_one_long_failing_variable_takes_under_eight_times_its_size():
    program = """
        def peak():
            return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        x = np.random.default_rng(0).normal(size=(4, 600_000))
        x[0] += 1
        before = peak()
        mixwell.summary(x)
        print((peak() - before) / x.nbytes)
    """
    assert float(run_python(program)) < 8


def test_importing_loads_only_numpy_prints_nothing_and_writes_nothing(tmp_path):
    program = """
        import sys
        print([name for name in ("scipy", "rich", "h5py", "xarray") if name in sys.modules])
    """
    environment = os.environ | {"HOME": str(tmp_path)}
    assert run_python(program, env=environment, cwd=tmp_path) == "[]"
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@not_on_windows("cannot fork")
@unsanitized
def test_a_child_forked_while_another_thread_diagnoses_does_not_hang():
    program = """
        import os, signal, threading, time
        x = np.random.default_rng(0).normal(size=(4, 400, 30))
        x[0] += 1
        expected = str(mixwell.diagnose(x))
        def keep_diagnosing():
            while True:
                str(mixwell.diagnose(x, threads=2))
        threading.Thread(target=keep_diagnosing, daemon=True).start()
        statuses = set()
        for _ in range(40):
            time.sleep(0.003)
            if os.fork() == 0:
                signal.alarm(20)
                os._exit(str(mixwell.diagnose(x, threads=2)) != expected)
            statuses.add(os.wait()[1])
            if any(statuses):
                break
        print(statuses, flush=True)
        os._exit(0)
    """
    # OpenBLAS's own threads can hang the parent, so it must have some.
    assert run_python(program, env=os.environ | {"OPENBLAS_NUM_THREADS": "2"}) == "{0}"


def test_the_first_verdict_on_arrays_imports_nothing_that_a_fork_could_leave_unfinished():
    program = """
        import sys
        x = np.random.default_rng(0).normal(size=(4, 400, 30))
        loaded = set(sys.modules)
        for fit in (x, x.cumsum(axis=1), {"a": x + np.eye(4)[0, :, None, None]}):
            str(mixwell.diagnose(fit, threads=2)), str(mixwell.summary(fit))
        print(sorted(set(sys.modules) - loaded))
    """
    assert run_python(program) == "[]"


@pytest.mark.slow
@not_on_windows("cannot fork")
@unsanitized
@pytest.mark.skipif(IS_FREE_THREADED, reason="this Python cannot look at other threads' frames")
def test_a_child_forked_while_another_thread_imports_a_reader_does_not_hang(tmp_path):
    write_fit(tmp_path, np.random.default_rng(0).normal(size=(4, 300, 3)))
    program = """
        import os, signal, sys, threading, time
        expected = str(mixwell.diagnose("."))
        begun = threading.Event()
        class SlowDisk:
            def find_spec(name, path, target):
                begun.set()
                time.sleep(0.3)
        sys.meta_path.insert(0, SlowDisk)
        del sys.modules["mixwell.io._dispatch"]
        threading.Thread(target=mixwell.diagnose, args=["."]).start()
        assert begun.wait(20)
        if os.fork() == 0:
            signal.alarm(20)
            os._exit(str(mixwell.diagnose(".")) != expected)
        print(os.wait()[1])
    """
    assert run_python(program, cwd=tmp_path) == "0"


@pytest.mark.slow
@not_on_windows("cannot fork")
def test_a_fork_does_not_wait_for_the_import_of_a_module_that_calls_mixwell(tmp_path):
    (tmp_path / "job.py").write_text(
        "from __main__ import begun, forked, mixwell, np\n"
        "def draws():\n"
        "    begun.set()\n"
        "    print(forked.wait(10))\n"
        "    yield from np.random.default_rng(0).normal(size=(4, 100))\n"
        "mixwell.rhat(draws())\n"
    )
    program = """
        import os, threading
        begun, forked = threading.Event(), threading.Event()
        threading.Thread(target=__import__, args=["job"]).start()
        assert begun.wait(20)
        if os.fork() == 0:
            os._exit(0)
        forked.set()
    """
    assert run_python(program, cwd=tmp_path) == "True"


@pytest.mark.slow
def test_threads_can_share_draws_and_results(tmp_path):
    values = np.random.default_rng(0).normal(size=(4, 300, 6)) + np.eye(4)[0, :, None, None]
    write_fit(tmp_path, values)

    def fresh():
        draws = mixwell.read(tmp_path, memory=20_000)
        return draws, mixwell.diagnose(draws), mixwell.summary(draws)

    def describe(draws, report, table):
        return str(mixwell.diagnose(draws)), draws.names, report.to_json(), str(table)

    expected = describe(*fresh())
    with ThreadPoolExecutor(8) as pool:
        for _ in range(5):
            shared = fresh()
            futures = [pool.submit(describe, *shared) for _ in range(8)]
            assert [future.result() for future in futures] == [expected] * 8


@pytest.mark.skipif(not IS_FREE_THREADED, reason="this Python is not free-threaded")
def test_free_threaded_python_keeps_the_gil_off():
    program = """
        import sys
        mixwell.diagnose(mixwell.example("eight_schools_centered"))
        print(sys._is_gil_enabled())
    """
    assert run_python(program) == "False"
